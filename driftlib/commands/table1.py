"""``driftlib table1``"""

import sys
from argparse import ArgumentParser, Namespace

from driftlib.commands import positive_integer


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--trials",
        type=positive_integer,
        default=4,
        metavar="N",
        help="runs a scenario (default: 4)",
    )
    add("--seed", type=int, default=0, help="fixes the streams (default: 0)")
    add("--C", type=float, default=1000.0, help="the SVM's cost of an error (default: 1000)")
    add("--solver", choices=["auto", "cvxopt", "smo"], default="auto")
    add("--jobs", type=positive_integer, default=1, metavar="N", help="processes (default: 1)")
    add("--format", choices=["table", "csv"], default="table", help="csv gives fractions")


def run(args: Namespace) -> None:
    from driftlib.experiments.table1 import table1

    table = table1(
        trials=args.trials,
        seed=args.seed,
        C=args.C,
        solver=args.solver,
        n_jobs=args.jobs,
        progress=sys.stderr.isatty(),
    )
    if args.format == "csv":
        print(table.to_csv(index=False, lineterminator="\n"), end="")
    else:
        print(table.to_string(index=False, float_format="{:.2%}".format))
