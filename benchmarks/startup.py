"""What starting costs: the command line, and the first run, which compiles the solver.

python benchmarks/startup.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FIT = "from driftlib import WeightedSVM; WeightedSVM(solver='smo').fit([[0], [1]], [0, 1])"


def report(name: str, command: list[str], repeats: int, **environment: str) -> None:
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        runs.append((usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss))
    cpu, wall, peak = min(runs)
    print(f"{name:26}{cpu:7.2f} s CPU {wall:7.2f} s wall {peak / 1024:5.0f} MB")


if __name__ == "__main__":
    report("driftlib --help", [str(Path(sys.executable).with_name("driftlib")), "--help"], 5)
    report("import sklearn", [sys.executable, "-c", "import sklearn"], 5)
    with tempfile.TemporaryDirectory() as cache:
        for name in ("first fit, compiling", "first fit, from the cache"):
            report(name, [sys.executable, "-c", FIT], 1, NUMBA_CACHE_DIR=cache)
