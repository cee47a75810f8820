"""Models that ``driftlib train`` saved in a release go on reading, placing and knowing rows.

The models and answers in trained2/ were made by this script under commit 62884ca, with format 2.
They are never made again.
"""

import io
import json
import random
import re
import shutil
from contextlib import redirect_stderr, redirect_stdout
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest

from driftlib import load
from driftlib.cli import main

SAMPLES = Path(__file__).parent / "trained2"
WORDS = [["parcel", "late", "lost", "courier"], ["refund", "card", "charged", "twice"]]


def dated(row, codes="%d/%m/%Y %H:%M"):
    """From 20 January to 12 March, so that only the first rows tell the day from the month."""
    draw = random.Random(row).random
    topic, weight = int(2 * draw()), round(20 * draw(), 1)
    cells = [
        (datetime(2024, 1, 20) + timedelta(hours=4 * row)).strftime(codes),
        " ".join(WORDS[topic][int(4 * draw())] for _ in range(5)),
        f"{weight} kg".replace(".", ","),
        f"{1 + int(9 * draw())},5k" if draw() < 0.3 else str(int(900 * draw())),
        ["web", "Mail", "mail", ""][int(4 * draw())],
        "yes" if weight + 8 * (topic == (row < 120)) > 14 else "no",
    ]
    return ";".join(cells)


def bare(row):
    draw = random.Random(row).random
    a, b = round(draw(), 3), round(1000 * draw(), 1)
    return f"{a},{b},{int(3 * draw())},{int(a > b / 1000)}"


def svmlight(row):
    draw = random.Random(row).random
    cells = {column: 1 + int(5 * column * draw()) for column in range(1, 13) if draw() < 0.5}
    label = 1 if cells.get(4, 0) > cells.get(3, 0) else -1
    return " ".join([str(label), *(f"{column}:{value}" for column, value in cells.items())])


HEADER = ["when;body;weight;value;channel;urgent"]
CASES = {  # the header, a row, and the flags of train
    "weekly.csv": (HEADER, dated, "--label urgent --time when --every week"),
    "dotted.csv": (
        HEADER,
        lambda row: dated(row, "%d.%m.%y %H:%M"),
        "--label urgent --time when --batch-size 40 --learner adaptive_window",
    ),
    "no-header.csv": ([], bare, "--batch-size 40"),
    "sparse.svm": ([], svmlight, "--batch-size 40"),
}


def run(command, name, rows, model, flags=""):
    header, line, _ = CASES[name]
    file, out = model.with_name(name), io.StringIO()
    file.write_text("\n".join([*header, *map(line, rows)]) + "\n", encoding="utf-8")
    with redirect_stdout(out), redirect_stderr(io.StringIO()):
        assert main([command, str(file), "--model", str(model), *flags.split()]) == 0
    return out.getvalue()


def answers(name, model):
    """Predict, update with an export that overlaps the training file, and predict again."""

    def predicted():
        table = pd.read_csv(io.StringIO(run("predict", name, range(290, 310), model)))
        return {"labels": table.pop("prediction").tolist(), "chances": table.to_numpy().tolist()}

    found = {"before": predicted()}
    if CASES[name][0]:
        updates = [range(200, 250), range(250, 290), range(100, 290)]
    else:  # without times, only a whole file is known again
        updates = [range(250), range(250, 290), range(250, 290)]
    for rows in updates:
        run("update", name, rows, model)
    sizes = np.bincount(load(model)._store_.batches).tolist()
    return found | {"batch sizes": sizes, "after": predicted()}


@pytest.mark.parametrize("name", CASES)
def test_a_trained_model_gives_the_answers_that_it_gave(tmp_path, name):
    model = Path(shutil.copy(SAMPLES / f"{name}.driftlib", tmp_path))
    found, stored = answers(name, model), json.loads((SAMPLES / "answers.json").read_text())[name]
    assert found["batch sizes"] == stored["batch sizes"] and sum(stored["batch sizes"]) == 290
    assert found["before"]["labels"] == stored["before"]["labels"]
    np.testing.assert_allclose(found["before"]["chances"], stored["before"]["chances"], atol=1e-4)
    # DriftClassifier goes on learning with today's method, so its later answers shift a little.
    gaps = np.abs(np.subtract(found["after"]["chances"], stored["after"]["chances"]))
    n_other = np.not_equal(found["after"]["labels"], stored["after"]["labels"]).sum()
    assert n_other <= (1 if gaps.size else 0) and gaps.sum() <= 0.03 * gaps.size


@pytest.mark.parametrize("name", CASES)
def test_a_trained_model_skips_any_part_of_its_file_and_takes_corrections(tmp_path, name):
    model = Path(shutil.copy(SAMPLES / f"{name}.driftlib", tmp_path))
    assert "unchanged" in run("update", name, range(30, 170), model)
    run("update", name, range(180, 240), model)
    labels = load(model)._store_.labels
    assert len(labels) == 240

    header, line, _ = CASES[name]
    text, other = line(50), {"yes": "no", "no": "yes", "0": "1", "1": "0"}
    if name == "sparse.svm":
        text = text[1:] if text.startswith("-") else f"-{text}"
    else:
        text = re.sub(r"\w+$", lambda label: other[label[0]], text)
    (file := tmp_path / name).write_text("\n".join([*header, text]))
    assert main(["update", str(file), "--model", str(model)]) == 0
    assert np.flatnonzero(load(model)._store_.labels != labels).tolist() == [50]


if __name__ == "__main__":
    SAMPLES.mkdir()
    lines = []
    for name, (_, _, flags) in CASES.items():
        with TemporaryDirectory() as folder:
            run("train", name, range(220), model := Path(folder, f"{name}.driftlib"), flags)
            shutil.copy(model, SAMPLES)
            lines.append(f'"{name}": {json.dumps(answers(name, model))}')
    (SAMPLES / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
