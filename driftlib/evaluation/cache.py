"""In a build of the book, computes each evaluation once.

The build names a folder that belongs to one state of the library, its data and the installed
versions. Elsewhere there is no folder, and nothing is stored.
"""

import io
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import joblib
from filelock import FileLock

T = TypeVar("T")

_LIBRARIES = {"driftlib", "numpy", "pandas", "pyarrow", "river", "scipy", "sklearn"}


def once(inputs: Any, compute: Callable[[], T]) -> T:
    """Return ``compute()``, or what it gave for equal inputs. They must decide its result."""
    folder = os.environ.get("DRIFTLIB_RUNS")
    if not folder or not _has_only_known_code(inputs):
        return compute()
    place = Path(folder, joblib.hash(inputs, "sha1"))
    with FileLock(place.with_suffix(".lock")):  # another chapter may be at the same work
        return joblib.Memory(place, verbose=0).cache(_call, ignore=["compute"])(compute)


def _call(compute: Callable[[], T]) -> T:
    return compute()


def _has_only_known_code(inputs: Any) -> bool:
    """A hash has only the name of a class, so it would miss an edit of one in a notebook."""

    class Checker(pickle.Pickler):
        def reducer_override(self, thing: Any) -> Any:
            if isinstance(thing, type | FunctionType):
                package = thing.__module__.partition(".")[0]
                if package not in _LIBRARIES and package not in sys.stdlib_module_names:
                    raise pickle.PicklingError
            return NotImplemented

    try:
        Checker(io.BytesIO()).dump(inputs)
    except (pickle.PicklingError, AttributeError, TypeError):  # also a lambda or a local class
        return False
    return True
