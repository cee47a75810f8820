"""DriftClassifier against full memory on real news, day by day, where few stories are relevant.

    python benchmarks/rare_tags.py STORIES

STORIES is a JSON Lines file of Reuters-21578, with ``date``, ``title``, ``body`` and ``topics``.
The meaning of a tag never changes, but the days differ in size and subject. So a learner that takes
an odd day for a new concept loses to one that keeps everything.
"""

import sys

import pandas as pd

from driftlib import DriftClassifier, DriftSVM, evaluate
from driftlib.streams import Stream

TAGS = "ship", "wheat", "corn", "dlr", "sugar", "gnp", "coffee", "gold", "nat-gas", "cpi"


def main(path: str) -> None:
    stories = pd.read_json(path, lines=True, dtype=False)
    stories["text"] = stories["title"].fillna("") + " " + stories["body"].fillna("")
    days = [day for _, day in stories.groupby(pd.to_datetime(stories["date"]).dt.date)]
    streams = {
        tag: Stream((day["text"].tolist(), [tag in it for it in day["topics"]]) for day in days)
        for tag in TAGS
    }
    learners = {"DriftClassifier": DriftClassifier(), "full memory": DriftSVM("full_memory", C=10)}
    batches = evaluate(learners, streams, progress=True).batches
    for title, how in (("Errors in all", "sum"), ("Errors on the worst day", "max")):
        table = batches.pivot_table("errors", "learner", "stream", how, sort=False)
        print(title, table.assign(all=table.agg(how, axis="columns")).to_string(), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1])
