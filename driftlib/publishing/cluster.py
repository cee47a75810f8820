"""Run the points of a sweep on Dask workers, which need driftlib but no shared disk."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from distributed import Client, as_completed
from nbformat import NotebookNode

from driftlib.publishing import notebook, provenance
from driftlib.publishing.parameters import with_values


def run_on_cluster(
    address: str,
    source: NotebookNode,
    points: Mapping[int, tuple[dict[str, Any], Sequence[str]]],
    environment: Mapping[str, Any],
    timeout: int | None,
) -> Iterator[tuple[int, NotebookNode]]:
    """Yield executed notebooks as they finish. Each point has its parameters and input files.

    Dask gives the point of a worker that dies to another.
    """
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"No Dask scheduler answers at {address}; give the one that `dask scheduler` prints."
        ) from error
    with client:
        if not client.nthreads():
            print("The scheduler has no workers yet; waiting for one.", file=sys.stderr)
        modules = [path.name for path in Path().glob("*.py")]
        names = {name for _, inputs in points.values() for name in [*inputs, *modules]}
        # Tasks, not scattered data, so that the scheduler can resend a file after a worker dies.
        contents = {name: client.submit(bytes, Path(name).read_bytes()) for name in names}
        text, futures = nbformat.writes(source), {}
        for at, (point, inputs) in points.items():
            files = {name: contents[name] for name in [*inputs, *modules]}
            task = text, point, files, environment, timeout
            futures[client.submit(_run_point, *task, pure=False)] = at
        for future in as_completed(futures, loop=client.loop):
            try:
                executed = nbformat.reads(future.result(), as_version=4)
            except (Exception, CancelledError) as error:  # whatever a worker raises fails one point
                executed = nbformat.reads(text, as_version=4)
                executed.metadata.driftlib = {
                    "error": f"{type(error).__name__}: {error}",
                    "files": {},
                }
            yield futures[future], executed
            future.release()


def _run_point(
    text: str,
    point: dict[str, Any],
    files: Mapping[str, bytes],
    expected: Mapping[str, Any],
    timeout: int | None,
) -> str:
    environment = provenance.environment()
    if any(environment[part] != expected[part] for part in ("library", "data")):
        raise ValueError("This worker has a different driftlib; install the same one everywhere.")
    with TemporaryDirectory(prefix="driftlib-") as scratch:
        moved = {}
        for at, (name, content) in enumerate(files.items()):
            path = Path(name)
            if path.is_absolute() or ".." in path.parts:
                path = Path("_inputs", str(at), path.name)
                moved[name] = str(path)
            (scratch / path).parent.mkdir(parents=True, exist_ok=True)
            (scratch / path).write_bytes(content)
        source = with_values(nbformat.reads(text, as_version=4), point)
        _relocate(source, moved)
        executed = notebook.execute(source, None, Path(scratch), timeout)
    record = executed.metadata.driftlib
    record.files = {
        name: hashed for name, hashed in record.files.items() if name not in moved.values()
    }
    record.environment = environment
    return nbformat.writes(executed)


def _relocate(source: NotebookNode, moved: Mapping[str, str]) -> None:
    for cell in notebook.code_cells(source):
        for old, new in moved.items():
            for spelled in (repr(old), f'"{old}"'):
                cell.source = cell.source.replace(spelled, repr(new))
