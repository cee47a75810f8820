"""``driftlib train``, ``update`` and ``predict``."""

import io
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from driftlib import ADACC, DriftClassifier, DriftSVM, load, save
from driftlib._utils.resources import DATA
from driftlib.cli import main
from driftlib.streams import read_stream

EXAMPLE = DATA / "example_tickets_synthetic.csv"
TICKETS = pd.read_csv(EXAMPLE).fillna({"urgent": "no"})  # so that each week has 50 labels
INPUTS = "--text body --columns channel --label urgent"
WEEKLY = f"{INPUTS} --time created --every week"
WEEKS = [TICKETS[start : start + 50] for start in range(0, len(TICKETS), 50)]


def table(outputs):
    return pd.read_csv(io.StringIO(outputs[0]))


def remembered():
    """Return how many rows the saved model has in each batch."""
    return np.bincount(load("m")._store_.batches).tolist()


@pytest.mark.parametrize("learner", ["DriftClassifier", "adaptive_window"])
def test_a_separate_file_is_scored_as_in_memory_in_any_order(run, learner):
    run("train", TICKETS[:600], f"{INPUTS} --batch-size 50 --learner {learner}")
    model = DriftClassifier() if learner == "DriftClassifier" else DriftSVM(C=1)
    model.set_params(batch_size=50).fit(TICKETS[:600][["body", "channel"]], TICKETS[:600]["urgent"])
    before = Path("m").read_bytes()
    for rows in (TICKETS[600:700], TICKETS[600:700].sort_values("channel", ascending=False)):
        X = rows[["channel", "body"]]
        found = table(run("predict", rows[["body", "created", "channel"]], "--keep created"))
        assert found["created"].tolist() == rows["created"].tolist()
        assert found["prediction"].tolist() == model.predict(X).tolist()
        np.testing.assert_array_equal(load("m").decision_function(X), model.decision_function(X))
        assert np.mean(found["prediction"] == rows["urgent"].to_numpy()) > 0.85
        if learner == "DriftClassifier":
            np.testing.assert_allclose(found.iloc[:, 2:], model.predict_proba(X), atol=1e-6)
    assert Path("m").read_bytes() == before


@pytest.mark.parametrize(
    "batches", ["--time created --every week", "--time created --batch-size 50"]
)
def test_late_labels_join_their_batch_and_cost_no_accuracy(run, batches):
    run("train", pd.concat(WEEKS[:12]), f"{INPUTS} {batches}")
    timely = table(run("predict", pd.concat(WEEKS[12:16])))
    run(
        "train",
        pd.concat([*WEEKS[:7], WEEKS[7].assign(urgent=""), *WEEKS[8:12]]),
        f"{INPUTS} {batches}",
    )
    assert remembered()[7] == 0
    run("update", WEEKS[7])  # of the earlier concept
    assert remembered() == [50] * 12
    late = table(run("predict", pd.concat(WEEKS[12:16])))
    assert np.mean(timely["prediction"] == TICKETS[600:800]["urgent"].to_numpy()) > 0.85
    np.testing.assert_allclose(late["probability_yes"], timely["probability_yes"], atol=0.02)


@pytest.mark.parametrize("flags", [WEEKLY, f"{INPUTS} --batch-size 50"])
def test_updates_in_pieces_make_the_batches_of_one_training(run, flags):
    run("train", TICKETS[:70], flags)
    for start, stop in ((70, 90), (90, 160), (160, 200)):
        run("update", TICKETS[start:stop])
    assert remembered() == [50] * 4


@pytest.mark.parametrize("flags", [WEEKLY, f"{INPUTS} --batch-size 50"])
def test_no_row_is_learned_twice(run, flags):
    run("train", TICKETS[:100], flags)
    run("update", TICKETS[100:150])
    before = Path("m").read_bytes()
    again = TICKETS[100:150].sample(frac=1, random_state=0).iloc[:, ::-1]
    for known in (TICKETS[:100], again, again.assign(urgent=again["urgent"].str.upper())):
        assert "unchanged" in run("update", known)[0] and Path("m").read_bytes() == before
    assert "Skipped 50 rows" in run("update", TICKETS[100:200])[1]  # an export that has grown
    assert remembered() == [50] * 4


