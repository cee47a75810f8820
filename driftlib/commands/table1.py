"""``driftlib table1``"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from driftlib.commands import file_options, positive_integer

_DIALECT = ("encoding", "separator", "sheet")


def add_table1(parser: ArgumentParser) -> None:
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
    add(
        "--keep-words",
        type=float,
        default=1.0,
        metavar="SHARE",
        help="of each document; 0.4 makes Reuters about as hard as the paper's texts (default: 1)",
    )
    add("--solver", choices=["auto", "cvxopt", "smo"], default="auto")
    add("--jobs", type=positive_integer, default=1, metavar="N", help="processes (default: 1)")
    add(
        "--strategies",
        action="append",
        metavar="NAME,...",
        help="such as full_memory,sigmoid_weights (default: the paper's seven)",
    )
    add(
        "--format",
        choices=["table", "csv", "latex"],
        default="table",
        help="csv gives fractions; latex uses booktabs and adds the spread over runs",
    )

    add = parser.add_argument_group("your own documents, in place of Reuters").add_argument
    add("--corpus", type=Path, metavar="FILE", help="CSV, TSV, JSON Lines, Parquet, xlsx or ARFF")
    add("--text", default="text", metavar="COL", help="the documents (default: text)")
    add("--topic", default="topic", metavar="COL", help="their topics (default: topic)")
    add("--interests", default="", metavar="FIRST,SECOND", help="the reader's two topics, in order")
    file_options.add_options(parser, "where that file is ambiguous", _DIALECT)


def run_table1(args: Namespace) -> None:
    from driftlib.experiments import table1

    strategies = table1.strategies_of(args.strategies)
    dialect = file_options.given(args, _DIALECT)
    scenarios, notes = table1.scenarios_of(
        "ABC", args.corpus, args.text, args.topic, args.interests, args.keep_words, **dialect
    )
    file_options.show_notes(notes)
    result = table1.run_scenarios(
        scenarios,
        strategies,
        trials=args.trials,
        seed=args.seed,
        C=args.C,
        solver=args.solver,
        n_jobs=args.jobs,
        progress=sys.stderr.isatty(),
    )
    table = table1.as_table(result)[["scenario", "strategy", *table1.METRICS]]
    if args.format == "latex":
        print(table1.as_latex(result))
    elif args.format == "csv":
        print(table.to_csv(index=False, lineterminator="\n"), end="")
    else:
        print(table.to_string(index=False, float_format="{:.2%}".format, na_rep="-"))
