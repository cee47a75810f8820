"""Logs the files and folders that a notebook reads, the library's own modules among them.

Importing driftlib starts it, if the environment names a log. Workers and nested kernels inherit
that variable, so whichever process runs the library for a notebook writes to the notebook's log.
"""

import os
import sys
from traceback import walk_stack
from typing import Any

LOGS = "DRIFTLIB_READS"  # paths, joined as in PATH


def start() -> None:
    logs = [*filter(os.path.isfile, os.environ.get(LOGS, "").split(os.pathsep))]
    if not logs:
        return
    descriptors = [os.open(log, os.O_WRONLY | os.O_APPEND) for log in logs]
    seen = set()

    def note(event: str, args: tuple[Any, ...]) -> None:
        listing = event in ("os.listdir", "os.scandir")
        if not (listing or (event == "open" and not args[2] & os.O_WRONLY)):
            return
        if isinstance(args[0], int):  # a descriptor, whose opening was seen
            return
        path = os.path.abspath(os.fsdecode(args[0] or "."))
        if path in seen or (_searching_for_modules(path) if listing else os.path.isdir(path)):
            return
        seen.add(path)
        for descriptor in descriptors:
            os.write(descriptor, os.fsencode(path) + b"\0")

    sys.addaudithook(note)


def _searching_for_modules(folder: str) -> bool:
    """Every import lists the working folder, which must not make its listing an input."""
    callers = [frame.f_code.co_filename for frame, _ in walk_stack(sys._getframe(2))]
    on_path = folder in map(os.path.abspath, sys.path)
    return any("importlib" in caller for caller in (callers if on_path else callers[:1]))
