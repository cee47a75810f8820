"""``evaluate --metric`` and ``predict --threshold`` on a file in which fraud is rare."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from driftlib import DriftClassifier
from driftlib.cli import main
from driftlib.own_data.ranking import jackknife_margin
from driftlib.own_data.study import study
from driftlib.streams import read_stream

_RNG = np.random.default_rng(0)
AMOUNT = _RNG.normal(size=1200).round(3)
RISK = AMOUNT + _RNG.normal(0, 0.7, 1200)
PAYMENTS = pd.DataFrame({"amount": AMOUNT, "status": np.where(RISK > 1.9, "fraud", "legit")})
THREE = PAYMENTS.assign(status=PAYMENTS["status"].mask(RISK < 0, "gift"))
QUICK = "--batch-size 200 --learner online_logistic"


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def command(name, flags="", data=PAYMENTS, status=0):
        data.to_csv("data.csv", index=False)
        model = [] if name == "evaluate" else ["--model", "m"]
        found = main([name, "data.csv", *model, *flags.split()])
        out, err = capsys.readouterr()
        assert found == status, err
        assert not status or (not out and err.count("\n") == 1)
        return out, err

    return command


def csv(outputs):
    return pd.read_csv(io.StringIO(outputs[0]))


def by_hand(data):
    """Return the truth, and DriftClassifier's predictions and probabilities of fraud."""
    model, predicted, scores = DriftClassifier(), [], []
    stream = read_stream(data, batch_size=200, encode=False)
    for past, batch in zip(stream, stream[1:], strict=False):
        predicted += [*model.partial_fit(past.X, past.y).predict(batch.X)]
        scores += [*model.predict_proba(batch.X)[:, 0]]
    return data["status"][200:].to_numpy(), np.array(predicted), np.array(scores)


@pytest.mark.parametrize("data", [PAYMENTS, THREE])
def test_the_csv_has_scikit_learns_metrics_for_the_right_classes(run, data):
    found = csv(run("evaluate", f"{QUICK} --format csv", data)).set_index("learner")
    y, predicted, scores = by_hand(data)
    expected = {
        "recall": metrics.recall_score(y == "legit", predicted == "legit"),
        "rare_recall": metrics.recall_score(y == "fraud", predicted == "fraud"),
        "rare_precision": metrics.precision_score(y == "fraud", predicted == "fraud"),
        "f1": metrics.f1_score(y == "fraud", predicted == "fraud"),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted),
        "average_precision": metrics.average_precision_score(y == "fraud", scores),
        "class": "legit",
        "rare_class": "fraud",
    }
    assert found.loc["DriftClassifier", [*expected]].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["f1", "balanced_accuracy", "average_precision"])
def test_a_metric_orders_the_rows_and_leaves_the_other_columns(run, metric):
    plain, ranked = (
        csv(run("evaluate", f"{QUICK} --format csv --metric {it}")) for it in ("error", metric)
    )
    old = ["learner", "error", "spread", "behind", "margin", "recall", "precision"]
    assert [*ranked] == [*plain] and [*plain][:7] == old
    assert sorted(ranked[old].fillna(0).values.tolist()) == sorted(
        plain[old].fillna(0).values.tolist()
    )
    assert ranked[metric].is_monotonic_decreasing
    assert ranked["metric_behind"].tolist() == pytest.approx(ranked[metric][0] - ranked[metric])


def test_the_table_names_its_classes(run):
    out, _ = run("evaluate", QUICK)
    assert "of 'legit' of 'legit' of 'fraud' of 'fraud'" in out and "(--metric)" in out
    out, _ = run("evaluate", f"{QUICK} --positive fraud --metric f1")
    assert out.count("of 'True'") == 3 and "of 'False'" not in out and "(--metric)" not in out
    out, _ = run("evaluate", f"{QUICK} --positive legit --metric f1")
    assert (out.count("of 'True'"), out.count("of 'False'")) == (3, 2)


