"""The flags that say how a user's file is read, for the commands that share them."""

import io
import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from driftlib.commands import positive_integer

_COLUMNS = ("label", "text", "columns", "categorical", "time", "positive", "stop_words")
_BATCHES = ("batch_size", "every")
_DATES = ("date_order", "date_format", "time_zone")
_DIALECT = (*_DATES, "decimal", "missing", "encoding", "separator", "header", "sheet")


def add_file(parser: ArgumentParser, model: str | None = None) -> None:
    formats = "CSV, TSV, JSON Lines, Parquet, xlsx, ARFF or svmlight"
    parser.add_argument("file", type=Path, help=formats)
    if model:
        parser.add_argument("--model", type=Path, required=True, metavar="M", help=model)


def add_stream(parser: ArgumentParser) -> None:
    many: dict[str, Any] = {"action": "append", "metavar": "COL"}
    add = parser.add_argument_group("columns (repeat a flag to name several)").add_argument
    add("--label", metavar="COL", help="the class to predict (default: a guess, which is shown)")
    add("--text", **many, help="a text to learn from")
    add("--columns", **many, help="another input (default: all, unless --text is given)")
    add("--categorical", **many, help="an input of categories, even if they are numbers")
    add("--time", metavar="COL", help="dates or numbers to sort by (default: the file's order)")
    add("--positive", metavar="VALUE", help="predict this class or tag against the rest")
    add("--stop-words", metavar="FILE", help="words to drop from the texts, one a line")

    add = parser.add_argument_group("batches").add_argument
    add("--batch-size", type=positive_integer, metavar="N", help="default: by the file's length")
    add("--every", metavar="PERIOD", help="hour, day, week, month, quarter or year")
    add_dialect(parser, "where the file is ambiguous")


def add_dialect(parser: ArgumentParser, title: str) -> None:
    add = parser.add_argument_group(title).add_argument
    add("--date-order", metavar="ORDER", help="day-first, month-first or year-first")
    add(
        "--date-format",
        metavar="CODES",
        help="of the time column, as %%b-%%y for Oct-21; or number",
    )
    add("--time-zone", metavar="ZONE", help="where periods are cut, as Asia/Tokyo (default: UTC)")
    add("--decimal", metavar="MARK", help="a point or a comma")
    add("--missing", action="append", metavar="WORD", help="what stands for a blank")
    add("--encoding", metavar="NAME", help="such as cp1251")
    add("--separator", metavar="CHAR", help="a character, tab or space")
    add("--no-header", dest="header", action="store_false", help="the first row is data")
    add("--sheet", metavar="NAME", help="the sheet of a workbook, or the list in a JSON file")


def given(args: Namespace) -> dict[str, Any]:
    """Return those of the flags above that the user passed, as arguments of ``read_stream``."""
    values = {name: getattr(args, name, None) for name in (*_COLUMNS, *_BATCHES, *_DIALECT)}
    return {
        name: value for name, value in values.items() if value is not None and value is not True
    }


def command_line(words: list[str], options: dict[str, Any]) -> str:
    """Turn options back into a command that can be pasted into a shell."""
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        for item in value if isinstance(value, list) else [value]:
            if item is False:
                words = [*words, f"--no-{name}"]
            else:
                words = words + ([f"{flag}={item}"] if str(item)[:1] == "-" else [flag, str(item)])
    return shlex.join(words)


def show(text: str) -> None:
    """Print a result, on a terminal that may not know the file's script."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    print(text)


def show_notes(notes: list[str]) -> None:
    for note in notes:
        print(note, file=sys.stderr)
