"""How large a file may be. Everything is read into memory."""

MAX_BYTES = 500_000_000
MAX_ROWS = 5_000_000
MAX_CELLS = 50_000_000
MAX_SPARSE_COLUMNS = 5_000_000


def check_bytes(size: int) -> None:
    _check(size, MAX_BYTES, "bytes once unpacked")


def check_shape(rows: int, columns: int = 1) -> None:
    _check(rows, MAX_ROWS, "rows")
    _check(rows * columns, MAX_CELLS, "cells")


def check_sparse(columns: int, entries: int) -> None:
    _check(columns, MAX_SPARSE_COLUMNS, "columns")
    _check(entries, MAX_CELLS, "cells")


def _check(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise ValueError(
            f"The data has more than {limit:,} {unit}, which is the limit. "
            "Keep a shorter period or fewer columns."
        )
