"""``update`` says how the model did on the new rows, and warns only of a clear rise."""

import re

import numpy as np
import pandas as pd
import pytest

from driftlib.own_data.monitor import Monitor


def test_the_error_is_that_of_predict_before_the_update(run, orders, error_on):
    run("train", orders(400), "--time when")
    rows = orders(200, "2024-02-01")
    rows.loc[:3, "label"] = orders(200, "2024-02-01", turned=True)["label"]
    expected = error_on(rows)
    out, err = run("update", pd.concat([orders(400), rows]))
    assert f"erred on {expected:.1%} of 200 new rows; its usual error is" in out
    assert expected > 0 and "Warning" not in err


@pytest.mark.parametrize("learner", ["DriftClassifier", "adaptive_window"])
def test_mislabelled_rows_bring_a_warning(run, orders, learner):
    run("train", orders(400), f"--time when --learner {learner}")
    rows = orders(200, "2024-02-01")
    rows.loc[::3, "label"] = orders(200, "2024-02-01", turned=True)["label"]
    assert re.search(r"Warning: the error rose from \d\.\d% to 3\d", run("update", rows)[1])


def test_a_change_is_reported_once_with_its_date_and_words(run, orders):
    def tickets(start, n_rows, urgent):
        rng = np.random.default_rng(n_rows)
        topics = rng.choice(["refund", "outage", "invoice"], n_rows)
        body = [" ".join([it, *rng.choice(["team", "order", "week", "shop"], 5)]) for it in topics]
        return orders(n_rows, start)[["when"]].assign(body=body, label=topics == urgent)

    run("train", tickets("2024-01-01", 336, "refund"), "--time when --every day")
    err = run("update", tickets("2024-01-15", 72, "outage"))[1]
    assert "Warning: the concept changed at 2024-01-15. More a sign of 'True': 'outage'." in err
    assert "Less a sign of 'True': 'refund'." in err
    assert "Warning" not in run("update", tickets("2024-01-18", 48, "outage"))[1]


@pytest.mark.parametrize(("error", "n_rows"), [(0.01, 20), (0.05, 200), (0.3, 50), (0.5, 2000)])
def test_a_steady_error_seldom_seems_to_rise(error, n_rows):
    rng, monitor, alarms = np.random.default_rng(0), Monitor(), []
    for is_wrong in rng.random((1000, n_rows)) < error:
        alarms += monitor.alarms(is_wrong)
        monitor.note(is_wrong)
    assert len(alarms) < 5
    assert monitor.alarms(np.arange(n_rows) < (error + 0.35) * n_rows)