def test_one_scored_class_cannot_be_ranked_and_one_stretch_with_it_has_no_margin(run):
    early = PAYMENTS.assign(status=PAYMENTS["status"].mask(PAYMENTS.index >= 200, "legit"))
    assert "all of one class" in run("evaluate", f"{QUICK} --metric f1", early, status=2)[1]
    brief = PAYMENTS.assign(status=PAYMENTS["status"].mask(PAYMENTS.index >= 400, "legit"))
    out, _ = run("evaluate", f"{QUICK} --metric average_precision", brief)
    assert "cannot show whether that is chance" in " ".join(out.split())


def test_the_margin_is_the_jackknifes():
    values = np.array([3, -1, 4, 0, 2, 5])
    interval = stats.ttest_1samp(values, 0).confidence_interval()
    without_each = (values.sum() - values) / 5
    assert jackknife_margin(without_each) == pytest.approx((interval.high - interval.low) / 2)

    stream = read_stream(PAYMENTS, batch_size=200, encode=False)
    scores = study(stream, ["DriftClassifier"], metric="f1").scores.set_index("learner")
    assert scores.index[0] == "trained_once"
    model, y = DriftClassifier().fit(*stream[0][:2]), PAYMENTS["status"].to_numpy()[200:]
    predicted = np.concatenate([model.predict(batch.X) for batch in stream[1:]])
    kept = [np.arange(1000) // 200 != batch for batch in range(5)]
    leads = [metrics.f1_score(y[rows], predicted[rows], pos_label="fraud") for rows in kept]
    expected = jackknife_margin(np.array(leads))  # majority's F1 is always 0
    assert scores.loc["majority", "metric_margin"] == pytest.approx(expected)


@pytest.mark.parametrize("drifts", [False, True])
def test_the_verdict_says_when_a_stream_drifts_all_the_time(monkeypatch, drifts):
    always = property(lambda _: drifts, lambda *_: None)
    monkeypatch.setattr(DriftClassifier, "drifts_constantly_", always, raising=False)
    found = study(read_stream(PAYMENTS[:400], batch_size=200), ["DriftClassifier"])
    assert ("drifts all the time" in found.verdict) == drifts


@pytest.mark.parametrize("data", [PAYMENTS, THREE])
def test_a_threshold_is_for_the_rare_class_unless_another_is_named(run, data):
    run("train", "--batch-size 200", data)
    plain, outputs = csv(run("predict")), run("predict", "--threshold 0.05")
    low = csv(outputs)
    others = plain.iloc[:, 2:].idxmax(axis=1).str.removeprefix("probability_")
    expected = others.mask(plain["probability_fraud"] >= 0.05, "fraud")
    assert low["prediction"].tolist() == expected.tolist()
    assert (expected == "fraud").sum() > 2 * (plain["prediction"] == "fraud").sum()
    assert low.iloc[:, 1:].equals(plain.iloc[:, 1:])
    assert "'fraud' is predicted" in outputs[1] and "Warning" not in outputs[1]
    named = csv(run("predict", "--threshold LEGIT=0.9"))
    assert (named["prediction"] == "legit").equals(plain["probability_legit"] >= 0.9)


def test_a_bare_threshold_is_for_true_even_if_that_is_common(run):
    run("train", "--batch-size 200 --positive legit")
    found = csv(run("predict", "--threshold 0.9"))
    assert found["prediction"].equals(found["probability_True"] >= 0.9)


def test_a_bad_threshold_gets_one_line(run):
    run("train", "--batch-size 200", PAYMENTS.assign(status=np.where(RISK > 0, "up", "down")))
    for flag, message in [
        *((text, "from 0 to 1") for text in ("20", "-0.1", "nan", "20%", "up=")),
        ("left=0.2", "'down', 'up'"),
        ("0.2", "CLASS=0.2"),
    ]:
        assert message in run("predict", f"--threshold={flag}", status=2)[1]
    run("train", "--batch-size 200 --learner no_memory")
    assert "needs probabilities" in run("predict", "--threshold 0.2", status=2)[1]
