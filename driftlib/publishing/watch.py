"""Logs the files and folders that a notebook reads, so that a change in one makes it run again."""

import os
import sys
from traceback import walk_stack
from typing import Any


def start(log: str) -> None:
    """From now on, add each path that this process reads to the log. Run it in the kernel."""
    descriptor = os.open(log, os.O_WRONLY | os.O_APPEND)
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
        os.write(descriptor, os.fsencode(path) + b"\0")

    sys.addaudithook(note)


def _searching_for_modules(folder: str) -> bool:
    """Every import lists the working folder, which must not make its listing an input."""
    callers = [frame.f_code.co_filename for frame, _ in walk_stack(sys._getframe(2))]
    on_path = folder in map(os.path.abspath, sys.path)
    return any("importlib" in caller for caller in (callers if on_path else callers[:1]))
