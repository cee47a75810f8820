"""``driftlib evaluate``"""

import io
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from driftlib.commands import positive_integer

_READER_OPTIONS = (
    *("label", "text", "columns", "categorical", "time", "positive", "stop_words"),
    *("batch_size", "every", "date_order", "decimal", "missing"),
    *("encoding", "separator", "header", "sheet"),
)


def add_arguments(parser: ArgumentParser) -> None:
    many: dict[str, Any] = {"action": "append", "metavar": "COL"}
    parser.add_argument(
        "file", type=Path, help="CSV, TSV, JSON Lines, Parquet, xlsx, ARFF or svmlight"
    )
    add = parser.add_argument_group("columns (repeat a flag to name several)").add_argument
    add("--label", metavar="COL", help="the class to predict (default: a guess, which is shown)")
    add("--text", **many, help="a text to learn from")
    add("--columns", **many, help="another input (default: all, unless --text is given)")
    add("--categorical", **many, help="an input of categories, even if they are numbers")
    add("--time", metavar="COL", help="dates or numbers to sort by (default: the file's order)")
    add("--positive", metavar="VALUE", help="predict this class or tag against the rest")
    add("--stop-words", metavar="FILE", help="words to drop from the texts, one a line")

    add = parser.add_argument_group("batches").add_argument
    add("--batch-size", type=positive_integer, metavar="N", help="default: by the file's length")
    add("--every", metavar="PERIOD", help="hour, day, week, month, quarter or year")

    add = parser.add_argument_group("where the file is ambiguous").add_argument
    add("--date-order", metavar="ORDER", help="day-first, month-first or year-first")
    add("--decimal", metavar="MARK", help="a point or a comma")
    add("--missing", action="append", metavar="WORD", help="what stands for a blank")
    add("--encoding", metavar="NAME", help="such as cp1251")
    add("--separator", metavar="CHAR", help="a character, tab or space")
    add("--no-header", dest="header", action="store_false", help="the first row is data")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")

    add = parser.add_argument_group("comparison and output").add_argument
    add(
        "--learner",
        action="append",
        default=[],
        metavar="NAME",
        help="run only these beside DriftClassifier and the baselines",
    )
    add("--seed", type=int, default=0, help="for learners that draw random numbers (default: 0)")
    add("--format", choices=["table", "csv"], default="table", help="csv gives fractions")
    add("--report", type=Path, metavar="PAGE", help="also write a self-contained HTML page")


def run(args: Namespace) -> None:
    options = {name: value for name in _READER_OPTIONS if (value := vars(args)[name]) is not None}
    if args.report:
        from driftlib.publishing.report import write_report

        options |= {"learners": args.learner, "seed": args.seed}
        text, scores = write_report(args.file, options, args.report)
        print(f"Wrote {args.report}", file=sys.stderr)
    else:
        from driftlib.streams.files import read_stream

        stream = read_stream(args.file, **options)

        from driftlib.experiments.own_data import study

        found = study(stream, args.learner, args.seed, progress=sys.stderr.isatty())
        text, scores = str(found), found.scores

    if isinstance(sys.stdout, io.TextIOWrapper):  # the terminal may not know the file's script
        sys.stdout.reconfigure(errors="backslashreplace")
    if args.format == "csv":
        from driftlib._spreadsheet import to_csv

        print(text.partition("\n\n")[0], file=sys.stderr)  # how the file was read
        print(to_csv(scores), end="")
    else:
        print(text)
