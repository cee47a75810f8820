"""Every learner copes with numbers of any scale, and with a wild one."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.svm import SVC

import driftlib
from driftlib import ADACC, DriftSVM, LtcVectorizer, WeightedSVM, load, save
from driftlib.streams import hyperplane, scenario

pytestmark = pytest.mark.filterwarnings("error")
ADACCS = [ADACC(preset, random_state=0) for preset in ("paper", "strong")]
LEARNERS = [
    WeightedSVM(),
    driftlib.TransductiveSVM(),
    DriftSVM(),
    driftlib.TransductiveDriftSVM(),
    driftlib.TopicDriftSVM(),
    driftlib.DriftAdapter(SVC()),
    driftlib.DriftClassifier(),
    *ADACCS,
]
UNITS = {  # the scale and centre of each column; the first two decide
    "rates beside incomes": ([1e-3, 1e-3, 2e4], [3e-3, 0, 5e4]),
    "huge": (1e12, 0),
    "tiny": (1e-12, 0),
    "far from 0": ([1, 0.3, 1], [1.7e9, 1.5, 0]),
    "a constant": ([1, 1, 0], [0, 0, 2024]),
    "just within the usual": ([0.15, 0.15, 80], 0),
}


def each(models):
    return pytest.mark.parametrize("model", models, ids=str)


def rows(size, seed, units=(1, 0)):
    X = np.random.default_rng(seed).normal(size=(size, 3))
    return X * units[0] + units[1], X[:, 0] + X[:, 1] > 0


@each(LEARNERS)
@pytest.mark.parametrize("name", UNITS)
def test_units_do_not_matter(model, name):
    plain = clone(model).fit(*rows(400, 0)).score(*rows(1000, 1))
    assert (
        clone(model).fit(*rows(400, 0, UNITS[name])).score(*rows(1000, 1, UNITS[name]))
        > plain - 0.04
    )


@each([WeightedSVM(), DriftSVM(), ADACCS[1]])
@pytest.mark.parametrize("form", [pd.DataFrame, sparse.csr_matrix])
def test_nor_does_the_form_and_the_scales_are_saved(model, form, tmp_path):
    (X, y), (later, truth) = (rows(330, seed, UNITS["rates beside incomes"]) for seed in (0, 1))
    save(model := clone(model).fit(form(X), y), tmp_path / "m")
    assert model.score(form(later), truth) > 0.95
    loaded = load(tmp_path / "m")
    for each_one in (model, loaded):
        getattr(each_one, "partial_fit", each_one.score)(form(later), truth)
    np.testing.assert_array_equal(
        loaded.decision_function(form(X)), model.decision_function(form(X))
    )


@each(LEARNERS)
@pytest.mark.parametrize("wild", [999, 1e15])
@pytest.mark.parametrize("row", [3, 300])
def test_a_wild_cell_does_little_harm(model, wild, row):
    X, y = rows(400, 0)
    clean = clone(model).fit(X, y).score(*rows(1000, 1))
    X[row, 0] = -wild if y[row] else wild
    assert clone(model).fit(X, y).score(*rows(1000, 1)) > clean - 0.04


@each([WeightedSVM(), DriftSVM(), ADACCS[1]])
def test_a_large_column_beside_words_does_not_drown_them(model):
    X, y, _ = map(np.concatenate, zip(*scenario("A", 0)[:5], strict=True))
    lengths = [[len(text) * 1e3] for text in X]
    X = sparse.hstack([LtcVectorizer().fit_transform(X), lengths], "csr")
    assert clone(model).fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.9


def test_weights_are_reported_in_the_columns_own_units():
    X, y = rows(400, 0, ([1e-3, 1e3, 1], [1, 5e4, 0]))
    svm = WeightedSVM().fit(X, y)
    standard = (X - X.mean(axis=0)) / X.std(axis=0)
    expected = SVC(kernel="linear", tol=1e-6).fit(standard, y).decision_function(standard)
    np.testing.assert_allclose(X @ svm.coef_[0] + svm.intercept_, expected, atol=0.01)
    snapshot = clone(ADACCS[1]).fit(X, y).snapshots_[-1]
    assert np.mean((X @ snapshot[:-1] + snapshot[-1] > 0) == y) > 0.95


@each(ADACCS)
def test_adacc_follows_a_change_of_units_however_the_rows_are_split(model):
    X, y = rows(1500, 0, UNITS["rates beside incomes"])
    X[500:, 0] *= 1000
    whole, model = clone(model).prequential(X, y), clone(model)
    assert np.mean(whole[900:] == y[900:]) > 0.93
    parts = np.split(np.arange(1500), [1, 7, 10, 39, 41, 199, 200, 650])
    in_parts = [model.prequential(X[part], y[part], [False, True]) for part in parts]
    np.testing.assert_array_equal(np.concatenate(in_parts), whole)


@each(ADACCS)
def test_no_later_row_reaches_adaccs_scales(model):
    X, y = rows(300, 0, UNITS["huge"])
    first = clone(model).prequential(X, y)
    for cut in (5, 30, 150):
        other = clone(model).prequential(np.r_[X[:cut], 1e-9 * X[cut:]], y)
        np.testing.assert_array_equal(other[:cut], first[:cut])


def test_the_papers_rows_stay_as_they_are():
    for seed in range(20):
        stream = hyperplane("rotating", seed)
        for X in (stream.X, (stream.X + 1) / 2):  # the paper does not say which
            np.testing.assert_array_equal(ADACC().fit(X, stream.y)._scaling.transform(X), X)
    X, y, _ = scenario("A", 0)[0]
    X = LtcVectorizer().fit_transform(X)
    assert (DriftSVM().fit(X, y)._store_.rows.vectors() != X).nnz == 0


def test_so_do_many_small_columns():
    X = np.random.default_rng(0).normal(size=(100, 200)) / np.sqrt(200)
    models = WeightedSVM(), SVC(kernel="linear", tol=1e-6)
    np.testing.assert_allclose(*(it.fit(X, X[:, 0] > 0).coef_ for it in models), atol=1e-3)
