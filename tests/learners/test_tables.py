"""DataFrames of texts, numbers, categories and blanks, given to a learner as they are."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from driftlib import DriftClassifier, DriftSVM, TopicDriftSVM, TransductiveDriftSVM, evaluate
from driftlib.streams import read_stream

MAIN = [DriftClassifier(), DriftSVM(C=10)]
ALL = [*MAIN, TopicDriftSVM(C=10, n_clusters=2), TransductiveDriftSVM(C=10)]
main_learners = pytest.mark.parametrize("model", MAIN, ids=lambda model: type(model).__name__)
all_learners = pytest.mark.parametrize("model", ALL, ids=lambda model: type(model).__name__)

RULES = {
    "text": lambda X: X["body"].str.contains("refund", na=False),
    "number": lambda X: X["amount"] > 5000,
    "category": lambda X: X["team"] == "legal",
    "blank number": lambda X: X["age"].isna(),
    "blank category": lambda X: X["team"].isna(),
}


def tickets(seed, size=80, subjects=("refund", "parcel"), teams=("sales", "legal", None)):
    """The columns are independent, so a rule on one can be learned from no other."""
    rng = np.random.default_rng(seed)
    words = zip(rng.choice(subjects, size), rng.choice(["today", "again"], size), strict=True)
    body = pd.Series([f"please check my {subject} {when}" for subject, when in words])
    return pd.DataFrame(
        {
            "body": body.mask(rng.random(size) < 0.1),
            "amount": rng.choice([4000, 6000], size) + rng.normal(0, 200, size),
            "team": rng.choice(np.array(teams, dtype=object), size),
            "age": np.where(rng.random(size) < 0.4, np.nan, rng.normal(40, 10, size)),
        }
    )


def trained(model, rule, frames=None, **settings):
    model = clone(model).set_params(**settings)
    for X in frames or map(tickets, range(3)):
        model.partial_fit(X, rule(X))
    return model


@all_learners
@pytest.mark.parametrize("kind", RULES)
def test_each_kind_of_cell_can_decide(model, kind):
    X = tickets(9)
    assert trained(model, RULES[kind]).score(X, RULES[kind](X)) > 0.95


@all_learners
@pytest.mark.parametrize("others", [{}, {"team": "sales"}])
def test_a_frames_numbers_are_scaled_whatever_its_other_columns(model, others):
    def loans(seed, unit):
        rng = np.random.default_rng(seed)
        numbers = {"income": rng.normal(50, 20, 80) * unit, "rate": rng.normal(0.05, 0.01, 80)}
        return pd.DataFrame(numbers | others)

    def scores(unit):
        frames = [loans(seed, unit) for seed in range(3)]
        return trained(model, lambda X: X["rate"] > 0.05, frames).decision_function(loans(9, unit))

    np.testing.assert_allclose(scores(unit=1024), scores(unit=1), atol=1e-6)
    assert np.mean((scores(unit=1024) > 0) == (loans(9, 1)["rate"] > 0.05)) > 0.9


@pytest.mark.parametrize(("own", "kind"), [(None, "text"), ({"CODE": "category"}, "category")])
def test_evaluate_gives_a_learner_the_kinds_of_the_stream_unless_it_has_its_own(own, kind):
    frame = pd.DataFrame({"code": ["red", "blue"] * 20, "y": [0, 1] * 20})
    stream = read_stream(frame, text="code", label="y", encode=False)
    given = DriftSVM(columns=own)
    [model] = evaluate({"svm": given}, stream, keep_learners=True).learners["svm"]
    assert [*model.columns.values()] == [kind] and given.columns == own


@main_learners
def test_a_text_and_a_number_decide_together(model):
    def both(X):
        return RULES["text"](X) & RULES["number"](X)

    assert trained(model, both).score(tickets(9), both(tickets(9))) > 0.95


@all_learners
def test_scores_ignore_the_order_of_columns_and_rows_and_any_other_column(model):
    model, X = trained(model, RULES["category"]), tickets(9)
    rearranged = X.assign(note="unseen").iloc[::-1, ::-1]
    np.testing.assert_allclose(
        model.decision_function(rearranged)[::-1], model.decision_function(X), atol=1e-5
    )


@main_learners
@pytest.mark.parametrize("names", [["body", "amount", "team", "age"], ["amount", "age"]])
def test_later_batches_may_order_their_columns_otherwise(model, names):
    frames = [tickets(seed)[names].fillna({"age": 40}) for seed in range(4)]
    steady = trained(model, RULES["number"], frames[:3])
    mixed = trained(model, RULES["number"], [frames[0], frames[1].iloc[:, ::-1], frames[2]])
    np.testing.assert_array_equal(
        mixed.decision_function(frames[3]), steady.decision_function(frames[3])
    )


@all_learners
@pytest.mark.parametrize(
    "today",
    [
        ["legal", "sales"],
        [" Legal", "SALES"],
        pd.Categorical(["legal", "sales"], ["legal", "sales"]),
        pd.Categorical(["legal", "sales"], ["hr", "sales", "legal"]),
    ],
    ids=["strings", "respelled", "other codes", "unused category"],
)
def test_categories_match_by_name(model, today):
    X = pd.DataFrame({"team": pd.Categorical(["sales", "legal"] * 20, ["sales", "legal"])})
    model = trained(model, RULES["category"], [X])
    assert model.predict(pd.DataFrame({"team": today})).tolist() == [True, False]


@all_learners
def test_a_missing_column_is_named(model):
    model, X = trained(model, RULES["text"], [tickets(0)]), tickets(9).drop(columns="amount")
    with pytest.raises(ValueError, match="no column 'amount'"):
        model.predict(X)
    with pytest.raises(ValueError, match="no column 'amount'"):
        model.partial_fit(X, RULES["text"](X))


@main_learners
def test_a_column_that_comes_later_is_refused(model):
    model, X = trained(model, RULES["text"], [tickets(0)]), tickets(1).assign(country="fr")
    with pytest.raises(ValueError, match="first batch had no column 'country'"):
        model.partial_fit(X, RULES["text"](X))


@main_learners
def test_a_column_that_begins_blank_becomes_usable(model):
    frames = [tickets(0).assign(team=None), tickets(1), tickets(2)]
    X = tickets(9)
    assert trained(model, RULES["category"], frames).score(X, RULES["category"](X)) > 0.95


@all_learners
def test_new_words_and_categories_do_no_harm(model):
    model, X = trained(model, RULES["number"]), tickets(9)
    wordier = X.assign(body=X["body"] + " zebra")
    # To the long memory, a text with one more word is a little longer.
    slack = 0.02 if isinstance(model, DriftClassifier) else 0
    np.testing.assert_allclose(model.decision_function(wordier), model.decision_function(X), slack)
    assert model.score(X.assign(team="research"), RULES["number"](X)) > 0.95


@all_learners
@pytest.mark.parametrize(
    ("column", "new"),
    [("body", {"subjects": ("zebra", "yak")}), ("team", {"teams": ("zebra", "yak")})],
)
def test_new_words_and_categories_become_usable(model, column, new):
    def rule(X):
        return X[column].str.contains("refund|legal|zebra", na=False)

    model, X = trained(model, rule, [tickets(0)]), tickets(9, **new)
    assert model.score(X, rule(X)) < 0.8
    for seed in (1, 2):
        model.partial_fit(tickets(seed, **new), rule(tickets(seed, **new)))
    assert model.score(X, rule(X)) > 0.95


@all_learners
def test_columns_makes_a_number_a_category(model):
    # No threshold tells every other code from its neighbours.
    X = pd.DataFrame({"zip": np.tile(np.arange(10_000, 10_020), 4)})
    y = X["zip"] % 2
    unseen = pd.DataFrame({"zip": [9_999, 10_020]})
    for columns, n_answers in (({}, 2), ({"zip": "category"}, 1)):  # categories have no order
        ordered = clone(model).set_params(columns=columns).fit(X, X["zip"] >= 10_010)
        assert len(set(ordered.predict(unseen))) == n_answers
    model = clone(model).set_params(columns={"zip": "category"}).fit(X, y)
    assert (
        model.score(X, y) == model.score(X.astype(float), y) == model.score(X.astype(str), y) == 1
    )


@main_learners
def test_columns_makes_a_category_a_text(model):
    X, y = pd.DataFrame({"subject": ["refund late", "parcel late"] * 20}), [1, 0] * 20
    today = pd.DataFrame({"subject": ["refund missing", "parcel missing"]})
    assert len(set(clone(model).fit(X, y).predict(today))) == 1
    model = clone(model).set_params(columns={"subject": "text"}).fit(X, y)
    assert model.predict(today).tolist() == [1, 0]


@main_learners
def test_an_ignored_column_is_as_good_as_dropped(model):
    rule, plain = RULES["text"], [tickets(0), tickets(1)]
    leaking = [X.assign(answer=rule(X), sent=pd.Timestamp("2024-01-01")) for X in plain]
    ignoring = trained(model, rule, leaking, columns={"answer": "ignore", "sent": "ignore"})
    np.testing.assert_array_equal(
        ignoring.decision_function(tickets(9)),
        trained(model, rule, plain).decision_function(tickets(9)),
    )


@main_learners
@pytest.mark.parametrize(
    ("X", "columns", "message"),
    [
        (tickets(0), {"zip": "category"}, "no column 'zip'"),
        (tickets(0), {"team": "categorical"}, "Did you mean 'category'"),
        (tickets(0), {"team": "number"}, "'team' holds numbers, but has '(sales|legal)'"),
        (tickets(0), ["team"], "must be a dict"),
        (tickets(0).assign(sent=pd.Timestamp("2024-01-01")), None, "'sent' holds dates"),
        (tickets(0).assign(x=[*map(str, range(40)), *["None"] * 40]), None, "has 'None' in row 40"),
        (tickets(0).assign(x=[[0.5, 2]] * 80), None, "'x' holds lists of numbers"),
        (np.eye(80), {"zip": "category"}, "DataFrame"),
    ],
)
def test_a_mistake_about_columns_is_explained(model, X, columns, message):
    with pytest.raises(ValueError, match=message):
        clone(model).set_params(columns=columns).fit(X, np.arange(80) % 2)


@pytest.mark.parametrize(
    ("model", "wrap"),
    [
        (DriftClassifier(), np.asarray),
        (DriftClassifier(), pd.DataFrame),
        (DriftSVM(C=10, columns={}), pd.DataFrame),
    ],
    ids=["DriftClassifier-matrix", "DriftClassifier-table", "DriftSVM-table"],
)
def test_one_wild_cell_costs_under_a_point(model, wrap):
    def table(rows):
        return wrap(pd.DataFrame(rows, columns=list("abcd")))

    rng = np.random.default_rng(0)
    X, unseen = rng.standard_normal((1200, 4)), rng.standard_normal((3000, 4))
    y, truth = (rows[:, 0] + rows[:, 1] > 0 for rows in (X, unseen))
    spoilt = X.copy()
    spoilt[650, 0] = 999
    tame, wild = (clone(model).set_params(batch_size=200).fit(table(it), y) for it in (X, spoilt))
    assert wild.score(table(unseen), truth) > tame.score(table(unseen), truth) - 0.01 > 0.96
    assert not getattr(wild, "changes_", [])


@pytest.mark.parametrize(
    ("kind", "feature"),
    [
        ("text", "refund"),
        ("number", "amount"),
        ("category", "team = legal"),
        ("blank number", "age is missing"),
    ],
)
def test_explain_names_the_column_or_category_that_changed_sides(kind, feature):
    model = DriftClassifier()
    for batch in range(6):
        X = tickets(batch)
        model.partial_fit(X, RULES[kind](X) == (batch >= 3))
    top = model.explain().sort_values("shift").iloc[-1]
    assert (top["batch"], top["feature"], top["label"]) == (3, feature, True)
