"""``driftlib train``, ``update`` and ``predict``"""

import re
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from driftlib.commands import flags

_FROM_PYTHON = "for a model that was saved from Python"
_OTHERWISE = "if this file is saved otherwise than the one for training"
_PROBABILITIES = re.compile(r'(^|,)prediction(,probability_[^,]*|,"probability_[^"]*")+$')


def add_train(parser: ArgumentParser) -> None:
    flags.add_file(parser, model="the model's file; an earlier model there is kept as M.previous")
    flags.add_stream(parser)
    add = flags.group(parser, "learner")
    add("--learner NAME", "or an SVM strategy such as adaptive_window", default="DriftClassifier")
    add("--max-rows N", "how many rows DriftClassifier keeps (default: 4000)", flags.positive)
    add("--C C", "a strategy's cost of an error (default: as evaluate sets it)", float)
    add("--max-batches N", "how many a strategy remembers", flags.positive)


def run_train(args: Namespace) -> None:
    from driftlib.own_data.training import train

    learner = args.learner, args.max_rows, args.C, args.max_batches
    flags.show(*train(args.file, args.model, flags.given(args), *learner, sys.stderr.isatty()))


def add_update(parser: ArgumentParser) -> None:
    flags.add_file(parser, model="a saved model; it is updated, and the old one kept as M.previous")
    add = flags.group(parser)
    add("--new-class NAME", "a label that is no mistake, though it looks like one", default=[])
    add("--id COL", "names each row (default: as in training)")
    add = flags.group(parser, _FROM_PYTHON)
    add("--label COL", "the column of labels")
    add("--text COL", "the texts, if it learned a list of them", action="append")
    flags.add_options(parser, _OTHERWISE, flags.DIALECT)


def run_update(args: Namespace) -> None:
    from driftlib.own_data.training import update

    options = flags.given(args)
    flags.show(*update(args.file, args.model, options, args.new_class, sys.stderr.isatty()))


def add_predict(parser: ArgumentParser) -> None:
    flags.add_file(parser, model="a saved model, which is left as it is")
    add, implied = flags.group(parser), "default CLASS: True, 1 or yes, or else the rare one"
    add("--keep COL", "copy a column, such as an id", default=[])
    add("--threshold [CLASS=]P", f"predict CLASS where its probability is at least P ({implied})")
    add("--out FILE", "write the CSV here, not to standard output", flags.path)
    add = flags.group(parser, _FROM_PYTHON)
    add("--text COL", "the texts, if it learned a list of them", action="append")
    flags.add_options(parser, _OTHERWISE, flags.DIALECT)


def run_predict(args: Namespace) -> None:
    if args.out:
        _check_out(args.out, args.file, args.model)

    from driftlib._utils.output import replace_file, to_csv
    from driftlib.own_data.scoring import predict

    table, notes = predict(args.file, args.model, flags.given(args), args.keep, args.threshold)
    if args.out and args.out.exists():
        _check_is_output(args.out, to_csv(table[:0]))
    flags.show("" if args.out else to_csv(table), notes, "utf-8")  # cron's locale may be ASCII
    if args.out:
        replace_file(args.out, lambda file: file.write(to_csv(table).encode()), [args.file])


def _check_out(out: Path, *inputs: Path) -> None:
    if out.exists() and any(p.exists() and out.samefile(p) for p in inputs):
        raise ValueError(f"--out would overwrite {out}, which this command reads. Name another.")
    if out.suffix.lower() in (".xlsx", ".parquet", ".json", ".jsonl", ".tsv", ".gz", ".driftlib"):
        raise ValueError(f"--out writes CSV, so name it like {out.with_suffix('.csv').name}.")


def _check_is_output(out: Path, header: str) -> None:
    """An earlier output has only columns of this header, or probabilities at its end."""
    if out.is_file():
        with out.open(encoding="utf-8-sig", errors="replace") as file:
            first = file.readline(1_000_000)
        if not first or {*first.split(",")} <= {*header.split(",")} or _PROBABILITIES.search(first):
            return
    raise ValueError(
        f"--out would overwrite {out}, which is no earlier output of predict. Name another file, "
        "or delete it."
    )
