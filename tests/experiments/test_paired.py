import pandas as pd
import pytest

from driftlib.evaluation import Result
from driftlib.experiments.paired import errors_by_run, gains, seeds, vectors
from driftlib.streams import Stream

COUNTS = [
    ("old", "A", 0, 1, 10, 4),
    ("old", "A", 0, 2, 30, 0),
    ("old", "B", 0, 1, 10, 1),
    ("new", "A", 0, 1, 10, 1),
    ("new", "A", 0, 2, 30, 1),
    ("new", "B", 0, 1, 10, 0),
]
COLUMNS = ["learner", "stream", "run", "batch", "size", "errors"]
RESULT = Result(pd.DataFrame(COUNTS, columns=COLUMNS), [], {})


@pytest.mark.parametrize(
    ("where", "errors"), [((), [10, 4]), (("A",), [10, 5]), ((None, [1]), [25, 5])]
)
def test_errors_by_hand(where, errors):
    assert errors_by_run(RESULT, *where).loc[0].to_dict() == {"old": errors[0], "new": errors[1]}


def test_a_gain_is_a_fall_in_error():
    assert gains(errors_by_run(RESULT), over="old").loc["new", "gain, points"].mean == 6


def test_vectors_know_the_training_words_only():
    stream = Stream([(["oil oil oil", "gas gas gas"], [0, 1]), (["tin tin tin gas"], [1])])
    _, _, unseen, truth = vectors(stream[:1], stream[1:])
    assert unseen.toarray().tolist() == [[1, 0]] and truth.tolist() == [1]


def test_no_trials_is_refused_by_name():
    with pytest.raises(ValueError, match="^trials must be"):
        seeds(0, 5)
