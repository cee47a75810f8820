"""``driftlib evaluate``"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from driftlib.commands import file_options

if TYPE_CHECKING:
    from driftlib.own_data.study import Study


def add_evaluate(parser: ArgumentParser) -> None:
    file_options.add_file(parser)
    file_options.add_stream(parser)
    add = parser.add_argument_group("comparison and output").add_argument
    add(
        "--learner",
        action="append",
        default=[],
        metavar="NAME",
        help="run only these beside DriftClassifier and the baselines",
    )
    add(
        "--metric",
        default="error",
        metavar="NAME",
        help="rank by error (default), or for a rare class by f1, balanced_accuracy or "
        "average_precision",
    )
    add("--label-delay", type=int, default=0, metavar="N", help="labels arrive N batches late")
    add("--seed", type=int, default=0, help="for learners that draw random numbers (default: 0)")
    add("--format", choices=["table", "csv"], default="table", help="csv gives fractions")
    add("--report", type=Path, metavar="PAGE", help="also write a self-contained HTML page")


def run_evaluate(args: Namespace) -> None:
    if args.report:
        from driftlib.publishing.report import check_page, write_report

        check_page(args.file, args.report)

    from driftlib.own_data.files.reader import read_stream

    stream = read_stream(args.file, encode=False, **file_options.given(args))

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
    if args.format == "csv":
        file_options.show_notes([found.preamble, _how_to_train(found, args)])
        classes = {"class": found.classes.positive, "rare_class": found.classes.rare}
        file_options.show(to_csv(found.scores.assign(**classes)).removesuffix("\n"))
    else:
        file_options.show(f"{found}\n\n{_how_to_train(found, args)}")


def _how_to_train(found: "Study", args: Namespace) -> str:
    from driftlib.own_data.line_up import TRAINABLE, full_name

    ranked, stream = found.scores["learner"].tolist(), found.stream
    best = next(name for name in ranked if name in TRAINABLE)
    options = {"model": "model.driftlib", "label": stream.label} | file_options.given(args)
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
    return f"{lead}\n{file_options.command_line(['driftlib', 'train', str(args.file)], options)}"
