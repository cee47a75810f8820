import matplotlib.pyplot as plt
import pandas as pd
import pytest

from driftlib.evaluation import Result


@pytest.fixture
def result():
    errors = {"a": [2, 3, 50, 2, 3, 2, 3, 2], "b": [2, 3, 50, 4, 3, 2, 3, 2]}
    rows = [
        {"stream": "s", "learner": name, "run": 0, "batch": t, "size": 100, "errors": wrong}
        for name in errors
        for t, wrong in enumerate(errors[name], 1)
    ]
    yield Result(pd.DataFrame(rows), [], {"s": (3,)})
    plt.close("all")


def test_a_close_up_has_the_same_lines_without_the_peak(result):
    whole, near = result.plot(close_up=True).axes
    assert whole.get_ylim()[1] >= 0.5 and 0.04 <= near.get_ylim()[1] < 0.1
    assert near.lines[1].get_ydata().tolist() == whole.lines[1].get_ydata().tolist()
    assert near.lines[0].get_marker() != near.lines[1].get_marker()


def test_bands_can_be_left_out(result):
    assert [len(result.plot(bands=on).axes[0].collections) for on in (True, False)] == [2, 0]


def test_a_close_up_does_not_fit_one_ax(result):
    with pytest.raises(ValueError, match="close_up"):
        result.plot(ax=plt.gca(), close_up=True)
