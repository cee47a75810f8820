"""Compiling with numba, once per installation."""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any


def compiled(**options: Any) -> Callable[[Callable], Any]:
    """Like ``njit(cache=True, nogil=True)``, but also where no folder can take the cache.

    numba caches beside the source, or for a read-only install in the user's cache folder. It
    notices edits to a kernel's own file only, so kernels that call each other share a file, and a
    constant from another file is passed as an argument.
    """
    return lambda function: update_wrapper(_Kernel(function, options), function)


class _Kernel:
    """Stands in for numba's function, also within other kernels. numba is slow to import."""

    def __init__(self, function: Callable, options: dict[str, Any]):
        self._function, self._options = function, options

    @cached_property
    def _jitted(self) -> Any:
        from numba import njit

        try:
            return njit(cache=True, nogil=True, **self._options)(self._function)
        except RuntimeError:
            return njit(nogil=True, **self._options)(self._function)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._jitted(*args, **kwargs)

    def __reduce__(self) -> str:
        """Pickle by name, like a function, as when a chapter sends work to other processes."""
        return self._function.__qualname__

    def __getattr__(self, name: str) -> Any:
        return getattr(self._jitted, name)
