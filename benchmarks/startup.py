"""What starting costs: the command line, a small prediction, and the run that compiles.

python benchmarks/startup.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DRIFTLIB = str(Path(sys.executable).with_name("driftlib"))
FIT = "from driftlib import WeightedSVM; WeightedSVM(solver='smo').fit([[0], [1]], [0, 1])"
IMPORTS = {
    "import pandas, sklearn": "import pandas, sklearn",
    "and a script's modules": "import pandas, sklearn.feature_extraction.text, sklearn.pipeline, "
    "sklearn.svm",
}
# In a process of its own, or its peak of memory would pass to the commands.
FILES = """
import pandas as pd
from driftlib.streams import scenario
from sklearn.datasets import make_classification
texts = pd.concat(pd.DataFrame({"text": it.X, "y": it.y}) for it in scenario("A", 0))
X, y = make_classification(4000, 8, random_state=0)
table = pd.DataFrame(X).add_prefix("x").assign(kind=[*"abcd"] * 1000, y=y)
for name, rows in {"texts": texts, "table": table}.items():
    rows.to_csv(f"{name}.csv", index=False)
    rows[:50].to_csv(f"new {name}.csv", index=False)
"""


def cost(command: list[str], **environment: str) -> tuple[float, float, float]:
    """Return CPU seconds, wall seconds and peak megabytes."""
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    process = subprocess.Popen(command, env=os.environ | environment, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024


def report(name: str, cpu: float, wall: float, peak: float) -> None:
    print(f"{name:26}{cpu:7.2f} s CPU {wall:7.2f} s wall {peak:5.0f} MB")


if __name__ == "__main__":
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    commands = {"driftlib --help": [DRIFTLIB, "--help"]}
    commands |= {name: [sys.executable, "-c", code] for name, code in IMPORTS.items()}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        cost([sys.executable, "-c", FILES])
        for name in ("texts", "table"):
            cost([DRIFTLIB, "train", f"{name}.csv", "--label", "y", "--model", name])
            commands[f"predict {name}"] = [DRIFTLIB, "predict", f"new {name}.csv", "--model", name]
        # In turns, as the machine's speed wanders.
        turns = [{name: cost(command) for name, command in commands.items()} for _ in range(7)]
        best = {name: min(turn[name] for turn in turns) for name in commands}
        for name in commands:
            report(name, *best[name])
        for name in ("predict texts", "predict table"):
            print(
                name, *(f"{best[name][0] / best[it][0]:.2f} × '{it}'" for it in IMPORTS), sep="; "
            )
        for name in ("first fit, compiling", "first fit, from the cache"):
            report(name, *cost([sys.executable, "-c", FIT], NUMBA_CACHE_DIR=folder))
