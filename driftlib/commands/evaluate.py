"""``driftlib evaluate``"""

import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from driftlib.commands import flags

if TYPE_CHECKING:
    from driftlib.own_data.study import Study


def add_evaluate(parser: ArgumentParser) -> None:
    flags.add_file(parser)
    flags.add_stream(parser)
    add = flags.group(parser, "comparison and output")
    rare = "f1, balanced_accuracy, average_precision or roc_auc"
    add("--learner NAME", "run only these beside DriftClassifier and the baselines", default=[])
    add("--metric NAME", f"what to rank by; for a rare class, {rare}", default="error")
    add("--label-delay N", "labels arrive N batches late", int, 0)
    add("--seed N", "for learners that draw random numbers", int, 0)
    add("--format", "csv gives fractions", default="table", choices=["table", "csv"])
    add("--report PAGE", "also write a self-contained HTML page", flags.path)


def run_evaluate(args: Namespace) -> None:
    if args.report:
        from driftlib.publishing.report import check_page, write_report

        check_page(args.file, args.report)

    from driftlib.own_data.files.reader import read_stream

    stream = read_stream(args.file, encode=False, **flags.given(args))

    from driftlib._utils.output import to_csv
    from driftlib.own_data.study import study

    found = study(
        stream,
        args.learner,
        args.seed,
        progress=sys.stderr.isatty() or bool(args.report),
        label_delay=args.label_delay,
        metric=args.metric,
        about=None if args.positive is None else True,
    )
    if args.report:
        print("Drawing the report…", file=sys.stderr)
        write_report(found, args.report)
        print(f"Wrote {args.report}", file=sys.stderr)
    how = _how_to_train(found, args)
    if args.format == "csv":
        classes = {"class": found.classes.positive, "rare_class": found.classes.rare}
        flags.show(to_csv(found.scores.assign(**classes)), [found.preamble, how])
    else:
        flags.show(f"{found}\n\n{how}")


def _how_to_train(found: "Study", args: Namespace) -> str:
    from driftlib.own_data.line_up import TRAINABLE, full_name

    ranked, stream = found.scores["learner"].tolist(), found.stream
    best = next(name for name in ranked if name in TRAINABLE)
    options = {"model": "model.driftlib", "label": stream.label} | flags.given(args)
    if args.every is None:
        options["batch_size"] = stream.batch_size
    options["learner"] = best
    if best != "DriftClassifier":
        [model] = found.result.learners[best]
        options |= {"C": f"{model.C:g}", "max_batches": model.max_batches}
    lead = f"To keep {best} as a model:"
    if best != ranked[0]:
        winner = full_name(ranked[0])
        lead = f"{winner} cannot be kept as a model of a file. To keep {best}, the best that can:"
    return f"{lead}\n{flags.command_line(['driftlib', 'train', str(args.file)], options)}"
