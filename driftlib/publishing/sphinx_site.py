"""What the site adds to its pages, as a Sphinx extension: figure files, an index, links to code."""

import inspect
import pkgutil
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.transforms import SphinxTransform
from sphinx.util.docutils import SphinxRole

from driftlib.publishing.figures import PHONE, PHONE_SCREENS, PNG, SVG


def setup(app: Sphinx) -> None:
    app.add_role("source", SourceRole())
    app.add_transform(IndexHeadings)
    app.connect("source-read", _reveal_site_only)
    app.connect("doctree-resolved", _add_figure_files)
    app.connect("html-collect-pages", _source_pages)


def jupyter_anchor(heading: str) -> str:
    """Name a heading as Jupyter does, so that one link leads to it there and in the site."""
    return heading.replace(" ", "-")


def _reveal_site_only(app: Sphinx, docname: str, source: list[str]) -> None:
    """Directives that Jupyter and GitHub would show raw stand in a comment."""
    source[0] = re.sub(r"(?ms)^<!-- site only\n(.*?)^-->$", r"\n\1", source[0])


class SourceRole(SphinxRole):
    """Links a name in driftlib, such as ``svm.qp.solve_qp``, to its line in a page of source."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        named = pkgutil.resolve_name(f"driftlib.{self.text}")
        target = inspect.unwrap(getattr(named, "fget", named))
        module = target.__name__ if inspect.ismodule(target) else target.__module__
        vars(self.env).setdefault("driftlib_modules", set()).add(module)
        line = max(1, inspect.getsourcelines(target)[1])
        address = f"{'../' * self.env.docname.count('/')}_code/{module}.html#line-{line}"
        return [nodes.reference("", "", nodes.literal(text=self.text), refuri=address)], []


def _source_pages(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    for module in sorted(vars(app.env).get("driftlib_modules", ())):
        code = inspect.getsource(sys.modules[module])
        listing = highlight(code, PythonLexer(), HtmlFormatter(linespans="line"))
        body = f'<h1>{module}</h1><div class="driftlib-source">{listing}</div>'
        yield f"_code/{module}", {"title": module, "body": body}, "page.html"


class IndexHeadings(SphinxTransform):
    """Indexes "Figure 9" for a heading "Figure 9: …", so that a search for it leads there first."""

    default_priority = 800  # before the index is collected

    def apply(self, **options: Any) -> None:
        for section in [*self.document.findall(nodes.section)][1:]:
            term, colon, _ = section[0].astext().partition(": ")
            if colon or self.env.docname == "book/glossary":
                entry = ("single", term, section["ids"][0], "main" if colon else "", None)
                section.insert(1, addnodes.index(entries=[entry]))


def _add_figure_files(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Offer the SVG that lies beside a figure's PNG, and give phones the narrow PNG."""

    def published(image: nodes.image, ending: str) -> str | None:
        source = image["uri"].removesuffix(PNG) + ending
        if not Path(app.srcdir, source).exists():
            return None
        app.builder.images[source] = Path(source).name  # which Sphinx copies to _images
        return f"{'../' * docname.count('/')}_images/{Path(source).name}"

    for figure in doctree.findall(nodes.figure):
        image = next(figure.findall(nodes.image))
        if vector := published(image, SVG):
            if not (captions := [*figure.findall(nodes.caption)]):
                figure += (captions := [nodes.caption()])
            captions[0] += _html(f' <a download href="{vector}">SVG</a>')
        if narrow := published(image, PHONE):
            image["classes"].append("no-scaled-link")  # a link must not come between the tags
            opening = f'<picture><source media="{PHONE_SCREENS}" srcset="{narrow}">'
            at = image.parent.index(image)
            image.parent.insert(at + 1, _html("</picture>"))
            image.parent.insert(at, _html(opening))


def _html(text: str) -> nodes.raw:
    return nodes.raw("", text, format="html")