def test_labels_for_a_forgotten_time_are_reported(run):
    run("train", pd.concat(WEEKS[1:6])[10:], f"{WEEKLY} --learner full_memory --max-batches 2")
    out, err = run("update", TICKETS[45:60])
    assert "Learned 0 rows" in out and "15 rows came too late" in err
    assert remembered() == [0, 0, 0, 0, 50, 50]


def test_updates_at_once_lose_nothing(run):
    run("train", WEEKS[0], WEEKLY)
    for week in (1, 2, 3):
        WEEKS[week].to_csv(f"{week}.csv", index=False)
    commands = [["update", f"{week}.csv", "--model", "m"] for week in (1, 2, 3, 3)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(main, commands)) == [0] * 4
    assert remembered() == [50] * 4


def test_a_killed_update_leaves_the_model_and_can_be_repeated(run):
    run("train", WEEKS[0], WEEKLY)
    WEEKS[1].to_csv("next.csv", index=False)
    dying = (
        "import os; from driftlib.cli import main; os.fsync = lambda _: os._exit(9); "
        "main(['update', 'next.csv', '--model', 'm'])"
    )
    assert subprocess.run([sys.executable, "-c", dying]).returncode == 9
    assert remembered() == [50] and list(Path().glob(".*.part"))
    run("update", WEEKS[1])
    assert remembered() == [50, 50] and not list(Path().glob(".*.part"))


def test_what_the_training_file_settled_holds_for_later_ones(run):
    days = [f"{day}/01/2024" for day in range(1, 31)]
    sizes = ["0,5", "2,5"] * 15
    run(
        "train",
        pd.DataFrame({"day": days, "size": sizes, "label": ["S", "L"] * 15}),
        "--time day --every month",
    )
    run("update", 'Label,Size,Day\nl,"2,400",03/02/2024\n')
    assert remembered() == [30, 1] and load("m").classes_.tolist() == ["L", "S"]
    assert table(run("predict", 'size\n"0,400"\n"2,600"\n'))["prediction"].tolist() == ["S", "L"]


def test_a_category_of_digits_stays_one_and_a_new_one_is_used_once_learned(run):
    first = pd.DataFrame({"zip": ["10", "30", "x"] * 20, "label": [0, 1, 0] * 20})
    run("train", first.assign(id=range(60)), "--id id")
    assert table(run("predict", "zip\n30\n10\n"))["prediction"].tolist() == [1, 0]
    run(
        "update",
        pd.DataFrame({"id": range(60, 90), "zip": [20, 10, 30] * 10, "label": [1, 0, 1] * 10}),
    )
    assert table(run("predict", "zip\n10\n20\n"))["prediction"].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ('id,body\n007,refund\n,\n\n=1+1,""\n8 ,"two\nlines"\n', ["007", "", "'=1+1", "8 "]),
        ("id,body\n", []),
        ("", []),
    ],
)
def test_every_row_gets_a_line_and_keeps_its_id(run, text, ids):
    run("train", WEEKS[0], "--text body --label urgent")
    assert run("predict", text, "--keep id --out out.csv")[0] == ""
    assert pd.read_csv("out.csv", dtype=str, keep_default_na=False)["id"].tolist() == ids


def test_texts_alone_may_hold_any_separator_or_nothing(run):
    run("train", WEEKS[0], "--text body --label urgent")
    found = table(run("predict", 'body\nrefund; now\n\n"a, b"\na, b\n""\n', "--keep body"))
    assert found["body"].fillna("").tolist() == ["refund; now", "", "a, b", "a, b", ""]


def test_a_day_without_labels_or_positives_is_no_mistake(run):
    run("train", WEEKS[0], f"{WEEKLY} --positive yes")
    assert "no labels" in run("update", WEEKS[1].assign(urgent=""))[0]
    assert "no rows" in run("update", WEEKS[1][:0])[0]
    assert "Learned 50 rows" in run("update", WEEKS[1].assign(urgent="no"))[0]


