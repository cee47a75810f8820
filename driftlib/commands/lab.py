"""``driftlib lab``"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from driftlib.commands import positive_integer


def add_arguments(parser: ArgumentParser) -> None:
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


def run(args: Namespace) -> None:
    from driftlib.publishing.lab import open_lab

    open_lab(args.chapter, args.dir, args.port, browser=not args.no_browser)
