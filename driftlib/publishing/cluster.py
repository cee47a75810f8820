"""Run the points of a sweep on Dask workers, which need driftlib but no shared disk."""

import json
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from distributed import Client, as_completed
from nbformat import NotebookNode

from driftlib.publishing import notebook, provenance
from driftlib.publishing.runs import Notebooks

_MOVED = "_driftlib_inputs"  # where a worker puts the files from outside the working folder


def run_on_cluster(
    sources: Notebooks, address: str, timeout: int | None
) -> Iterator[tuple[Path, NotebookNode]]:
    """Yield executed notebooks as they finish. Dask gives those of a dead worker to another."""
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"No Dask scheduler answers at {address}; give the one that `dask scheduler` prints."
        ) from error
    with client:
        if not client.nthreads():
            print("The scheduler has no workers yet; waiting for one.", file=sys.stderr)
        # Tasks, not scattered data, so that the scheduler can resend a file after a worker dies.
        sent = cache(lambda name: client.submit(bytes, Path(name).read_bytes()))
        modules, paths = [path.name for path in Path().glob("*.py")], {}
        for path, source in sources.items():
            files = {name: sent(name) for name in [*source.metadata.driftlib.files, *modules]}
            paths[client.submit(_run, json.dumps(source), files, timeout, pure=False)] = path
        for future in as_completed(paths, loop=client.loop):
            try:
                executed = nbformat.reads(future.result(), as_version=4)
            except (Exception, CancelledError) as error:  # whatever a worker raises fails one point
                executed = sources[paths[future]]
                executed.metadata.driftlib.error = f"{type(error).__name__}: {error}"
            yield paths[future], executed
            future.release()


def _run(text: str, files: Mapping[str, bytes], timeout: int | None) -> str:
    source, own = nbformat.reads(text, as_version=4), provenance.environment()
    if any(own[part] != source.metadata.driftlib.environment[part] for part in ("library", "data")):
        raise ValueError("This worker has a different driftlib; install the same one everywhere.")
    source.metadata.driftlib.environment = own
    with TemporaryDirectory(prefix="driftlib-") as scratch:
        for at, (name, content) in enumerate(files.items()):
            path = Path(name)
            if path.is_absolute() or ".." in path.parts:
                path = Path(_MOVED, str(at), path.name)
                for cell, spelled in product(
                    notebook.code_cells(source), [repr(name), f'"{name}"']
                ):
                    cell.source = cell.source.replace(spelled, repr(str(path)))
            notebook.write(scratch / path, content)
        executed = notebook.execute(source, None, Path(scratch), timeout)
    record = executed.metadata.driftlib
    record.files = {name: it for name, it in record.files.items() if not name.startswith(_MOVED)}
    return nbformat.writes(executed)
