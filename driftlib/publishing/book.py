"""Build the book: run the chapters that changed, stage them with the prose, call Jupyter Book."""

import re
import shutil
import sys
from collections.abc import Sequence
from copy import deepcopy
from importlib import import_module
from pathlib import Path

import nbformat
import yaml
from nbformat import NotebookNode

from driftlib._utils.checks import unknown
from driftlib._utils.resources import ROOT
from driftlib.publishing import figures, notebook, runs
from driftlib.publishing.repository import address, with_buttons, write_setup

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

    With `only`, just those chapters are run, and the others show their last run, if they had one.
    Warnings fail the build once every chapter has had one.
    """
    import_module("jupyter_book")  # say that it is missing now, not after the chapters have run
    site, work = out.resolve() / "html", out.resolve() / ".driftlib"
    if site.exists() and any(site.iterdir()) and not (site / _MARK).exists():
        raise ValueError(f"{site} is not a driftlib book and would be replaced; use another --out.")
    toc = yaml.safe_load((root / "_toc.yml").read_text(encoding="utf-8"))
    listed = [toc["root"], *(entry["file"] for part in toc["parts"] for entry in part["chapters"])]
    pages = {Path(page).name: page for page in listed}
    wanted = [Path(name).stem for name in only] or list(pages)
    if missing := [name for name in wanted if name not in pages]:
        raise unknown("chapter", missing[0], pages)
    chapters = {
        work / "notebooks" / path.name: notebook.read(path)
        for name, path in notebook.chapters(root).items()
        if name in pages
    }
    asked_for = {path: deepcopy(it) for path, it in chapters.items() if path.stem in wanted}
    if not _run_chapters(asked_for, work, jobs, force):
        return None

    stage, built = work / "stage", work / "stage" / "_build" / "html"
    _stage(chapters, root, stage)
    if not _typeset(stage, built, root / "_toc.yml", all(path.exists() for path in chapters)):
        return None
    (built / _MARK).touch()
    (built / ".nojekyll").touch()
    shutil.rmtree(site, ignore_errors=True)
    built.rename(site)
    return site / (f"{pages[wanted[0]]}.html" if only else "index.html")


def _run_chapters(chapters: runs.Notebooks, work: Path, jobs: int | None, force: bool) -> bool:
    """Run a chapter if its code, the data, the library or an installed version has changed."""
    folder = work / "empty"  # a chapter must not depend on where it runs
    folder.mkdir(parents=True, exist_ok=True)
    import_module("matplotlib.font_manager")  # or a first chapter would show the font cache notice
    todo, failures = runs.outdated(chapters, folder, force), []
    print(f"Chapters: {len(chapters) - len(todo)} unchanged, {len(todo)} to run", file=sys.stderr)
    for done, (path, executed) in enumerate(runs.run_here(todo, folder, jobs), start=1):
        outcome = f"ran in {executed.metadata.papermill.duration:.0f} s"
        if error := executed.metadata.driftlib.error:
            outcome, path = "failed", work / "failed" / path.name
            failures.append(f"Chapter {path.stem} failed. {error}\nThe traceback is in {path}\n")
        notebook.write(path, nbformat.writes(executed))
        print(f"[{done}/{len(todo)}] {path.stem}: {outcome}", file=sys.stderr)
    sys.stderr.writelines(failures)
    return not failures


def _stage(chapters: runs.Notebooks, root: Path, stage: Path) -> None:
    """Lay out the sources as in the repository, so that launch and edit links point at them."""
    shutil.rmtree(stage, ignore_errors=True)
    shutil.copytree(root / "book", stage / "book", ignore=shutil.ignore_patterns(".*"))
    config = yaml.safe_load((root / "_config.yml").read_text(encoding="utf-8"))
    url, behind = address(config, root), False
    notebook.write(stage / "_config.yml", yaml.safe_dump(with_buttons(config, url)))
    for path, source in chapters.items():
        chapter = _with_outputs(source, notebook.read(path)) if path.exists() else source
        behind |= bool(url) and write_setup(chapter, url)  # for the page's download
        for cell in notebook.code_cells(chapter):
            _fold(cell)
        for output in notebook.outputs(chapter):
            if name := output.get("metadata", {}).get("driftlib", {}).get("figure"):
                for ending, content in figures.embedded(output.data["text/html"]).items():
                    notebook.write(stage / "figures" / (name + ending), content)
        notebook.write(stage / "notebooks" / path.name, nbformat.writes(chapter))
    if behind:
        print(f"For Colab to install from {url}, run: make colab", file=sys.stderr)


def _with_outputs(chapter: NotebookNode, executed: NotebookNode) -> NotebookNode:
    """Put the outputs of the last run under today's prose."""
    cells, ran = notebook.code_cells(chapter), notebook.code_cells(executed)
    if [cell.source for cell in cells] != [cell.source for cell in ran]:
        return executed  # edited since, but not among the chapters asked for
    for cell, result in zip(cells, ran, strict=True):
        cell.outputs, cell.execution_count = result.outputs, result.execution_count
    chapter.metadata.language_info = executed.metadata.language_info
    return chapter


def _fold(cell: NotebookNode) -> None:
    """Fold what would push a chapter's first result off the screen, and name each fold."""
    tags = cell.metadata.get("tags", [])
    if {"parameters", "fold-in-site"} & {*tags}:
        tags.append("hide-input")
    if "hide-input" in tags:
        comment = re.match(r"# (.+)", cell.source)
        name = f"Code: {comment[1].lower()}" if comment else "Code"
        name = "Parameters" if "parameters" in tags else name
        cell.metadata["mystnb"] = {"code_prompt_show": name, "code_prompt_hide": name}


def _typeset(stage: Path, built: Path, toc: Path, strict: bool) -> bool:
    from jupyter_book.sphinx import build_sphinx
    from sphinx.util.console import nocolor

    print("Typesetting", file=sys.stderr)
    nocolor()
    settings = {"external_toc_path": toc.resolve().as_posix(), "nitpicky": True}
    if not strict:  # other pages quote the numbers and figures of the chapters that have not run
        settings["suppress_warnings"] = ["mystnb.glue", "mystnb.glue_ref", "ref.ref"]
    failed = build_sphinx(
        stage,
        built,
        path_config=stage / "_config.yml",
        confoverrides=settings | {"latex_individualpages": False},  # it has no default
        noconfig=True,
        quiet=True,
        warningiserror=strict,
        keep_going=True,
    )
    if failed:
        print("The book was not built; any warning above counts as an error.", file=sys.stderr)
    return not failed
