"""Time and memory on streams and fits far larger than the paper's.

python benchmarks/scale.py [growth] [screening] [flat] [ladder] [large]

All of it takes about half an hour. Reuters has too few stories for these sizes, so each document
here is half the words of one story and half of another of the same topic.
"""

import sys
import time
from functools import partial
from itertools import product
from unittest.mock import patch

import numpy as np
from measure import measure, warm_up

from driftlib import DriftSVM, LtcVectorizer, WeightedSVM, evaluate
from driftlib.strategies import AdaptiveWindow, History
from driftlib.streams import Stream, scenario
from driftlib.svm.gram import SHARED_ROWS


def blended(n_batches: int, size: int, period: int) -> Stream:
    """Return a stream whose interest swaps between trade and acq every ``period`` batches."""
    source, rng = scenario("A"), np.random.default_rng(0)
    stories = [text.split() for batch in source for text in batch.X]
    topics = np.concatenate(source.topics)
    peers = {topic: np.flatnonzero(topics == topic) for topic in set(topics)}

    def half(story: int) -> list[str]:
        return [stories[story][k] for k in np.flatnonzero(rng.random(len(stories[story])) < 0.5)]

    batches = []
    for t in range(n_batches):
        drawn = rng.integers(len(stories), size=size)
        texts = [" ".join(half(k) + half(rng.choice(peers[topics[k]]))) for k in drawn]
        batches.append((texts, topics[drawn] == ("trade", "acq")[t // period % 2]))
    return Stream(batches)


def error_of(model: DriftSVM, stream: Stream) -> float:
    return evaluate(model, stream).summary()["error"].item()


def growth() -> None:
    models = {
        "default": DriftSVM(),
        "all batches": DriftSVM(max_batches=None),
        "every window": DriftSVM(AdaptiveWindow(growth=1), max_batches=None),
    }
    for n_batches, size in [(20, 130), (20, 390), (20, 1300), (60, 130), (200, 130)]:
        stream = blended(n_batches, size, period=n_batches // 2)
        for name, model in models.items():
            run = measure(partial(error_of, model, stream))
            print(f"{n_batches:4} x {size:4} {name:15}{run}, error {run.value:.2%}")


def screening() -> None:
    """Search with and without giving up on clear losers, on easy and hard text, by both loops."""

    def choices(keep_words: float, C: float) -> np.ndarray:
        chosen = []
        for name, seed in product("ABC", range(100, 105)):
            models = DriftSVM("adaptive_window", C), DriftSVM("global_weights", C)
            for batch, model in product(scenario(name, seed, keep_words), models):
                chosen.append(model.partial_fit(batch.X, batch.y).batch_weights_.sum())
        return np.array(chosen)

    cases = [*product([SHARED_ROWS], (1.0, 0.3), (1000, 1)), (130, 1.0, 1000)]
    for shared_rows, keep_words, C in cases:
        with patch("driftlib.svm.gram.SHARED_ROWS", shared_rows):
            quick = measure(partial(choices, keep_words, C))
            with patch.object(History, "_clearly_worse", lambda *args: False):
                full = measure(partial(choices, keep_words, C))
        print(
            f"Gram of {shared_rows} rows, {keep_words:.0%} of words, C = {C}: "
            f"{(quick.value != full.value).sum()} of {len(full.value)} choices differ, "
            f"{quick.cpu:.0f} s against {full.cpu:.0f} s"
        )


def flat() -> None:
    stream = blended(1000, 130, 25)

    def work() -> list[tuple[float, int]]:
        model, steps = DriftSVM(), []
        for batch in stream:
            start = time.process_time()
            model.partial_fit(batch.X, batch.y)
            steps.append((time.process_time() - start, len(model._store_.rows.words.columns)))
        return steps

    run = measure(work)
    print(f"1000 batches {run}")
    for first in (100, 500, 900):
        seconds, words = np.mean(run.value[first : first + 100], axis=0)
        print(f"  batches {first} to {first + 99}: {seconds * 1000:.0f} ms each, {words:.0f} words")


def ladder() -> None:
    models = {factor: DriftSVM(AdaptiveWindow(factor)) for factor in (1, 2)}
    runs = evaluate(models, [scenario(name, seed) for name in "ABC" for seed in range(10)]).runs()
    errors = 100 * runs.pivot(index=["stream", "run"], columns="learner", values="error")
    print("Points of error that growth=2 adds, over 10 runs:")
    print((errors[2] - errors[1]).groupby("stream").agg(["mean", "sem"]).round(2))


def large() -> None:
    texts, y, _ = blended(1, 100_000, 1)[0]
    X = LtcVectorizer().fit_transform(texts)
    del texts
    noisy = y ^ (np.random.default_rng(0).random(len(y)) < 0.03)
    for (name, labels), C in product([("clean", y), ("3% wrong", noisy)], (1, 1000)):
        run = measure(lambda labels=labels, C=C: len(WeightedSVM(C).fit(X, labels).support_))
        print(f"100,000 documents, {name} labels, C = {C}: {run}, {run.value} support vectors")


if __name__ == "__main__":
    warm_up()
    parts = {part.__name__: part for part in (growth, screening, flat, ladder, large)}
    for part in sys.argv[1:] or parts:
        parts[part]()
