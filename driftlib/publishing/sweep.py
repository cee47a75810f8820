"""Run a notebook at every point of a grid, skipping the points that an earlier run finished."""

import ast
import itertools
import json
import math
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd
from filelock import FileLock, Timeout
from nbformat import NotebookNode
from tqdm import tqdm

from driftlib._utils.checks import unknown
from driftlib._utils.output import to_csv
from driftlib.publishing import notebook, provenance
from driftlib.publishing.lab import working_folder
from driftlib.publishing.parameters import as_code, declared, parse_grid, statements, with_values
from driftlib.publishing.sweep_results import collect, plot

Point = dict[str, Any]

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
    with _alone_in(out):
        return _run(path, source, grid, out, jobs, scheduler, y, force, timeout)


def _run(
    path: Path,
    source: NotebookNode,
    grid: dict[str, list[Any]],
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    y: str | None,
    force: bool,
    timeout: int | None,
) -> int:
    points = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    files = [out / "notebooks" / _file_name(path.stem, point) for point in points]

    environment = provenance.environment()
    runnable = [notebook.code_cells(with_values(source, point)) for point in points]
    inputs = [_named_files(cells) for cells in runnable]
    hashes = {file: provenance.digest(Path(file)) for file in set().union(*inputs)}
    named = [{file: hashes[file] for file in used} for used in inputs]
    keys = [
        provenance.fingerprint([[cell.source for cell in cells], environment, used])
        for cells, used in zip(runnable, named, strict=True)
    ]
    todo = [
        at
        for at, file in enumerate(files)
        if force or not notebook.still_valid(file, keys[at], Path.cwd())
    ]

    # The last summary stays until --y has been seen to be no slip.
    manifest, done = {"notebook": path.name, "grid": grid}, sorted({*range(len(files))} - {*todo})
    started = y is None or any(_check_y(y, notebook.read(files[at])) for at in done)
    if started or not (out / "sweep.json").exists():
        _start(out, manifest)
    _say(f"Points: {len(points) - len(todo)} done before, {len(todo)} to run")
    runs: Iterator[tuple[int, NotebookNode]]
    if scheduler and todo:
        from driftlib.publishing.cluster import run_on_cluster

        runs = run_on_cluster(
            scheduler, source, {at: (points[at], inputs[at]) for at in todo}, environment, timeout
        )
    else:
        runs = notebook.in_parallel(
            lambda at: (at, notebook.execute(source, points[at], timeout=timeout)), todo, jobs
        )

    defaults = {name: each.default for name, each in declared(source).items()}
    for at, executed in tqdm(runs, total=len(todo), unit="point", disable=None if todo else True):
        record = executed.metadata.driftlib
        record.update(
            key=keys[at], parameters=defaults | points[at], files=named[at] | record.files
        )
        record.setdefault("environment", environment)
        executed.metadata = nbformat.from_dict(_as_json(executed.metadata))
        notebook.move_links(executed, path.parent, files[at].parent)
        notebook.write(files[at], nbformat.writes(executed))
        if record.error:
            _say(f"Failed: {files[at]}\n  {record.error}")
        if not started and y and (started := _check_y(y, executed)):
            _start(out, manifest)

    finished, records = [], []
    for point, file in zip(points, files, strict=True):
        executed = notebook.read(file)
        records.append({"notebook": f"notebooks/{file.name}", **executed.metadata.driftlib})
        if not executed.metadata.driftlib.error:
            finished.append((point, _results(executed)))
    table = collect(finished, list(grid))
    figure = plot(table, list(grid), y)
    _start(out, manifest | {"runs": records})
    notebook.write(out / "results.csv", to_csv(table))
    if figure:
        figure.savefig(out / "results.png", dpi=150)
    elif finished:
        _say("No plot: the notebook records no numbers with page.results(table).")
    failed = len(points) - len(finished)
    if failed:
        _say(f"{failed} of {len(points)} points failed; the same command tries them again.")
    return failed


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


def _start(out: Path, manifest: Mapping[str, Any]) -> None:
    """Remove the last sweep's summary, which would look current if this one were killed."""
    notebook.write(out / "sweep.json", json.dumps(_as_json(manifest), indent=1))
    for name in _SUMMARIES:
        (out / name).unlink(missing_ok=True)


def _check_y(y: str, executed: NotebookNode) -> bool:
    """Return whether a point has this result, and refuse a near miss. Others may yet have it."""
    table = _results(executed)
    numbers = [] if table is None else list(table.select_dtypes(["number", bool]))
    if y.removesuffix("_result") in numbers or y in numbers:
        return True
    if get_close_matches(y.lower(), [name.lower() for name in numbers], cutoff=0.75):
        raise unknown("numeric column", y, numbers)
    return False


def _as_json(value: Any) -> Any:
    """JSON has no infinity or path, so write those as the words that -p takes."""
    if isinstance(value, Mapping):
        return {str(name): _as_json(item) for name, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [_as_json(item) for item in value]
    is_plain = isinstance(value, str | int | float | None) and value not in (math.inf, -math.inf)
    return value if is_plain else str(value)


def _file_name(stem: str, point: Point) -> str:
    words = ",".join([stem, *(f"{name}={value}" for name, value in sorted(point.items()))])
    readable = re.sub(r"[^\w.,=-]+", "_", words, flags=re.ASCII)[:100]
    return f"{readable}-{provenance.fingerprint([stem, as_code(sorted(point.items()))])[:8]}.ipynb"


def _named_files(cells: Sequence[NotebookNode]) -> list[str]:
    """Files that the code or a parameter names; compiled readers open them unseen."""
    nodes = (node for cell in cells for line in statements(cell) for node in ast.walk(line))
    constants = {node.value for node in nodes if isinstance(node, ast.Constant)}
    return sorted(it for it in constants if isinstance(it, str) and os.path.isfile(it))


def _results(executed: NotebookNode) -> pd.DataFrame | None:
    tables = [
        pd.DataFrame(json.loads(next(iter(output.data.values()))))
        for output in notebook.outputs(executed)
        if output.get("metadata", {}).get("scrapbook", {}).get("name") == "driftlib-results"
    ]
    return pd.concat(tables, ignore_index=True) if tables else None


def _say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)
