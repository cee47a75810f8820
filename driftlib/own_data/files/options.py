"""The reader's options. Each is a keyword of ``read_stream``, and a flag of the commands."""

import shlex
from dataclasses import dataclass, field
from typing import Any

from driftlib._utils.checks import check_choice, check_integer

DATE_ORDERS = ("day-first", "month-first", "year-first")
PERIODS = {"hour": "h", "day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}


def _flag(metavar: str, help: str, **more: Any) -> Any:
    return field(default=None, metadata={"metavar": metavar, "help": help, **more})


def _repeated_flag(metavar: str, help: str) -> Any:
    return _flag(metavar, help, action="append")


@dataclass(kw_only=True)
class Dialect:
    """How a file is spelled, where its content leaves that open."""

    date_order: str | None = _flag("ORDER", "day-first, month-first or year-first")
    date_format: str | None = _flag("CODES", "of the time column, as %%b-%%y for Oct-21; or number")
    time_zone: str | None = _flag("ZONE", "where periods are cut, as Asia/Tokyo (default: UTC)")
    decimal: str | None = _flag("MARK", "a point or a comma")
    missing: Any = _repeated_flag("WORD", "what stands for a blank")
    encoding: str | None = _flag("NAME", "such as cp1251")
    separator: str | None = _flag("CHAR", "a character, tab or space")
    header: bool = field(default=True, metadata={"help": "the first row is data"})
    sheet: str | None = _flag("NAME", "the sheet of a workbook, or the list in a JSON file")

    def __post_init__(self) -> None:
        check_choice("date_order", self.date_order, [*DATE_ORDERS, None])
        check_choice("decimal", self.decimal, [".", ",", None])
        if self.date_order and self.date_format:
            raise ValueError(f"Pass {option('date_order')} or {option('date_format')}, not both.")


@dataclass(kw_only=True)
class Options(Dialect):
    """Also which columns to use, and how to cut the rows into batches."""

    label: str | None = _flag("COL", "the class to predict (default: a guess, which is shown)")
    text: Any = _repeated_flag("COL", "a text to learn from")
    columns: Any = _repeated_flag("COL", "another input (default: all, unless --text is given)")
    categorical: Any = _repeated_flag("COL", "an input of categories, even if they are numbers")
    time: str | None = _flag("COL", "dates or numbers to sort by (default: the file's order)")
    positive: Any = _flag("VALUE", "predict this class or tag against the rest")
    stop_words: Any = _flag("FILE", "words to drop from the texts, one a line")
    batch_size: int | None = _flag("N", "rows in a batch (default: by the file's length)", type=int)
    every: str | None = _flag("PERIOD", "or a batch each hour, day, week, month, quarter or year")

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
