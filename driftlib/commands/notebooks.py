"""``driftlib lab``, ``book`` and ``sweep``"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from driftlib.commands import positive_integer


def add_lab(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("chapter", nargs="?", default="drift", help="such as results (default: the first, drift)")
    add(
        "--dir",
        type=Path,
        metavar="DIR",
        help="work on copies in DIR, keeping the files that it has "
        "(default: a clone's own notebooks, or else driftlib-chapters)",
    )
    add("--port", type=positive_integer, metavar="N", help="default: 8888, or the next free one")
    add("--no-browser", action="store_true", help="only print the address")


def run_lab(args: Namespace) -> None:
    from driftlib.publishing.lab import open_lab

    open_lab(args.chapter, args.dir, args.port, browser=not args.no_browser)


def add_book(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--out",
        type=Path,
        default=Path("_build"),
        metavar="DIR",
        help="the site is DIR/html (default: _build)",
    )
    add(
        "--only",
        action="append",
        default=[],
        metavar="NAME",
        help="rebuild this chapter or page, and keep the others that DIR has; may be repeated",
    )
    add(
        "--jobs",
        type=positive_integer,
        metavar="N",
        help="chapters at a time (default: one a core)",
    )
    add("--force", action="store_true", help="also run the chapters that have not changed")


def run_book(args: Namespace) -> int:
    from driftlib.publishing.book import build

    front_page = build(args.out, only=args.only, jobs=args.jobs, force=args.force)
    if front_page is None:
        return 1
    print(front_page)
    return 0


def add_sweep(parser: ArgumentParser) -> None:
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


def run_sweep(args: Namespace) -> int:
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
