"""Build the book: run the chapters that changed, stage them with the prose, call Jupyter Book."""

import re
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any

import nbformat
import yaml
from joblib import cpu_count

from driftlib._utils.checks import unknown
from driftlib._utils.resources import ROOT
from driftlib.publishing import figures, notebook, provenance
from driftlib.publishing.parameters import declared
from driftlib.publishing.repository import add_buttons, address, write_setup

_MARK = ".driftlib-book"  # tells a site that we may replace from somebody else's html folder


def build(
    out: Path,
    *,
    only: Sequence[str] = (),
    jobs: int | None = None,
    force: bool = False,
    root: Path = ROOT,
) -> Path | None:
    """Build the site in ``out/html`` and return the page to open, or None after a failure.

    With `only`, just those pages are run, and the site has them and the pages it had before.
    Warnings fail the build unless pages are left out, which breaks the links to them.
    """
    import_module("jupyter_book")  # say that it is missing now, not after the chapters have run
    out = out.resolve()
    site, work = out / "html", out / ".driftlib"
    if site.exists() and any(site.iterdir()) and not (site / _MARK).exists():
        raise ValueError(f"{site} is not a driftlib book and would be replaced; use another --out.")
    toc = yaml.safe_load((root / "_toc.yml").read_text(encoding="utf-8"))
    listed = [toc["root"], *(entry["file"] for part in toc["parts"] for entry in part["chapters"])]
    wanted = [_find(name, root) for name in only] or listed
    pages = wanted
    if only:
        kept = [page for page in listed if (site / f"{page}.html").exists()]
        pages = list(dict.fromkeys([*wanted, *kept]))

    if not _run_chapters([page for page in wanted if _is_chapter(page)], root, work, jobs, force):
        return None
    stage = work / "stage"
    pages = _stage(pages, toc, root, work, stage)
    if not _typeset(stage, strict=set(listed) <= set(pages)):
        return None
    built = stage / "_build" / "html"
    (built / _MARK).touch()
    (built / ".nojekyll").touch()
    if site.exists():
        shutil.rmtree(site)
    built.rename(site)
    return site / (f"{wanted[0]}.html" if only else "index.html")


def _is_chapter(page: str) -> bool:
    return page.startswith("notebooks/")


def _find(name: str, root: Path) -> str:
    pages = {path.stem: f"book/{path.stem}" for path in sorted((root / "book").glob("*.md"))}
    pages |= {stem: f"notebooks/{stem}" for stem in notebook.chapters(root)}
    if Path(name).stem not in pages:
        raise unknown("chapter", name, list(pages))
    return pages[Path(name).stem]


