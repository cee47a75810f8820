"""The lowest versions that pyproject.toml allows do work. ``make oldest`` installs them."""

import io
import subprocess
import sys
import tomllib
from importlib.metadata import version

import pandas as pd
import pytest
from packaging.version import Version
from threadpoolctl import threadpool_info, threadpool_limits

from driftlib._utils.resources import DATA, ROOT

EXAMPLE = DATA / "example_tickets_synthetic.csv"
pytestmark = pytest.mark.oldest


def driftlib(*words):
    command = [sys.executable, "-m", "driftlib", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
    assert "learner warned" not in done.stderr
    return done.stdout


def test_each_package_is_at_its_bound():
    for line in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]:
        name, bound = line.split(">=")
        assert Version(version(name)) == Version(bound)


@pytest.mark.parametrize("solver", ["auto", "cvxopt"])
def test_table1(solver):
    flags = ["--strategies", "no_memory,fixed_window", "--solver", solver, "--format", "csv"]
    table = pd.read_csv(io.StringIO(driftlib("table1", "--trials", 1, *flags)))
    assert len(table) == 6 and table["error"].between(0.01, 0.2).all()


def test_evaluate_train_and_predict(tmp_path):
    flags = [EXAMPLE, "--text", "body", "--label", "urgent", "--time", "created", "--every", "week"]
    output = driftlib("evaluate", *flags, "--format", "csv", "--report", tmp_path / "a.html")
    assert pd.read_csv(io.StringIO(output), index_col="learner").error["DriftClassifier"] < 0.1
    assert "return to batch 0" in (tmp_path / "a.html").read_text(encoding="utf-8")
    driftlib("train", *flags, "--model", tmp_path / "m")
    assert driftlib("predict", EXAMPLE, "--model", tmp_path / "m").count("\n") == 1201


def test_the_limit_on_threads_reaches_numpy():
    with threadpool_limits(1):
        pools = [pool for pool in threadpool_info() if "numpy" in pool["filepath"]]
    assert [pool["num_threads"] for pool in pools] == [1]
