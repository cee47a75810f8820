"""Compiling with numba, once per installation."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(**options: Any) -> Callable[[Callable], Any]:
    """Like ``njit(cache=True, nogil=True)``, but also where no folder can take the cache.

    numba caches beside the source, or for a read-only install in the user's cache folder. It
    notices edits to a kernel's own file only, so kernels that call each other share a file, and a
    constant from another file is passed as an argument.
    """

    def decorate(function: Callable) -> Any:
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:
            return njit(nogil=True, **options)(function)

    return decorate
