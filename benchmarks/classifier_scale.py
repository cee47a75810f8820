"""How DriftClassifier's cost grows with the classes, the rows and the columns.

    python benchmarks/classifier_scale.py [small] [classes] [tenfold] [million]

The numbers are clusters that move, each of one class.
"""

import resource
import sys
import time
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import measure, warm_up

from driftlib import DriftClassifier, save
from driftlib.streams import scenario

Batches = Iterable[tuple[np.ndarray, np.ndarray]]


def clusters(n_batches: int, size: int, columns: int, classes: int) -> Iterator[tuple]:
    """Yield 200 wandering clusters. The rows are the same for any number of classes."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(200, columns))
    for _ in range(n_batches):
        centres = 0.995 * centres + 0.1 * rng.normal(size=centres.shape)
        drawn = rng.integers(len(centres), size=size)
        yield centres[drawn] + 0.5 * rng.normal(size=(size, columns)), drawn % classes


def steps(batches: Batches, max_rows: int = 4000, file: Path | None = None) -> np.ndarray:
    """Return for each step but the first its milliseconds, its error and the peak MB so far."""
    model, found = DriftClassifier(max_rows=max_rows), []
    for t, (X, y) in enumerate(batches):
        start = time.process_time()
        error = np.mean(model.predict(X) != y) if t else np.nan
        model.partial_fit(X, y)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        found.append((1000 * (time.process_time() - start), error, peak))
    if file:
        save(model, file)
    return np.array(found[1:])


def full_step(size: int = 100, columns: int = 10, classes: int = 2, rows: int = 4000) -> np.ndarray:
    """Return the mean of twenty steps, once the memory is full."""
    batches = clusters(rows // size + 20, size, columns, classes)
    return measure(lambda: steps(batches, rows)).value[-20:].mean(axis=0)


def small() -> None:
    """Fill the memory, and then learn the same 4,000 rows in steps of 20 and in steps of 500."""

    def milliseconds(name: str, size: int) -> float:
        stories = (batch[:2] for seed in range(7) for batch in scenario("A", seed)[:9])
        batches = stories if name == "stories" else clusters(80, 100, 10, 2)
        X, y = (np.concatenate(part)[:8000] for part in zip(*batches, strict=True))
        cuts = [*range(500, 4000, 500), *range(4000, len(y), size)]
        return steps(zip(np.split(X, cuts), np.split(y, cuts), strict=True))[7:, 0].mean()

    for name in ("numbers", "stories"):
        few, many = (measure(partial(milliseconds, name, size)).value for size in (20, 500))
        print(f"{name}: {few:.0f} ms for 20 rows, {many:.0f} for 500: {few / many:.2f}")


def classes(turns: int = 5) -> None:
    """Take turns, as the machine's speed wanders, and report the pair with the median ratio."""
    pairs = [[full_step(classes=n)[0] for n in (2, 40)] for _ in range(turns)]
    few, many = sorted(pairs, key=lambda pair: pair[1] / pair[0])[turns // 2]
    print(f"A step takes {few:.0f} ms with 2 classes and {many:.0f} with 40: {many / few:.1f}x")


def tenfold() -> None:
    cases = {
        "usual": {},
        "batches of 1,000": {"size": 1000},
        "and 40,000 rows kept": {"size": 1000, "rows": 40_000},
        "20 classes": {"classes": 20},
        "100 columns": {"columns": 100},
        "1,000 columns": {"columns": 1000},
    }
    for name, case in cases.items():
        milliseconds, error, megabytes = full_step(**case)
        print(f"{name:22}{milliseconds:6.0f} ms {megabytes:5.0f} MB, error {error:.1%}")


def million() -> None:
    with TemporaryDirectory() as folder:
        file = Path(folder, "model")
        run = measure(lambda: steps(clusters(1000, 1000, 10, 2), file=file))
        print(f"The model's file has {file.stat().st_size / 1e6:.1f} MB")
    milliseconds, errors, _ = run.value.T
    tenths = [part.mean() for part in np.array_split(milliseconds, 10)]
    print(f"1,000,000 rows {run}, error {errors.mean():.1%}")
    print("Milliseconds a batch, by tenth:", *(f"{each:.0f}" for each in tenths))


if __name__ == "__main__":
    warm_up()
    steps(clusters(3, 100, 10, 3))
    parts = {part.__name__: part for part in (small, classes, tenfold, million)}
    for part in sys.argv[1:] or parts:
        parts[part]()
