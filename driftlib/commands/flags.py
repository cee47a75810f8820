"""Declaring flags, those of the reader among them, and printing a command's answer."""

import io
import shlex
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Collection, Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from driftlib.own_data.files.options import Dialect, Options

DIALECT, _ALL = ({each.name for each in fields(record)} for record in (Dialect, Options))


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a whole number of at least 1, not {text!r}")
    return int(text)


def path(text: str) -> Path:
    return Path(text).expanduser()


def group(parser: Any, title: str | None = None) -> Callable[..., None]:
    """Return a function that adds a flag, given as in its help: ``add("--out DIR", "...")``.

    A default is shown in the help. If it is False the flag is a switch; if a list, it may repeat.
    """
    section = parser.add_argument_group(title) if title else parser

    def add(usage: str, help: str, type: Any = str, default: Any = None, **more: Any) -> None:
        names, _, metavar = usage.partition(" ")
        if isinstance(default, bool):
            more["action"] = "store_false" if default else "store_true"
        else:
            more |= {"type": type, "metavar": metavar or None}
            if isinstance(default, list):
                more["action"] = "append"
            elif default is not None:
                help += f" (default: {default})"
        section.add_argument(*names.split("/"), help=help, default=default, **more)

    return add


def add_file(parser: ArgumentParser, model: str | None = None) -> None:
    group(parser)("file", "CSV, TSV, JSON Lines, Parquet, xlsx, ARFF or svmlight", path)
    if model:
        group(parser)("--model M", model, path, required=True)


def add_options(parser: ArgumentParser, title: str, names: Collection[str]) -> None:
    """Add these options of the reader."""
    add = group(parser, title)
    for each in fields(Options):
        if each.name in names:
            add(default=each.default, dest=each.name, **each.metadata)


def add_stream(parser: ArgumentParser) -> None:
    add_options(parser, "columns and batches (repeat a flag to name several)", _ALL - DIALECT)
    add_options(parser, "where the file is ambiguous", DIALECT)


def given(args: Namespace, names: Collection[str] = _ALL) -> dict[str, Any]:
    """Return those of the reader's options that the user passed."""
    values = {name: value for name, value in vars(args).items() if name in names}
    return {name: value for name, value in values.items() if value != getattr(Options, name)}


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


def show(result: str, notes: Iterable[str] = (), encoding: str | None = None) -> None:
    """Print the notes to standard error, and the result on a terminal of any script."""
    for note in notes:
        print(note, file=sys.stderr)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    if result:  # unbuffered, a short write passes in silence, but print's next one then fails
        print(result.removesuffix("\n"))
