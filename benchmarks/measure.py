"""Time a piece of work in a forked process of its own, so that it has its own peak memory.

Linux only. Imports and the loading of compiled code happen before the fork, and are not timed.
"""

import multiprocessing
import os
import platform
import resource
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from driftlib import DriftSVM, WeightedSVM, evaluate
from driftlib.streams import scenario
from driftlib.svm.gram import SHARED_ROWS
from driftlib.text import count_words


class Measured(NamedTuple):
    value: Any
    cpu: float
    wall: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.cpu:9.3f} s CPU {self.wall:9.3f} s wall {self.megabytes:6.0f} MB"


def measure(work: Callable[[], Any], repeats: int = 1) -> Measured:
    """Return the quickest of some repeats, on one BLAS thread."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def child() -> None:
        runs = []
        with threadpool_limits(1):
            for _ in range(repeats):
                cpu, wall = _cpu_seconds(), time.perf_counter()
                value = work()
                runs.append((_cpu_seconds() - cpu, time.perf_counter() - wall))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        sender.send(Measured(value, *min(runs), peak))

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    sender.close()
    measured = receiver.recv()
    process.join()
    return measured


def in_turns(
    one: Callable[[], Any], other: Callable[[], Any], turns: int, clock: str = "cpu"
) -> tuple[Measured, Measured]:
    """Take turns, as the machine's speed wanders, and return the pair with the median ratio."""

    def ratio(pair: tuple[Measured, Measured]) -> float:
        return getattr(pair[1], clock) / getattr(pair[0], clock)

    pairs = [(measure(one), measure(other)) for _ in range(turns)]
    print("Ratios by turn:", *(f"{ratio(pair):.2f}" for pair in pairs))
    return sorted(pairs, key=ratio)[turns // 2]


def around(quick: Callable[[], Any], slow: Callable[[], Any]) -> tuple[Measured, Measured]:
    """Run the slow side once, and take the median of seven quick runs from before and after it."""
    runs = [measure(quick) for _ in range(4)]
    once = measure(slow)
    runs += [measure(quick) for _ in range(3)]
    print("CPU seconds of the quick side:", *(f"{run.cpu:.2f}" for run in runs))
    return sorted(runs, key=lambda run: run.cpu)[3], once


def warm_up() -> None:
    """Load the compiled code and the stories, and name the machine."""
    count_words("b2b")
    evaluate(DriftSVM(), scenario("A")[:3])
    WeightedSVM(solver="smo").fit(sparse.eye(SHARED_ROWS + 2), np.arange(SHARED_ROWS + 2) % 2)
    names = [
        line for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line
    ]
    processor = names[0].split(": ")[1] if names else platform.machine()
    print(f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}")


def _cpu_seconds() -> float:
    workers = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + workers.ru_utime + workers.ru_stime