def test_a_file_unlike_the_past_brings_warnings_and_an_ordinary_one_none(run):
    sized = TICKETS.assign(size=np.random.default_rng(0).normal(size=len(TICKETS)))
    run("train", sized[:300], f"{WEEKLY} --columns size")
    rows = sized[300:400]
    assert run("predict", rows)[1] == ""
    for changed, words in [
        (rows.assign(body=rows["body"].str[::-1]), "of the words are new"),
        (rows.assign(body=""), "100% of the rows have no words"),
        (rows.assign(channel="fax"), "'channel = fax'"),
        (rows.assign(size=rows["size"] * 100), "'size' outside the range"),
        (rows.assign(size=""), "have no 'size'"),
        (rows[rows["urgent"] == "yes"], "are predicted 'yes'"),
    ]:
        assert words in run("predict", changed)[1]


def test_sparse_files_are_matched_by_index(run):
    run("train", "1 1:40 3:1\n0 2:40 3:1\n" * 20, file="data.svm")
    out, err = run("predict", "0 2:35 9:1\n0 2:50\n", file="next.svm")
    assert table([out])["prediction"].tolist() == [0, 0] and "1 value" in err
    assert table(run("predict", "0 1:35\n", file="next.svm"))["prediction"].tolist() == [1]


def test_without_a_header_a_dropped_label_cannot_shift_the_columns(run):
    run("train", "0,1.5,7\n1,9.5,7\n" * 20, "--label column1 --columns column2")
    assert "cannot be matched" in run("predict", "1.5,7\n9.5,7\n", status=2)[1]
    assert table(run("predict", "0,1.5,7\n0,9.5,7\n"))["prediction"].tolist() == [0, 1]


@pytest.mark.parametrize(("inputs", "flag"), [("body", "--text body"), (["body", "channel"], "")])
def test_a_model_from_python_is_served_too(run, inputs, flag):
    model = DriftSVM().fit(WEEKS[0][inputs], WEEKS[0]["urgent"])
    save(model, "m")
    assert "--label" in run("update", WEEKS[1], flag, status=2)[1]
    run("update", WEEKS[1], f"{flag} --label urgent")
    expected = model.partial_fit(WEEKS[1][inputs], WEEKS[1]["urgent"]).predict(WEEKS[2][inputs])
    assert table(run("predict", WEEKS[2], flag))["prediction"].tolist() == expected.tolist()
    assert remembered() == [50, 50]