def _run_chapters(pages: list[str], root: Path, work: Path, jobs: int | None, force: bool) -> bool:
    """Run a chapter if its code, the data, the library or an installed version has changed."""
    environment = provenance.environment()
    sources = {page: notebook.read(root / f"{page}.ipynb") for page in pages}
    folder = work / "empty"  # a chapter must not depend on where it runs
    folder.mkdir(parents=True, exist_ok=True)
    import_module("matplotlib.font_manager")  # or a first chapter would show the font cache notice

    def run(page: str) -> tuple[bool, str]:
        target = work / f"{page}.ipynb"
        code = [cell.source for cell in notebook.code_cells(sources[page])]
        key = provenance.fingerprint([code, environment])
        if not force and notebook.still_valid(target, key, folder):
            return True, f"{target.stem}: unchanged"
        start = time.monotonic()
        executed = notebook.execute(sources[page], folder=folder)
        executed.metadata.driftlib.key = key
        if error := executed.metadata.driftlib.error:
            failed = work / "failed" / target.name
            notebook.write(failed, nbformat.writes(executed))
            return False, f"Chapter {target.stem} failed. {error}\nThe traceback is in {failed}"
        notebook.write(target, nbformat.writes(executed))
        return True, f"{target.stem}: ran in {time.monotonic() - start:.0f} s"

    # A chapter with the parameter `jobs` starts two processes, so it takes the place of two others.
    wide = [page for page in pages if "jobs" in declared(sources[page])]
    narrow = [page for page in pages if page not in wide]
    outcomes = chain(
        notebook.in_parallel(run, narrow, jobs),
        notebook.in_parallel(run, wide, max(1, (jobs or cpu_count()) // 2)),
    )
    failures = []
    for done, (passed, message) in enumerate(outcomes, start=1):
        print(f"[{done}/{len(pages)}] {message.splitlines()[0]}", file=sys.stderr)
        if not passed:
            failures.append(message)
    if failures:
        print("", *failures, sep="\n", file=sys.stderr)
    return not failures


def _stage(pages: list[str], toc: dict[str, Any], root: Path, work: Path, stage: Path) -> list[str]:
    """Lay out the sources as in the repository, so that launch and edit links point at them."""
    if stage.exists():
        shutil.rmtree(stage)
    shutil.copytree(root / "book", stage / "book", ignore=shutil.ignore_patterns(".*"))
    config = yaml.safe_load((root / "_config.yml").read_text(encoding="utf-8"))
    url = address(config, root)
    add_buttons(config, root)
    if any(
        write_setup(notebook.read(path), url) for path in notebook.chapters(root).values() if url
    ):
        print(
            f"On Colab, the chapters do not yet install from {url}; run: make colab",
            file=sys.stderr,
        )
    pages = [
        page
        for page in pages
        if not _is_chapter(page) or _stage_chapter(page, root, work, stage, url)
    ]

    first = toc["root"] if toc["root"] in pages else pages[0]
    rest = [page for page in pages if page != first]
    parts = []
    for part in toc["parts"]:
        if chapters := [entry for entry in part["chapters"] if entry["file"] in rest]:
            parts.append(part | {"chapters": chapters})
            rest = [page for page in rest if page not in [entry["file"] for entry in chapters]]
    if rest:
        parts.append(
            {"caption": "Not in the contents", "chapters": [{"file": page} for page in rest]}
        )
    contents = {"format": "jb-book", "root": first} | ({"parts": parts} if parts else {})

    for name, settings in {"_toc.yml": contents, "_config.yml": config}.items():
        notebook.write(stage / name, yaml.safe_dump(settings, sort_keys=False))
    return pages


def _stage_chapter(page: str, root: Path, work: Path, stage: Path, url: str) -> bool:
    """Put the outputs of the last run under today's prose, and the figures in figures/."""
    if not (work / f"{page}.ipynb").exists():
        return False
    chapter, executed = notebook.read(root / f"{page}.ipynb"), notebook.read(work / f"{page}.ipynb")
    cells, ran = notebook.code_cells(chapter), notebook.code_cells(executed)
    if [cell.source for cell in cells] == [cell.source for cell in ran]:
        for cell, result in zip(cells, ran, strict=True):
            cell.outputs, cell.execution_count = result.outputs, result.execution_count
        chapter.metadata.language_info = executed.metadata.language_info
    else:  # edited since, but not among the chapters asked for
        chapter = executed
    if url:  # for the page's download
        write_setup(chapter, url)
    for cell in notebook.code_cells(chapter):
        _fold(cell)
    for output in notebook.outputs(chapter):
        if name := output.get("metadata", {}).get("driftlib", {}).get("figure"):
            for ending, content in figures.embedded(output.data["text/html"]).items():
                notebook.write(stage / "figures" / (name + ending), content)
    notebook.write(stage / f"{page}.ipynb", nbformat.writes(chapter))
    return True


def _fold(cell: nbformat.NotebookNode) -> None:
    """Fold what would push a chapter's first result off the screen, and name each fold."""
    tags = cell.metadata.get("tags", [])
    if {"parameters", "fold-in-site"} & {*tags}:
        tags.append("hide-input")
    if "hide-input" in tags:
        comment = re.match(r"# (.+)", cell.source)
        name = f"Code: {comment[1].lower()}" if comment else "Code"
        name = "Parameters" if "parameters" in tags else name
        cell.metadata["mystnb"] = {"code_prompt_show": name, "code_prompt_hide": name}


def _typeset(stage: Path, strict: bool) -> bool:
    print(
        "Typesetting" + ("" if strict else "; links to pages left out will warn"), file=sys.stderr
    )
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    command += ["build", ".", "-n", "-q", *(["-W", "--keep-going"] if strict else [])]
    done = subprocess.run(command, cwd=stage, capture_output=True, text=True, errors="replace")
    report = re.sub(r"\x1b\[[\d;]*m", "", done.stderr).replace(f"{stage}/", "")
    warnings, _, last = report.rpartition("Traceback (most recent call last)")
    # Jupyter Book follows Sphinx's warnings with a traceback of its own that adds nothing.
    redundant = warnings and "There was an error in building your book" in last
    print(warnings if redundant else report, end="", file=sys.stderr)
    if done.returncode:
        print("The book was not built; any warning above counts as an error.", file=sys.stderr)
    return done.returncode == 0
