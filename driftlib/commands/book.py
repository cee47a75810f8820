"""``driftlib book``"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from driftlib.commands import positive_integer


def add_arguments(parser: ArgumentParser) -> None:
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


def run(args: Namespace) -> int:
    from driftlib.publishing.book import build

    front_page = build(args.out, only=args.only, jobs=args.jobs, force=args.force)
    if front_page is None:
        return 1
    print(front_page)
    return 0
