"""The chapters' own functions, taken from the notebooks without running their experiments."""

import ast

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator

from driftlib import ADACC
from driftlib.experiments.table1 import published_table1
from driftlib.publishing import notebook
from driftlib.streams import Stream, hyperplane
from driftlib.streams.hyperplanes import labels_of


def definitions(chapter, *constants):
    """Return a chapter's imports, functions and classes, and the named constants."""
    names = {}
    for cell in notebook.code_cells(notebook.read(notebook.chapters()[chapter]))[1:]:
        for node in ast.parse(cell.source).body:
            wanted = isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in constants
            defines = isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef)
            if (wanted or defines) and "import page" not in ast.unparse(node):  # it sets a style
                exec(ast.unparse(node), names)
    return names


@pytest.fixture(scope="module")
def claims():
    return definitions("claims", "FIXED", "WEIGHTING", "SELECTING", "units", "markings")


def test_the_papers_own_table_meets_its_claims_and_the_contrary_does_not(claims):
    table = published_table1().pivot_table("error", "scenario", "strategy")

    def judged(scale):
        return claims["rankings"](
            lambda names="ABC": pd.DataFrame([scale * table.loc[list(names)].mean()] * 8)
        )

    theirs, contrary = judged(100), judged(-300)
    assert theirs["local"].values[0] == pytest.approx((29.98 - 30.05) / 3)
    assert [key for key, claim in theirs.items() if claim.verdict != "holds"] == ["local"]
    assert {claim.verdict for claim in contrary.values()} == {"does not hold"}


def test_the_unit_cube_has_the_same_problem(claims):
    [plane], _ = claims["set_up"]((2, "0 to 1", "perceptron", "ours"), [0])
    assert 0 <= plane.X.min() < 0.01 and 0.99 < plane.X.max() <= 1
    np.testing.assert_array_equal(labels_of(plane.X, plane.concepts[plane.row_concepts]), plane.y)


def test_adaccs_gain_is_the_one_that_a_user_would_measure(claims):
    stream = hyperplane(seed=5)
    full, pool = (
        np.mean(ADACC(max_snapshots=n, random_state=0).prequential(stream.X, stream.y) == stream.y)
        for n in (100, 0)
    )
    [gain] = claims["adacc_claims"]([stream], ADACC())["gain"].values
    assert full != pool and gain == pytest.approx(100 * (full - pool))


def test_perfect_snapshots_find_every_concept_and_none_find_none(claims):
    stream = hyperplane("rotating")
    found = [claims["found"](stream.concepts[:count], stream) for count in (7, 1, 0)]
    assert found == pytest.approx([100, 100 / 7, 0])


def test_without_a_memory_no_claim_for_it_holds(claims):
    streams = [hyperplane("rotating", seed) for seed in range(8)]
    judged = claims["adacc_claims"](streams, ADACC(max_snapshots=0))
    assert {key for key in judged if judged[key].verdict == "holds"} <= {"harmless", "pool"}


class Cut(BaseEstimator):
    """Says yes above the logarithm of its setting."""

    def __init__(self, setting):
        self.setting = setting

    def partial_fit(self, X, y):
        return self

    def predict(self, X):
        return X[:, 0] > np.log10(self.setting)


@pytest.mark.parametrize("best", [0.003, 1, 30000])
def test_the_search_reaches_a_best_setting_far_from_its_start(best):
    pytest.importorskip("river")
    logs = np.linspace(-6, 6, 241)
    stream = Stream([(logs[:, None], np.log10(best) < logs)] * 2)
    assert definitions("transfer", "LADDER")["climb"](Cut, 1, stream) == (0, best)
