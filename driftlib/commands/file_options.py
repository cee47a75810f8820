"""The flags that say how a user's file is read, for the commands that share them."""

import io
import shlex
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from dataclasses import fields
from pathlib import Path
from typing import Any

from driftlib.own_data.files.options import Dialect, Options

DIALECT, _ALL = ({each.name for each in fields(record)} for record in (Dialect, Options))


def add_file(parser: ArgumentParser, model: str | None = None) -> None:
    formats = "CSV, TSV, JSON Lines, Parquet, xlsx, ARFF or svmlight"
    parser.add_argument("file", type=Path, help=formats)
    if model:
        parser.add_argument("--model", type=Path, required=True, metavar="M", help=model)


def add_options(parser: ArgumentParser, title: str, names: Collection[str]) -> None:
    """Add these options of the reader as one group of flags."""
    add = parser.add_argument_group(title).add_argument
    for each in fields(Options):
        if each.name in names and each.default is True:
            add(f"--no-{each.name}", dest=each.name, action="store_false", **each.metadata)
        elif each.name in names:
            add("--" + each.name.replace("_", "-"), **each.metadata)


def add_stream(parser: ArgumentParser) -> None:
    add_options(parser, "columns and batches (repeat a flag to name several)", _ALL - DIALECT)
    add_options(parser, "where the file is ambiguous", DIALECT)


def given(args: Namespace, names: Collection[str] = _ALL) -> dict[str, Any]:
    """Return those of the reader's options that the user passed."""
    values = {
        it.name: getattr(args, it.name, it.default) for it in fields(Options) if it.name in names
    }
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


def show(text: str) -> None:
    """Print a result, on a terminal that may not know the file's script."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    print(text)


def show_notes(notes: list[str]) -> None:
    for note in notes:
        print(note, file=sys.stderr)
