"""``driftlib train``"""

import sys
from argparse import ArgumentParser, Namespace

from driftlib.commands import file_options, positive_integer


def add_arguments(parser: ArgumentParser) -> None:
    file_options.add_file(parser, model="the model's file; an earlier model there is replaced")
    file_options.add_stream(parser)
    add = parser.add_argument_group("learner").add_argument
    add(
        "--learner",
        default="DriftClassifier",
        metavar="NAME",
        help="DriftClassifier (default), or an SVM strategy such as adaptive_window",
    )
    add("--C", type=float, help="a strategy's cost of an error (default: as evaluate sets it)")
    add("--max-batches", type=positive_integer, metavar="N", help="how many a strategy remembers")


def run(args: Namespace) -> None:
    from driftlib.own_data.filter import train

    summary, notes = train(
        args.file,
        args.model,
        file_options.given(args),
        learner=args.learner,
        C=args.C,
        max_batches=args.max_batches,
        progress=sys.stderr.isatty(),
    )
    file_options.show_notes(notes)
    file_options.show(summary)
