import io
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from driftlib import load
from driftlib.cli import main


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Run a command on a frame or a file's text, with the model "m". Return both outputs."""
    monkeypatch.chdir(tmp_path)

    def command(name, data, flags="", status=0, file="data.csv"):
        text = data if isinstance(data, str) else data.to_csv(index=False)
        Path(file).write_text(text, encoding="utf-8")
        found = main([name, file, "--model", "m", *shlex.split(flags)])
        out, err = capsys.readouterr()
        assert found == status, err
        assert not status or (not out and err.count("\n") == 1)
        return out, err

    return command


@pytest.fixture
def orders():
    """Make hourly rows. The label is whether weight exceeds size or, if turned, the opposite."""

    def make(n_rows, start="2024-01-01", turned=False):
        rng = np.random.default_rng(pd.Timestamp(start).toordinal())
        weight, size = rng.uniform(1, 9, (2, n_rows)).round(5)
        when = pd.date_range(start, periods=n_rows, freq="h")
        label = np.where((weight > size) ^ turned, "heavy", "light")
        return pd.DataFrame({"when": when, "weight": weight, "size": size, "label": label})

    return make


@pytest.fixture
def predicted(run):
    def predict(rows, **file):
        out = run("predict", rows, **file)[0]
        return pd.read_csv(io.StringIO(out), dtype={"prediction": str}, keep_default_na=False)

    return predict


@pytest.fixture
def error_on(predicted):
    return lambda rows: np.mean(predicted(rows)["prediction"] != rows["label"].to_numpy(str))


@pytest.fixture
def sizes():
    """How many rows the saved model has in each batch."""
    return lambda: np.bincount(load("m")._store_.batches).tolist()
