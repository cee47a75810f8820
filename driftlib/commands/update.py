"""``driftlib update``"""

import sys
from argparse import ArgumentParser, Namespace

from driftlib.commands import file_options


def add_arguments(parser: ArgumentParser) -> None:
    file_options.add_file(parser, model="a saved model, which is replaced by the updated one")
    add = parser.add_argument_group("for a model that was saved from Python").add_argument
    add("--label", metavar="COL", help="the column of labels")
    add("--text", action="append", metavar="COL", help="the texts, if it learned a list of them")
    file_options.add_dialect(parser, "if this file is saved otherwise than the one for training")


def run(args: Namespace) -> None:
    from driftlib.own_data.filter import update

    summary, notes = update(args.file, args.model, file_options.given(args), sys.stderr.isatty())
    file_options.show_notes(notes)
    file_options.show(summary)
