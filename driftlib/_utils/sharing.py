"""Lets learners that see the same batches do their common work once."""

import hashlib
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

T = TypeVar("T")

_store: ContextVar[dict | None] = ContextVar("driftlib_shared", default=None)


@contextmanager
def sharing() -> Iterator[None]:
    """Within this block, :func:`shared` computes each key once."""
    token = _store.set({})
    try:
        yield
    finally:
        _store.reset(token)


def shared(key: Hashable, compute: Callable[[], T]) -> T:
    """Return ``compute()``, or what it gave for this key earlier in the same block."""
    store = _store.get()
    if store is None:
        return compute()
    if key not in store:
        store[key] = compute()
    return store[key]


def digest(*parts: Any) -> bytes:
    """Return a key that stands for the content of arrays, CSR matrices, texts or plain values."""
    summary = hashlib.sha256()
    for part in parts:
        if sparse.issparse(part):
            part = digest(part.shape, part.data, part.indices, part.indptr)
        elif isinstance(part, np.ndarray) and part.dtype != object:
            summary.update(f"{part.dtype}{part.shape}".encode())
            part = part.tobytes()
        elif isinstance(part, list) and all(isinstance(text, str) for text in part):
            part = digest(np.array([*map(len, part)]), "".join(part).encode(errors="surrogatepass"))
        elif not isinstance(part, bytes):
            part = repr(part.tolist() if isinstance(part, np.ndarray) else part).encode()
        summary.update(len(part).to_bytes(8) + part)
    return summary.digest()
