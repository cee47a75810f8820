"""Run a notebook through papermill, and tell whether an earlier run still holds."""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from multiprocessing.pool import ThreadPool
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar
from urllib.parse import quote, unquote

import nbformat
import papermill
from joblib import cpu_count
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode
from papermill.engines import NotebookExecutionManager
from traitlets.config import Config

from driftlib._utils.output import replace_file
from driftlib._utils.progress import PROGRESS
from driftlib._utils.resources import ROOT
from driftlib.publishing import provenance
from driftlib.publishing.parameters import with_values

T = TypeVar("T")
R = TypeVar("R")

_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)


def chapters(root: Path = ROOT) -> dict[str, Path]:
    return {path.stem: path for path in sorted((root / "notebooks").glob("*.ipynb"))}


def read(path: Path) -> NotebookNode:
    try:
        notebook = nbformat.read(path, as_version=4)
        return nbformat.v4.upgrade(notebook)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise ValueError(f"{path} is not a Jupyter notebook; save it as .ipynb.") from error


def write(path: Path, text: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, lambda file: file.write(text.encode() if isinstance(text, str) else text))


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def outputs(notebook: NotebookNode) -> list[NotebookNode]:
    return [output for cell in code_cells(notebook) for output in cell.outputs]


def move_links(executed: NotebookNode, origin: Path, destination: Path) -> None:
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
    for output in outputs(executed):
        if text := output.get("data", {}).get("text/markdown"):
            output.data["text/markdown"] = relative.sub(moved, text)


def execute(
    notebook: NotebookNode,
    parameters: Mapping[str, Any] | None = None,
    folder: Path | None = None,
    timeout: int | None = None,
) -> NotebookNode:
    """Return an executed copy of the notebook, run in `folder` on one thread of this Python.

    A failure is not raised, nor is a run of over `timeout` seconds: ``metadata.driftlib.error`` of
    the copy describes it, and is None after success. ``metadata.driftlib.files`` has the hashes of
    the files that the run read.
    """
    folder = (folder or Path.cwd()).resolve()
    source = with_values(notebook, parameters or {})
    source.metadata.kernelspec = {
        "name": "python3",
        "display_name": "Python 3",
        "language": "python",
    }
    executed = papermill.execute_notebook(source, None, prepare_only=True)
    progress = NotebookExecutionManager(executed, progress_bar=False, autosave_cell_every=0)
    with TemporaryDirectory(prefix="driftlib-", ignore_cleanup_errors=True) as scratch:
        reads, console = Path(scratch, "reads"), Path(scratch, "console")
        reads.touch()
        error = None
        progress.notebook_start()
        try:
            papermill.engines.NBClientEngine.execute_managed_notebook(
                progress,
                "python3",
                kernel_manager_class=_kernel_manager(reads, console),
                resources={"metadata": {"path": str(folder)}},
                config=_private_sockets(scratch),
                start_timeout=180,
                timeout_func=_countdown(timeout) if timeout else None,
            )
        except TimeoutError:
            error = f"Stopped after {timeout} seconds, the limit that --timeout set."
        except RuntimeError as death:
            last_words = console.read_text(errors="replace").splitlines()[-3:]
            error = "\n".join([f"The kernel stopped: {death}", *last_words])
        progress.notebook_complete()
        paths = [os.fsdecode(path) for path in reads.read_bytes().split(b"\0") if path]
    executed = progress.nb
    for cell in code_cells(executed):
        cell.outputs = [output for output in cell.outputs if output.get("metadata") != PROGRESS]
    executed.metadata.driftlib = {
        "error": error or _first_error(executed),
        "files": provenance.files_read(paths, folder),
    }
    return executed


def still_valid(path: Path, key: str, folder: Path) -> bool:
    """Whether `path` holds a successful run with this key, none of whose files has changed."""
    try:
        record = json.loads(path.read_bytes())["metadata"]["driftlib"]
        same = record["key"] == key and record["error"] is None
        return same and provenance.unchanged(record["files"], folder)
    except (OSError, ValueError, KeyError):
        return False


def in_parallel(run: Callable[[T], R], tasks: Sequence[T], jobs: int | None) -> Iterator[R]:
    """Yield results as they come. Threads suffice, as each only waits for its kernel."""
    with ThreadPool(max(1, min(jobs or cpu_count(), len(tasks)))) as pool:
        yield from pool.imap_unordered(run, tasks)


def _countdown(seconds: int) -> Callable[[NotebookNode], float]:
    """Give each cell the time that is left since the first began."""
    start = cache(time.monotonic)
    return lambda cell: max(start() + seconds - time.monotonic(), 0.001)  # 0 would mean no limit


def _kernel_manager(reads: Path, console: Path) -> type[AsyncKernelManager]:
    """Start this very Python, wherever the user's own "python3" kernel points."""
    launch = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    variables = dict.fromkeys(_THREAD_LIMITS, "1")
    watch = (
        f"__import__('importlib').import_module('{__package__}.provenance').watch({str(reads)!r})"
    )
    if downloads := os.environ.get("DRIFTLIB_DATA"):  # the kernel may run in another folder
        variables["DRIFTLIB_DATA"] = os.path.abspath(os.path.expanduser(downloads))

    class KernelManager(AsyncKernelManager):
        kernel_spec = KernelSpec(
            argv=[*launch, f"--IPKernelApp.code_to_run={watch}"], env=variables, language="python"
        )

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            with console.open("wb") as file:  # or its last words would follow a Ctrl-C
                await super().start_kernel(**options | {"stdout": file, "stderr": file})

    return KernelManager


def _private_sockets(scratch: str) -> Config:
    """Use socket files where they work, since kernels that start together race for TCP ports."""
    usable = os.name == "posix" and len(os.fsencode(scratch)) < 90
    return Config(KernelManager={"transport": "ipc", "ip": f"{scratch}/socket"} if usable else {})


def _first_error(executed: NotebookNode) -> str | None:
    for cell in code_cells(executed):
        if "raises-exception" not in cell.metadata.get("tags", []):
            for output in cell.outputs:
                if output.get("ename") == "SystemExit" and output.evalue in ("", "0", "None"):
                    return None  # it ended early on purpose
                if output.output_type == "error":
                    return f"In [{cell.execution_count}] {output.ename}: {output.evalue}"
        if cell.metadata.papermill.exception:  # a bad magic stops the run with no error output
            said = [output.text for output in cell.outputs if output.get("name") == "stderr"]
            return f"In [{cell.execution_count}] {''.join(said).strip() or 'The cell failed.'}"
    return None
