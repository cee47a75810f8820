"""The reader's options. Each is a keyword of ``read_stream``, and a flag of the commands."""

import shlex
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from driftlib._utils.checks import check_choice, check_integer

DATE_ORDERS = ("day-first", "month-first", "year-first")
PERIODS = {"hour": "h", "day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}


def _flag(usage: str, help: str, default: Any = None, **more: Any) -> Any:
    return field(default=default, metadata={"usage": usage, "help": help, **more})


_repeated_flag = partial(_flag, action="append")


@dataclass(kw_only=True)
class Dialect:
    """How a file is spelled, where its content leaves that open."""

    date_order: str | None = _flag("--date-order ORDER", "day-first, month-first or year-first")
    date_format: str | None = _flag("--date-format CODES", "as %%b-%%y for Oct-21; or number")
    time_zone: str | None = _flag("--time-zone ZONE", "where periods are cut, as Asia/Tokyo")
    decimal: str | None = _flag("--decimal MARK", "a point or a comma")
    missing: Any = _repeated_flag("--missing WORD", "what stands for a blank")
    encoding: str | None = _flag("--encoding NAME", "such as cp1251")
    separator: str | None = _flag("--separator CHAR", "a character, tab or space")
    header: bool = _flag("--no-header", "the first row is data", True)
    sheet: str | None = _flag("--sheet NAME", "of a workbook, or the list in a JSON file")

    def __post_init__(self) -> None:
        check_choice("date_order", self.date_order, [*DATE_ORDERS, None])
        check_choice("decimal", self.decimal, [".", ",", None])
        if self.date_order and self.date_format:
            raise ValueError(f"Pass {option('date_order')} or {option('date_format')}, not both.")


@dataclass(kw_only=True)
class Options(Dialect):
    """Also which columns to use, and how to cut the rows into batches."""

    label: str | None = _flag("--label COL", "the class to predict (default: a guess, shown)")
    text: Any = _repeated_flag("--text COL", "a text to learn from")
    columns: Any = _repeated_flag("--columns COL", "another input (default: all, without --text)")
    categorical: Any = _repeated_flag("--categorical COL", "categories, even if they are numbers")
    time: str | None = _flag("--time COL", "to sort by (default: the file's order)")
    id: str | None = _flag("--id COL", "names each row, so that update knows it again")
    positive: Any = _flag("--positive VALUE", "predict this class or tag against the rest")
    stop_words: Any = _flag("--stop-words FILE", "words to drop from the texts, one a line")
    batch_size: int | None = _flag("--batch-size N", "default: by the file's length", type=int)
    every: str | None = _flag("--every PERIOD", "hour, day, week, month, quarter or year")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("every", self.every, [*PERIODS, None])
        if self.batch_size is not None:
            check_integer(option("batch_size"), self.batch_size, minimum=1)
        if self.every and self.batch_size:
            raise ValueError(f"Pass {option('batch_size')} or {option('every')}, not both.")
        for name in ("every", "date_format", "time_zone"):
            if getattr(self, name) and self.time is None:
                raise ValueError(f"{option(name)} needs a column of dates; pass {option('time')}.")


def option(name: str, value: Any = None) -> str:
    """Spell an option for both Python and the command line, for use in a message."""
    flag = "--" + name.replace("_", "-")
    if value is None:
        return f"{name}= ({flag})"
    return f"{name}={value!r} ({flag} {shlex.quote(value)})"
