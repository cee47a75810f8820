"""The chapter "Your own data", showing the study of a user's file as one self-contained page."""

from html import escape
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt

from driftlib.own_data.study import Study
from driftlib.publishing import notebook
from driftlib.publishing import page as chapter_page

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 54rem; margin: 2rem auto; padding: 0 1rem;
        color: #222; background: white; overflow-wrap: break-word }}
figure {{ margin: 1.5rem 0 }}
figcaption, .driftlib-table > p {{ color: #555; font-size: 0.9em }}
table {{ border-collapse: collapse; font-size: 0.9em; font-variant-numeric: tabular-nums }}
td, th {{ padding: 0.3em 0.5em; text-align: left; vertical-align: top;
          border-bottom: 1px solid #ddd }}
/* A user's words and column names may be of any length. */
#table-own-data-facts td:last-child, #table-own-data-changes td:nth-last-child(-n+2),
#table-own-data-scores th {{ overflow-wrap: anywhere; min-width: 4em }}
@media screen {{ #table-own-data-scores th:nth-last-child(-n+4) {{ min-width: 6.2em }} }}
/* On a narrow screen a row becomes a paragraph, in which each cell carries its header. */
@media screen and (max-width: 54rem) {{
  thead {{ display: none }}
  tr {{ display: block; padding: 0.5em 0; border-bottom: 1px solid #ddd }}
  td {{ display: inline-block; padding: 0 1em 0 0; border: 0; overflow-wrap: anywhere }}
  td:first-child {{ display: block; font-weight: bold }}
  td::before {{ color: #555 }}
{labels}
}}
@media print {{
  body {{ margin: 0; font-size: 10pt }}
  td, th {{ padding: 0.3em 0.4em }}
  tr, figure {{ break-inside: avoid }}
  h2 {{ break-after: avoid }}
  a[download] {{ display: none }}
}}
</style>
<h1>{title}</h1>
{body}
</html>
"""


def check_page(source: Path, page: Path) -> None:
    if page.suffix.lower() not in (".html", ".htm"):  # so a slip cannot overwrite the data
        raise ValueError(f"--report takes the name of an HTML page, such as out.html, not {page}.")
    if page.is_dir() or (page.exists() and source.exists() and page.samefile(source)):
        raise ValueError(f"{page} is a folder or the data itself; give --report another name.")


def write_report(found: Study, page: Path) -> None:
    """Have the chapter present a finished study, in place of the one that it would make."""
    markdown, parts = MarkdownIt("commonmark", {"html": False}), []
    names = {"found": found, "own": {}}  # in place of the cell that makes the study

    def collect(bundle: dict[str, str], **_: Any) -> None:
        parts.append(bundle.get("text/html") or markdown.render(bundle.get("text/markdown", "")))

    with chapter_page.shown_by(collect):
        for cell in notebook.read(notebook.chapters()["own_data"]).cells:
            if {"book-only", "setup", "study"} & {*cell.metadata.get("tags", [])}:
                continue
            if cell.cell_type == "markdown":
                parts.append(markdown.render(cell.source))
            else:
                exec(cell.source, names)
    title = escape(f"Concept drift in {found.stream.name}".encode(errors="replace").decode())
    labels = "\n".join(
        f'  #table-own-data-{name} td:nth-child({at})::before {{ content: "{_in_css(header)}: " }}'
        for name, table in {
            "scores": found.table,
            "ages": found.ages,
            "changes": found.changes,
        }.items()
        for at, header in enumerate(table, 1)
    )
    notebook.write(page, _PAGE.format(title=title, labels=labels, body="\n".join(parts)))


def _in_css(text: str) -> str:
    """Escape every character, as a header may quote the user's classes."""
    return "".join(f"\\{ord(character):06x}" for character in text)
