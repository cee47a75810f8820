"""Runs inside a kernel, and logs the files and folders that the notebook reads."""

import os
import sys
from typing import Any


def start(log: str) -> None:
    descriptor = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    seen = set()

    def note(event: str, args: tuple[Any, ...]) -> None:
        if event == "open":
            if args[2] & os.O_WRONLY:
                return
        elif event not in ("os.listdir", "os.scandir"):
            return
        elif "importlib" in sys._getframe(1).f_code.co_filename:
            return  # every import lists the working folder
        if isinstance(args[0], str | bytes | os.PathLike):
            path = os.fsencode(os.path.abspath(args[0]))
            if path not in seen:
                seen.add(path)
                os.write(descriptor, path + b"\0")

    sys.addaudithook(note)
