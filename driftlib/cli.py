"""The ``driftlib`` command. Its subcommands are in driftlib.commands."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from driftlib import __version__
from driftlib.commands import evaluate, filter, notebooks, table1

_COMMANDS = {
    "evaluate": (
        evaluate,
        "find which learner suits the stream in your file, and where it changed",
    ),
    "train": (filter, "learn the labelled rows of your file, and save the model"),
    "update": (filter, "have a saved model learn new or late labels"),
    "predict": (filter, "label each row of a file with a saved model"),
    "table1": (table1, "compute Table 1 of Klinkenberg and Rüping"),
    "lab": (notebooks, "open the chapters in JupyterLab"),
    "book": (notebooks, "run the chapters and build the book"),
    "sweep": (notebooks, "run a notebook over a grid of parameters"),
}
_EXTRAS = {
    "lab": {"jupyterlab"},
    "book": {"IPython", "ipykernel", "jupyter_book", "markdown_it"},
    "dask": {"dask", "distributed"},
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See '{self.prog} --help'.\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0 on success, 1 if a notebook or the build failed, and 2 for a user's mistake."""
    parser = _Parser(prog="driftlib", description="Learning when the target changes over time.")
    parser.add_argument("--version", action="version", version=f"driftlib {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (module, summary) in _COMMANDS.items():
        sentence = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=sentence)
        getattr(module, f"add_{name}")(command)
        command.set_defaults(run=getattr(module, f"run_{name}"))
    args = parser.parse_args(argv)
    if argv is None:  # a process of its own; looking for cycles would take a fifth of its start
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)

    try:
        status = args.run(args) or 0
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return _fail(args.command, "Interrupted.", status=130)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except ModuleNotFoundError as error:
        for extra, modules in _EXTRAS.items():
            if (error.name or "").partition(".")[0] in modules:
                remedy = f"In driftlib's source folder, run: pip install '.[{extra}]'"
                return _fail(args.command, f"This needs the '{extra}' extra. {remedy}")
        raise
    except (ValueError, OSError) as error:
        return _fail(args.command, str(error))


def _fail(command: str, message: str, status: int = 2) -> int:
    print(f"driftlib {command}: {' '.join(message.splitlines())}", file=sys.stderr)
    return status
