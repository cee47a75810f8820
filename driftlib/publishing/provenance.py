"""What a notebook's result depends on: code, data, versions, parameters and the files it reads."""

import hashlib
import json
import os
import platform
import site
import sys
from collections.abc import Iterable
from importlib import metadata
from importlib.util import source_from_cache
from pathlib import Path
from traceback import walk_stack
from typing import Any

import driftlib
from driftlib._utils.resources import DATA

_PACKAGE = Path(driftlib.__file__).resolve().parent
_SYSTEM = ("/dev", "/etc", "/proc", "/sys", "/usr/lib", "/usr/share", "/System", "/Library")


def digest(path: Path) -> str | None:
    """Return the SHA-256 of a file or of the names in a folder; None if it cannot be read."""
    try:
        if path.is_dir():
            return fingerprint(sorted(set(os.listdir(path)) - {"__pycache__"}))
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        pass
    return None


def fingerprint(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def environment() -> dict[str, Any]:
    """Describe what every notebook runs on: installed versions, the library and its data."""
    # Where a package is installed twice, the first on the path is the one imported.
    installed = reversed([package.metadata for package in metadata.distributions()])
    versions = {about["Name"].lower(): about["Version"] for about in installed if "Name" in about}
    versions |= {"python": platform.python_version(), "driftlib": driftlib.__version__}
    code = (path for path in _PACKAGE.rglob("*") if path.suffix in (".py", ".html"))
    downloads = os.environ.get("DRIFTLIB_DATA")
    return {
        "versions": dict(sorted(versions.items())),
        "library": fingerprint(_digests(code, _PACKAGE)),
        "data": _digests(
            (path for path in DATA.rglob("*") if "__pycache__" not in path.parts), DATA
        ),
        "downloads": _digests(Path(downloads).glob("*"), Path(downloads)) if downloads else {},
    }


def files_read(paths: Iterable[str], folder: Path) -> dict[str, str | None]:
    """Hash those of the paths a kernel read that `environment` does not already account for.

    Paths inside the kernel's working `folder` are given relative to it.
    """
    roots = [sys.prefix, sys.base_prefix, site.getusersitepackages(), str(DATA), *_SYSTEM]
    known = [Path(root).resolve() for root in [*roots, os.environ.get("DRIFTLIB_DATA")] if root]
    # A notebook may itself be run from somewhere below one of these.
    known = [_PACKAGE, *(root for root in known if not folder.is_relative_to(root))]
    found = {}
    for path in map(_source, paths):
        is_known = {*path.parents, *path.resolve().parents, path.resolve()} & {*known}
        is_setting = {"matplotlib", ".matplotlib", ".ipython"} & {*path.parts}
        if not (is_known or is_setting) and (hashed := digest(path)):
            found[str(path.relative_to(folder) if path.is_relative_to(folder) else path)] = hashed
    return dict(sorted(found.items()))


def _source(path: str) -> Path:
    """An import may open only the compiled copy of a module."""
    try:
        return Path(source_from_cache(path) if path.endswith(".pyc") else path)
    except ValueError:
        return Path(path)


def _digests(paths: Iterable[Path], root: Path) -> dict[str, str | None]:
    return {
        path.relative_to(root).as_posix(): digest(path) for path in sorted(paths) if path.is_file()
    }


def watch(log: str) -> None:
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
