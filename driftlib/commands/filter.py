"""``driftlib train``, ``update`` and ``predict``"""

import io
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from driftlib.commands import file_options, positive_integer

_OTHERWISE = "if this file is saved otherwise than the one for training"


def add_train(parser: ArgumentParser) -> None:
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


def run_train(args: Namespace) -> None:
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


def add_update(parser: ArgumentParser) -> None:
    file_options.add_file(parser, model="a saved model, which is replaced by the updated one")
    add = parser.add_argument_group("for a model that was saved from Python").add_argument
    add("--label", metavar="COL", help="the column of labels")
    add("--text", action="append", metavar="COL", help="the texts, if it learned a list of them")
    file_options.add_options(parser, _OTHERWISE, file_options.DIALECT)


def run_update(args: Namespace) -> None:
    from driftlib.own_data.filter import update

    summary, notes = update(args.file, args.model, file_options.given(args), sys.stderr.isatty())
    file_options.show_notes(notes)
    file_options.show(summary)


def add_predict(parser: ArgumentParser) -> None:
    file_options.add_file(parser, model="a saved model, which is left as it is")
    add = parser.add_argument
    add("--keep", action="append", default=[], metavar="COL", help="copy a column, such as an id")
    add(
        "--threshold",
        metavar="[CLASS=]P",
        help="predict CLASS where its probability is at least P "
        "(default CLASS: True, 1 or yes, or else the rare one)",
    )
    add("--out", type=Path, metavar="FILE", help="write the CSV here, not to standard output")
    add = parser.add_argument_group("for a model that was saved from Python").add_argument
    add("--text", action="append", metavar="COL", help="the texts, if it learned a list of them")
    file_options.add_options(parser, _OTHERWISE, file_options.DIALECT)


def run_predict(args: Namespace) -> None:
    if args.out:
        _check_out(args.out, args.file, args.model)

    from driftlib._utils.output import replace_file, to_csv
    from driftlib.own_data.scoring import predict

    options = file_options.given(args)
    table, notes = predict(args.file, args.model, options, args.keep, args.threshold)
    file_options.show_notes(notes)
    if args.out:
        replace_file(args.out.expanduser(), lambda file: file.write(to_csv(table).encode()))
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):  # cron's locale may be ASCII
            sys.stdout.reconfigure(encoding="utf-8")
        print(to_csv(table), end="")


def _check_out(out: Path, *inputs: Path) -> None:
    out = out.expanduser()
    if out.exists() and any(
        p.expanduser().exists() and out.samefile(p.expanduser()) for p in inputs
    ):
        raise ValueError(f"--out would overwrite {out}, which this command reads. Name another.")
    if out.suffix.lower() in (".xlsx", ".parquet", ".json", ".jsonl", ".tsv", ".gz", ".driftlib"):
        raise ValueError(f"--out writes CSV, so name it like {out.with_suffix('.csv').name}.")
