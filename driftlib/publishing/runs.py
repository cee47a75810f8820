"""Which notebooks must run again, for the book and for a sweep alike.

A notebook carries the record of its run in ``metadata.driftlib``: the ``environment``, the hashes
of the ``files`` that it named or read, a ``key`` for what was known beforehand, and any ``error``.
"""

import ast
import json
import os
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from multiprocessing.pool import ThreadPool
from pathlib import Path

from joblib import cpu_count
from nbformat import NotebookNode

from driftlib.publishing import notebook, provenance
from driftlib.publishing.parameters import statements

Notebooks = Mapping[Path, NotebookNode]  # each by the file that keeps its run


def outdated(sources: Notebooks, folder: Path, force: bool) -> Notebooks:
    """Begin each notebook's record, and return those whose kept run in `folder` no longer holds."""
    environment, todo = provenance.environment(), {}
    digest = cache(lambda name: provenance.digest(folder / name))
    for path, source in sources.items():
        cells = notebook.code_cells(source)
        named = {name: digest(name) for name in _strings(cells) if os.path.isfile(folder / name)}
        key = provenance.fingerprint([[cell.source for cell in cells], environment, named])
        source.metadata.driftlib = {"key": key, "files": named, "environment": environment}
        if force or not still_valid(path, key, digest):
            todo[path] = source
    return todo


def _strings(cells: list[NotebookNode]) -> set[str]:
    """Any string may name a file, which a compiled reader would open unseen."""
    nodes = (node for cell in cells for line in statements(cell) for node in ast.walk(line))
    return {it.value for it in nodes if isinstance(it, ast.Constant) and isinstance(it.value, str)}


def still_valid(path: Path, key: str, digest: Callable[[str], str | None]) -> bool:
    """Whether `path` holds a successful run with this key, none of whose files has changed."""
    try:
        record = json.loads(path.read_bytes())["metadata"]["driftlib"]
        same = record["key"] == key and record["error"] is None
        return same and all(digest(name) == hashed for name, hashed in record["files"].items())
    except (OSError, ValueError, KeyError):
        return False


def run_here(
    sources: Notebooks, folder: Path, jobs: int | None, timeout: int | None = None
) -> Iterator[tuple[Path, NotebookNode]]:
    """Yield executed notebooks as they finish. Threads suffice, as each waits for its kernel."""
    with ThreadPool(jobs or cpu_count()) as pool:
        yield from pool.imap_unordered(
            lambda path: (path, notebook.execute(sources[path], None, folder, timeout)), sources
        )
