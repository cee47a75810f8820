"""However a history is cut into files, the model ends as if it had been trained on all of it."""

import numpy as np
import pandas as pd
import pytest

from driftlib import load

WORDS = [["parcel", "late", "lost", "courier"], ["refund", "card", "charged", "twice"]]
FILLERS = ["order", "account", "today", "week", "team", "customer", "number", "message", "store"]


def history(rng, kind, n_rows, change):
    """Rows every two hours or so. The classes overlap, and turn round at the change."""
    topic = rng.integers(2, size=n_rows)
    gaps = pd.to_timedelta(rng.integers(60, 14_000, n_rows).cumsum(), "s")
    times, (a, b) = pd.Timestamp("2024-01-01") + gaps, rng.normal(size=(2, n_rows)).round(4)
    inputs = {"a": a + 3 * topic, "b": b}
    if kind == "text":
        hints = [[rng.choice(WORDS[it ^ (rng.random() < 0.15)]) for _ in range(3)] for it in topic]
        inputs = {"body": [" ".join([*rng.choice(FILLERS, 4), *it]) for it in hints]}
    label = np.where(topic ^ (np.arange(n_rows) >= change), "yes", "no")
    return pd.DataFrame({"id": np.arange(n_rows) + 1000, "when": times, **inputs, "label": label})


def exports(rng, clean):
    """Overlapping files in a loose order. A label may be blank or wrong until a later one."""
    edges = [0, *sorted(rng.choice(range(60, len(clean)), 6, replace=False)), len(clean)]
    turns = np.argsort(np.arange(7) + np.append(0, rng.normal(0, 1, 6)))
    parts = [clean[max(0, edges[at] - rng.integers(60)) : edges[at + 1]] for at in turns]
    owed = clean[:0]
    for part in parts:
        fate = rng.choice(["right", "blank", "wrong"], len(part), p=[0.8, 0.12, 0.08])
        wrong = part["label"].map({"yes": "no", "no": "yes"})
        sent = part.assign(
            label=np.select([fate == "blank", fate == "wrong"], ["", wrong], part["label"])
        )
        if rng.random() < 0.5:
            sent, owed = pd.concat([owed[~owed["id"].isin(part["id"])], sent]), owed[:0]
        owed = pd.concat([owed, part[fate != "right"]]).drop_duplicates("id")
        for _ in range(rng.integers(1, 3)):
            yield sent.sample(frac=1, random_state=0) if rng.random() < 0.3 else sent[::-1]
    yield owed


def remembered(model):
    store = model._store_
    X = store.rows.blocks()
    names = np.array([*store.rows.words.columns] if store.rows.words else [])
    if X.words is None:
        return sorted(zip(X.numbers.toarray().tolist(), store.labels, strict=True))
    rows = [sorted(names.repeat(row)) for row in X.words.toarray()]
    return sorted(zip(rows, store.labels, strict=True))


@pytest.mark.parametrize("seed", range(8))
def test_files_in_any_cut_give_the_rows_labels_and_error_of_the_clean_history(run, seed):
    rng = np.random.default_rng(seed)
    kind, flags = ["numbers", "text"][seed % 2], "--label label --time when"
    flags += ["", " --every week", " --id id --batch-size 40", " --every day"][seed // 2 % 4]
    whole = history(rng, kind, 3600, change=rng.integers(150, 450))
    clean, future = whole[:600], whole[600:]

    def outcome():
        model = load("m")
        return remembered(model), 1 - model.score(future, future["label"])

    run("train", clean, flags)
    rows, error = outcome()
    first, *later = exports(rng, clean)
    run("train", first, flags)
    for file in later:
        run("update", file)
    found_rows, found_error = outcome()
    assert len(rows) == 600 and found_rows == rows
    assert 0.02 < error < 0.15 and abs(found_error - error) <= 0.01
