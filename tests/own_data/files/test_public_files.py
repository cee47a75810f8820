"""Files from other projects, where DRIFTLIB_DATA has them."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import arff
from sklearn.datasets import load_svmlight_file

from driftlib.own_data.files.formats import read_table
from driftlib.own_data.files.options import Dialect
from driftlib.streams import read_stream


def public(name):
    path = Path(os.environ.get("DRIFTLIB_DATA", "")) / name
    if not path.is_file():
        pytest.skip(f"{name} is not in the folder that DRIFTLIB_DATA names")
    return path


@pytest.mark.parametrize(
    ("name", "rows", "options"),
    [
        ("liac_issue69.arff", 4, {}),
        ("moa_small_classification.arff", 3, {}),
        ("scipy_quoted_nominal_spaces.arff", 6, {}),
        ("scipy_test7.arff", 6, {"time": "attr_date"}),
        ("sklearn_openml292_sparse.arff", 85, {}),
        ("sklearn_svmlight_classification.txt", 6, {}),
        ("sklearn_svmlight_multilabel.txt", 4, {"positive": 1}),
        ("weka_FilterTest.arff", 21, {}),
        ("weka_airline.arff", 144, {"time": "Date", "columns": "Date"}),
        ("weka_labor.arff", 57, {}),
    ],
)
def test_every_row_arrives(name, rows, options):
    stream = read_stream(public(f"formats/{name}"), **options)
    assert sum(len(batch.y) for batch in stream) == rows


@pytest.mark.parametrize(
    "name", ["moa_small_classification", "scipy_quoted_nominal_spaces", "scipy_test7", "weka_labor"]
)
def test_arff_cells_agree_with_scipy(name):
    path = public(f"formats/{name}.arff")
    theirs, ours = arff.loadarff(path)[0], read_table(path, (), Dialect()).columns
    assert list(ours) == list(theirs.dtype.names)
    for column, cells in ours.items():
        if theirs[column].dtype.kind == "S":
            assert cells.fillna("?").tolist() == theirs[column].astype(str).tolist()
        else:
            np.testing.assert_array_equal(
                cells.to_numpy().astype(theirs[column].dtype), theirs[column]
            )


def test_arff_sparse_rows_and_escapes():
    columns = read_table(public("formats/weka_FilterTest.arff"), (), Dialect()).columns
    last = [cells.iloc[-1] for cells in columns.values()]
    assert last[:6] == ["humpty", "b", "0", "lazy", "a", "3.4"] and pd.isna(last[6])
    columns = read_table(public("formats/liac_issue69.arff"), (), Dialect()).columns
    assert [cells[0] for cells in columns.values()] == ['"mean"', '\\"mean\\"', '"mean"', "0.0"]


def test_svmlight_agrees_with_scikit_learn():
    path = public("formats/sklearn_svmlight_classification.txt")
    (X, y), batch = load_svmlight_file(str(path)), read_stream(path, scale=False)[0]
    assert (batch.X != X).nnz == 0 and batch.y.tolist() == y.tolist()
    tagged = read_stream(public("formats/sklearn_svmlight_multilabel.txt"), positive=1)
    assert tagged[0].y.tolist() == [True, False, False, True]


def test_weather_agrees_with_pandas():
    frame = pd.read_csv(public("weather.csv"))
    stream = read_stream(public("weather.csv"), scale=False)
    ours = np.vstack([np.column_stack([batch.X, batch.y]) for batch in stream])
    np.testing.assert_allclose(ours, frame.to_numpy())