@pytest.mark.parametrize(
    ("name", "data", "flags", "message"),
    [
        ("predict", WEEKS[1].drop(columns="channel"), "", "no column 'channel'"),
        ("predict", WEEKS[1][["body"]], "", "no column 'channel'"),
        ("update", WEEKS[1][["body"]], "", "There is no column"),
        ("train", WEEKS[1][["body"]], "--text body --label urgent", "no column 'urgent'"),
        ("predict", WEEKS[1], "--out m", "overwrite"),
        ("predict", WEEKS[1], "--out data.csv", "overwrite"),
        ("predict", WEEKS[1], "--out out.xlsx", "writes CSV"),
        ("predict", WEEKS[1], "--model absent", "no model absent"),
        ("predict", WEEKS[1].assign(prediction=1), "--keep prediction", "its own column"),
        ("update", WEEKS[1].drop(columns="urgent"), "", "no column 'urgent'"),
        ("update", WEEKS[1].assign(urgent="maybe"), "", "two classes"),
        ("update", WEEKS[1].assign(created="2204-01-08"), "", "over a year ahead"),
        ("train", WEEKS[1], f"{WEEKLY} --model data.csv", "not replaced"),
        ("train", WEEKS[1], f"{WEEKLY} --learner ADACC", "--learner must be one of"),
        ("train", WEEKS[1], f"{WEEKLY} --C 1", "SVM strategy"),
        ("train", WEEKS[1], f"{WEEKLY} --learner no_memory --C -1", "C must be"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(run, name, data, flags, message):
    run("train", WEEKS[0], f"{WEEKLY} --learner adaptive_window")
    before = Path("m").read_bytes()
    assert message in run(name, data, flags, status=2)[1]
    assert Path("m").read_bytes() == before and len(pd.read_csv("data.csv")) == 50


@pytest.mark.parametrize(("model", "message"), [(DriftSVM(), "a matrix"), (ADACC(), "no trained")])
def test_a_model_that_cannot_read_a_file_is_refused(run, model, message):
    save(model.fit([[0.0], [1.0]], [0, 1]), "m")
    assert message in run("predict", "x\n1\n", status=2)[1]


def test_evaluate_prints_the_command_that_trains_what_it_scored(run, capsys, monkeypatch):
    TICKETS[:300].to_csv("my tickets.csv", index=False)
    with monkeypatch.context() as patch:
        patch.setattr("driftlib.own_data.line_up.TRAINABLE", ["fixed_window"])  # so that it wins
        main(["evaluate", "my tickets.csv", *INPUTS.split(), "--learner", "fixed_window"])
    command = shlex.split(capsys.readouterr().out.splitlines()[-1])
    assert command[:3] == ["driftlib", "train", "my tickets.csv"] and main(command[1:]) == 0
    model = DriftSVM("fixed_window", C=1, max_batches=30)
    options = {"text": "body", "columns": "channel", "label": "urgent", "encode": False}
    for X, y, _ in read_stream("my tickets.csv", **options):
        model.partial_fit(X, y)
    scores = [it.decision_function(WEEKS[7]) for it in (model, load("model.driftlib"))]
    np.testing.assert_allclose(*scores)


def test_dated_reuters_day_by_day(run):
    path = Path(os.environ.get("DRIFTLIB_DATA", ""), "reuters21578-dated.jsonl.xz")
    if not path.exists():
        pytest.skip(f"needs {path.name} in DRIFTLIB_DATA")
    stories = pd.read_json(path, lines=True)[:3000]
    days = [day for _, day in stories.groupby(stories["date"].astype(str).str[:10])]

    def lines(rows):
        return rows.to_json(orient="records", lines=True, date_format="iso")

    flags = "--text title,body --columns type --label topics --positive acq --time date --every day"
    run("train", lines(pd.concat(days[:8])), flags, file="past.jsonl")
    right = []
    for day in days[8:]:
        found = table(run("predict", lines(day.drop(columns="topics")), file="today.jsonl"))
        right += [*(found["prediction"] == ["acq" in topics for topics in day["topics"]])]
        run("update", lines(day), file="labels.jsonl")
    assert len(right) > 1000 and np.mean(right) > 0.95
    assert sum(remembered()) == 3000


def test_later_files_are_read_with_the_lists_units_and_zone_of_the_first(tmp_path, capsys):
    def command(name, frame, *flags):
        frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
        status = main([name, str(tmp_path / "a.jsonl"), "--model", str(tmp_path / "m"), *flags])
        return status, "".join(capsys.readouterr())

    rows = pd.DataFrame(
        {
            "when": pd.date_range("2024-03-04", periods=48, freq="2h", tz="Asia/Tokyo").astype(str),
            "vector": [[0.5, row % 3] for row in range(48)],
            "weight": "2 kg",
            "views": ["1.5k", "2M"] * 24,
            "label": ["1.1", "other"] * 24,
        }
    )
    flags = ["--time", "when", "--every", "day", "--time-zone", "Asia/Tokyo"]
    assert "36 rows in 3 batches" in command("train", rows[:36], *flags)[1]
    assert "12 rows in 1 batch" in command("update", rows[36:])[1]
    assert "\nother," in command("predict", rows[1:2])[1]  # alone, 2M might be metres
    said = command("update", rows[-1:].assign(label="1.10"), "--new-class", "1.10")[1]
    assert "New beside '1.1', 'other': '1.10'" in said
    for change, message in [({"weight": "2 lb"}, "in 'kg'"), ({"vector": "[1]"}, "others have 2")]:
        status, said = command("predict", rows.assign(**change))
        assert status == 2 and message in said
    status, said = command("train", rows.assign(when="Mar 04 10:00"), "--time", "when")
    assert status == 2 and "no year" in said


def test_max_rows_bounds_the_rows_of_train_and_of_later_updates(run, orders, sizes):
    run("train", orders(400), "--label label --time when --batch-size 50 --max-rows 150")
    assert sum(sizes()) == 150
    run("update", orders(100, "2024-02-01"))
    assert sum(sizes()) == 150
    flags = "--label label --learner full_memory --max-rows 150"
    assert "--max-batches" in run("train", orders(400), flags, status=2)[1]
