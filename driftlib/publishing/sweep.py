"""Run a notebook at every point of a grid, skipping the points that an earlier run finished."""

import itertools
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import nbformat
from filelock import FileLock, Timeout
from nbformat import NotebookNode
from tqdm import tqdm

from driftlib._utils.checks import unknown
from driftlib._utils.output import to_csv
from driftlib.publishing import notebook, provenance, runs
from driftlib.publishing.lab import working_folder
from driftlib.publishing.parameters import as_code, declared, parse_grid, with_values
from driftlib.publishing.sweep_results import collect, plot, recorded

_SUMMARIES = ("results.csv", "results.png")


def sweep(
    name: str,
    settings: Sequence[str],
    out: Path,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    y: str | None = None,
    force: bool = False,
    timeout: int | None = None,
) -> int:
    """Fill `out` with notebooks/, results.csv, results.png and sweep.json.

    `name` is a chapter or a path, and `settings` are strings such as ``"C=1,10"``.
    Returns how many points failed; the results are those of the others.
    """
    path = _locate(name)
    source = notebook.read(path)
    grid = parse_grid(settings, source)
    combinations = [dict(zip(grid, it, strict=True)) for it in itertools.product(*grid.values())]
    points = {out / "notebooks" / _file_name(path.stem, point): point for point in combinations}
    defaults = {name: each.default for name, each in declared(source).items()}
    manifest = {"notebook": path.name, "grid": grid}

    with _alone_in(out):
        sources = {file: with_values(source, point) for file, point in points.items()}
        todo = runs.outdated(sources, Path.cwd(), force)
        # The last summary stays until --y has been seen to be no slip.
        started = y is None or any(_has(y, notebook.read(it)) for it in points if it not in todo)
        if started or not (out / "sweep.json").exists():
            _start(out, manifest)
        _say(f"Points: {len(points) - len(todo)} done before, {len(todo)} to run")
        for file, executed in _executed(todo, jobs, scheduler, timeout):
            executed.metadata.driftlib.parameters = json.loads(_json(defaults | points[file]))
            _move_links(executed, path.parent, file.parent)
            notebook.write(file, nbformat.writes(executed))
            if error := executed.metadata.driftlib.error:
                _say(f"Failed: {file}\n  {error}")
            if not started and y and (started := _has(y, executed)):
                _start(out, manifest)

        finished, records = [], []
        for file, point in points.items():
            executed = notebook.read(file)
            records.append({"notebook": f"notebooks/{file.name}", **executed.metadata.driftlib})
            if not executed.metadata.driftlib.error:
                finished.append((point, recorded(executed)))
        table = collect(finished, list(grid))
        figure = plot(table, list(grid), y)
        _start(out, manifest | {"runs": records})
        notebook.write(out / "results.csv", to_csv(table))
        if figure:
            figure.savefig(out / "results.png", dpi=150)
        elif finished:
            _say("No plot: the notebook records no numbers with page.results(table).")
    if failed := len(points) - len(finished):
        _say(f"{failed} of {len(points)} points failed; the same command tries them again.")
    return failed


def _executed(
    todo: runs.Notebooks, jobs: int | None, scheduler: str | None, timeout: int | None
) -> Iterator[tuple[Path, NotebookNode]]:
    finishing = runs.run_here(todo, Path.cwd(), jobs, timeout)
    if scheduler and todo:
        from driftlib.publishing.cluster import run_on_cluster

        finishing = run_on_cluster(todo, scheduler, timeout)
    yield from tqdm(finishing, total=len(todo), unit="point", disable=None if todo else True)


def _locate(name: str) -> Path:
    folder = working_folder()
    copies = notebook.chapters(folder) if folder else {}
    chapters = notebook.chapters() | copies
    if name in copies:
        _say(f"Running your copy, {copies[name]}")
    if name in chapters:
        return chapters[name]
    if Path(name).is_file():
        return Path(name)
    if Path(name).suffix or Path(name).name != name:
        raise ValueError(f"There is no file {name}; give a notebook's path or a chapter's name.")
    raise unknown("chapter", name, list(chapters))


@contextmanager
def _alone_in(out: Path) -> Iterator[None]:
    if not (out / "sweep.json").exists() and any((out / name).exists() for name in _SUMMARIES):
        raise ValueError(f"{out} has results that no sweep wrote; use another --out.")
    out.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(out / ".sweep.lock").acquire(blocking=False)
    except Timeout:
        raise ValueError(
            f"Another sweep is writing to {out}; wait, or use another --out."
        ) from None
    with held:
        yield


def _start(out: Path, manifest: dict[str, Any]) -> None:
    """Remove the last sweep's summary, which would look current if this one were killed."""
    notebook.write(out / "sweep.json", _json(manifest))
    for name in _SUMMARIES:
        (out / name).unlink(missing_ok=True)


def _has(y: str, executed: NotebookNode) -> bool:
    """Return whether a point has this result, and refuse a near miss. Others may yet have it."""
    numbers = list(recorded(executed).select_dtypes(["number", bool]))
    if y.removesuffix("_result") in numbers or y in numbers:
        return True
    if get_close_matches(y.lower(), [name.lower() for name in numbers], cutoff=0.75):
        raise unknown("numeric column", y, numbers)
    return False


def _json(value: Any) -> str:
    """JSON has no infinity or path, so write those as the words that -p takes."""
    loose = json.dumps(value, default=str, skipkeys=True)
    return json.dumps(json.loads(loose, parse_constant=lambda word: str(float(word))), indent=1)


def _file_name(stem: str, point: dict[str, Any]) -> str:
    words = ",".join([stem, *(f"{name}={value}" for name, value in sorted(point.items()))])
    readable = re.sub(r"[^\w.,=-]+", "_", words, flags=re.ASCII)[:100]
    return f"{readable}-{provenance.fingerprint([stem, as_code(sorted(point.items()))])[:8]}.ipynb"


def _move_links(executed: NotebookNode, origin: Path, destination: Path) -> None:
    """Keep the links of a notebook from the folder `origin` working in `destination`."""

    def moved(link: re.Match[str]) -> str:
        target = (origin / unquote(link[0])).resolve()
        if not os.path.isfile(target) or target.drive != destination.resolve().drive:
            return link[0]
        return quote(Path(os.path.relpath(target, destination.resolve())).as_posix())

    relative = re.compile(r"(?<=\]\()[\w.][\w./%-]*(?=[#)])")
    for cell in executed.cells:
        if cell.cell_type == "markdown":
            cell.source = relative.sub(moved, cell.source)
    for output in notebook.outputs(executed):
        if text := output.get("data", {}).get("text/markdown"):
            output.data["text/markdown"] = relative.sub(moved, text)


def _say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)
