"""``driftlib sweep``"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from driftlib.commands import positive_integer


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("notebook", help="a chapter's name, such as results, or a notebook's path")
    add(
        "-p",
        "--parameter",
        action="append",
        default=[],
        metavar="NAME=V1,V2",
        help="the values of one parameter; every combination is run",
    )
    add(
        "--out",
        type=Path,
        default=Path("runs"),
        metavar="DIR",
        help="gets results.csv, results.png and the executed notebooks (default: runs)",
    )
    add("--y", metavar="COLUMN", help="the result to plot (default: the error)")
    add("--force", action="store_true", help="also run the points that were done before")
    where = parser.add_mutually_exclusive_group().add_argument
    where(
        "--jobs", type=positive_integer, metavar="N", help="points at a time (default: one a core)"
    )
    where("--scheduler", metavar="ADDRESS", help="run the points on this Dask cluster")


def run(args: Namespace) -> int:
    from driftlib.publishing.sweep import sweep

    failed = sweep(
        args.notebook,
        args.parameter,
        args.out,
        jobs=args.jobs,
        scheduler=args.scheduler,
        y=args.y,
        force=args.force,
    )
    print(args.out / "results.csv")
    return 1 if failed else 0
