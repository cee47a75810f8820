"""``driftlib table1``"""

import sys
from argparse import ArgumentParser, Namespace

from driftlib.commands import flags

_DIALECT = ("encoding", "separator", "sheet")


def add_table1(parser: ArgumentParser) -> None:
    add = flags.group(parser)
    add("--trials N", "runs a scenario", flags.positive, 4)
    add("--seed N", "fixes the streams", int, 0)
    add("--C C", "the SVM's cost of an error", float, 1000.0)
    add("--keep-words SHARE", "0.4 makes Reuters about as hard as the paper's texts", float, 1.0)
    add("--solver", "of the SVM", default="auto", choices=["auto", "cvxopt", "smo"])
    add("--jobs N", "processes", flags.positive, 1)
    add("--strategies NAME,...", "such as full_memory (default: the paper's seven)", default=[])
    formats = "csv gives fractions; latex uses booktabs and adds the spread over runs"
    add("--format", formats, default="table", choices=["table", "csv", "latex"])

    add = flags.group(parser, "your own documents, in place of Reuters")
    add("--corpus FILE", "CSV, TSV, JSON Lines, Parquet, xlsx or ARFF", flags.path)
    add("--text COL", "the documents", default="text")
    add("--topic COL", "their topics", default="topic")
    add("--interests FIRST,SECOND", "the reader's two topics, in order")
    flags.add_options(parser, "where that file is ambiguous", _DIALECT)


def run_table1(args: Namespace) -> None:
    from driftlib.experiments import table1

    strategies = table1.strategies_of(args.strategies)
    dialect = flags.given(args, _DIALECT)
    scenarios, notes = table1.scenarios_of(
        "ABC", args.corpus, args.text, args.topic, args.interests or "", args.keep_words, **dialect
    )
    flags.show("", notes)
    svm, progress = {"C": args.C, "solver": args.solver}, sys.stderr.isatty()
    runs = args.trials, args.seed, args.jobs
    result = table1.run_scenarios(scenarios, strategies, *runs, progress=progress, **svm)
    table = table1.as_table(result)[["scenario", "strategy", *table1.METRICS]]
    if args.format == "latex":
        print(table1.as_latex(result))
    elif args.format == "csv":
        print(table.to_csv(index=False, lineterminator="\n"), end="")
    else:
        print(table.to_string(index=False, float_format="{:.2%}".format, na_rep="-"))
