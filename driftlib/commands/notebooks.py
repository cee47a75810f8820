"""``driftlib lab``, ``book`` and ``sweep``"""

from argparse import ArgumentParser, Namespace

from driftlib.commands import flags


def add_lab(parser: ArgumentParser) -> None:
    add, usual = flags.group(parser), "a clone's own notebooks, or else driftlib-chapters"
    add("chapter", "such as results", default="drift", nargs="?")
    add("--dir DIR", f"work on copies there, keeping its files (default: {usual})", flags.path)
    add("--port N", "default: 8888, or the next free one", flags.positive)
    add("--no-browser", "only print the address", default=False)


def run_lab(args: Namespace) -> None:
    from driftlib.publishing.lab import open_lab

    open_lab(args.chapter, args.dir, args.port, browser=not args.no_browser)


def add_book(parser: ArgumentParser) -> None:
    add = flags.group(parser)
    add("--out DIR", "the site is DIR/html", flags.path, "_build")
    add("--only NAME", "run just this chapter; may be repeated", default=[])
    add("--jobs N", "chapters at a time (default: one a core)", flags.positive)
    add("--force", "also run the chapters that have not changed", default=False)


def run_book(args: Namespace) -> int:
    from driftlib.publishing.book import build

    if front_page := build(args.out, only=args.only, jobs=args.jobs, force=args.force):
        print(front_page)
    return 0 if front_page else 1


def add_sweep(parser: ArgumentParser) -> None:
    add = flags.group(parser)
    add("notebook", "a chapter's name, such as results, or a notebook's path")
    add("-p/--parameter NAME=V1,V2", "one parameter's values; every combination runs", default=[])
    add("--out DIR", "gets results.csv, results.png and the executed notebooks", flags.path, "runs")
    add("--y COLUMN", "the result to plot (default: the error)")
    add("--force", "also run the points that were done before", default=False)
    add("--timeout SECONDS", "fail a point that takes longer (default: no limit)", flags.positive)
    add = flags.group(parser.add_mutually_exclusive_group())
    add("--jobs N", "points at a time (default: one a core)", flags.positive)
    add("--scheduler ADDRESS", "run the points on this Dask cluster")


def run_sweep(args: Namespace) -> int:
    from driftlib.publishing.sweep import sweep

    how = {name: getattr(args, name) for name in ("jobs", "scheduler", "y", "force", "timeout")}
    failed = sweep(args.notebook, args.parameter, args.out, **how)
    print(args.out / "results.csv")
    return 1 if failed else 0
