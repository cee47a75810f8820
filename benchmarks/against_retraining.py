"""DriftClassifier against the scikit-learn scripts that it would replace, on real dated rows.

    python benchmarks/against_retraining.py PATH [PATH ...]

A path is a git clone, or a CSV file with the columns ``time`` and ``label``, oldest first. Of a
clone, the task is to tell the prefix that an author gave a commit's subject, such as "docs:" or
"BUG:", from the rest of it. Each learner predicts 500 rows, and then gets their labels. The scripts
are trained anew on all history at each step.
"""

import argparse
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from driftlib import DriftClassifier
from driftlib._rows.schema import kinds_of, named
from driftlib.evaluation.retrained import Retrained

STEP, MOST_ROWS, N_PREFIXES = 500, 20_000, 12
HALF_LIFE = 2000  # rows, for the script that fades old ones

Fit = Callable[[pd.DataFrame, np.ndarray], Any]  # from all history to a model


def git_log(clone: Path) -> pd.DataFrame:
    command = ["git", "-C", str(clone), "log", "--no-merges", "--reverse", "--format=%s"]
    subjects = pd.Series(subprocess.check_output(command).decode(errors="replace").splitlines())
    rows = subjects.str.extract(r"^\[?(?P<label>[\w/.-]+)(?:\(.*?\))?[:\]] +(?P<text>.+)").dropna()
    rows["label"] = rows["label"].str.lower()
    return rows[rows["label"].isin(rows["label"].value_counts().index[:N_PREFIXES])][-MOST_ROWS:]


def text_svm(X: pd.DataFrame, y: np.ndarray, refined: bool) -> Any:
    words = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2 if refined else 1))
    model = make_pipeline(make_column_transformer((words, X.columns[0])), LinearSVC(C=0.5))
    weights = 0.5 ** (np.arange(len(y))[::-1] / HALF_LIFE) if refined else None
    return model.fit(X, y, linearsvc__sample_weight=weights)


def logistic(X: pd.DataFrame, y: np.ndarray, kinds: dict[str, str]) -> Any:
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    encoder = make_column_transformer(
        (numbers, named(kinds, "number")),
        (OneHotEncoder(handle_unknown="ignore"), named(kinds, "category")),
        *((TfidfVectorizer(), name) for name in named(kinds, "text")),
    )
    return make_pipeline(encoder, LogisticRegression(max_iter=300)).fit(X, y)


def scripts(kinds: dict[str, str]) -> dict[str, Fit]:
    if [*kinds.values()] == ["text"]:
        return {
            "TF-IDF and LinearSVC": partial(text_svm, refined=False),
            "with word pairs and fading": partial(text_svm, refined=True),
        }
    without_text = kinds | dict.fromkeys(named(kinds, "text"), "ignore")
    return {
        "logistic regression": partial(logistic, kinds=kinds),
        "histogram boosting": lambda X, y: Retrained(without_text).partial_fit(X, y),
    }


def contest(rows: pd.DataFrame) -> pd.DataFrame:
    X, y = rows.drop(columns=["time", "label"], errors="ignore"), rows["label"].to_numpy(str)
    kinds = kinds_of(X, {"text": "text"} if "text" in X else None)
    X = X.fillna(dict.fromkeys(named(kinds, "text", "category"), ""))
    ours, found = DriftClassifier(columns=kinds), {}
    fits = {"DriftClassifier": lambda X, y: ours.partial_fit(X[-STEP:], y[-STEP:])}
    for name, fit in (fits | scripts(kinds)).items():
        start, ends = time.process_time(), range(STEP, len(y), STEP)
        answers = [fit(X[:end], y[:end]).predict(X[end : end + STEP]) for end in ends]
        error = np.mean(np.concatenate(answers) != y[STEP:])
        found[name] = {"error, %": 100 * error, "CPU s": time.process_time() - start}
    return pd.DataFrame(found).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    for path in parser.parse_args().paths:
        rows = git_log(path) if path.is_dir() else pd.read_csv(path)
        if len(rows) <= STEP:
            parser.error(f"{path} has {len(rows)} rows with a label; over {STEP} are needed.")
        with threadpool_limits(1):
            table = contest(rows)
        print(f"{path.name}: {len(rows):,} rows\n{table.round(1)}\n", flush=True)


if __name__ == "__main__":
    main()
