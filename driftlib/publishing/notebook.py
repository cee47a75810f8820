"""Read and write a notebook, and run it through papermill."""

import os
import time
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import NotebookExecutionManager

from driftlib._utils.output import replace_file
from driftlib._utils.progress import PROGRESS
from driftlib._utils.resources import ROOT
from driftlib.publishing import provenance
from driftlib.publishing.parameters import with_values

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_ONE_THREAD = {f"{it}_NUM_THREADS": "1" for it in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
_ONE_THREAD["VECLIB_MAXIMUM_THREADS"] = "1"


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


def data_setting() -> dict[str, str]:
    """Return DRIFTLIB_DATA, if it is set, as a kernel in any folder can use it."""
    downloads = os.environ.get("DRIFTLIB_DATA")
    return {"DRIFTLIB_DATA": os.path.abspath(os.path.expanduser(downloads))} if downloads else {}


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
    source.metadata.kernelspec = _KERNEL
    executed = papermill.execute_notebook(source, None, prepare_only=True)
    progress = NotebookExecutionManager(executed, progress_bar=False, autosave_cell_every=0)
    with TemporaryDirectory(prefix="driftlib-", ignore_cleanup_errors=True) as scratch:
        reads, console = Path(scratch, "reads"), Path(scratch, "console")
        reads.touch()
        watch = f"__import__('importlib').import_module('{provenance.__name__}').watch"
        client = PapermillNotebookClient(
            progress,
            _kernel_manager(scratch),
            extra_arguments=[f"--IPKernelApp.code_to_run={watch}({str(reads)!r})"],
            startup_timeout=180,
            timeout_func=_countdown(timeout) if timeout else None,
        )
        variables = os.environ | _ONE_THREAD | data_setting()
        progress.notebook_start()
        try:
            with console.open("wb") as log:  # or the kernel's last words would follow a Ctrl-C
                client.execute(cwd=folder, env=variables, stdout=log, stderr=log, cleanup_kc=True)
            error = _first_error(executed)
        except TimeoutError:
            error = f"Stopped after {timeout} seconds, the limit that --timeout set."
        except RuntimeError as death:
            last_words = console.read_text(errors="replace").splitlines()[-3:]
            error = "\n".join([f"The kernel stopped: {death}", *last_words])
        progress.notebook_complete()
        paths = [os.fsdecode(path) for path in reads.read_bytes().split(b"\0") if path]
    for cell in code_cells(executed):
        cell.outputs = [output for output in cell.outputs if output.get("metadata") != PROGRESS]
    record = executed.metadata.get("driftlib", {})
    files = record.get("files", {}) | provenance.files_read(paths, folder)
    executed.metadata.driftlib = record | {"error": error, "files": files}
    return executed


def _countdown(seconds: int) -> Callable[[NotebookNode], float]:
    """Give each cell the time that is left since the first began."""
    start = cache(time.monotonic)
    return lambda cell: max(start() + seconds - time.monotonic(), 0.001)  # 0 would mean no limit


def _kernel_manager(scratch: str) -> AsyncKernelManager:
    # With no folder of kernels to look in, "python3" is this very Python, and not the user's.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    if os.name == "posix" and len(os.fsencode(scratch)) < 90:
        # Socket files, since kernels that start together race for TCP ports.
        manager.transport, manager.ip = "ipc", f"{scratch}/socket"
    return manager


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
