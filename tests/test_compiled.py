import copy
import os
import pickle
import subprocess
import sys

from driftlib._utils.compiled import compiled
from driftlib.adacc.memory import kappas


def test_a_kernel_that_cannot_be_cached_still_compiles():
    kernel = compiled()(eval("lambda x: x + 1"))  # no file, so nowhere to cache
    assert kernel(1) == 2 and kernel.signatures


def test_the_run_that_compiles_gives_the_same_scores_as_later_ones(tmp_path):
    code = """
from driftlib import DriftSVM
from driftlib.streams import scenario
model, stream = DriftSVM("full_memory"), scenario("B", 1)
for batch in stream[:14]:
    model.partial_fit(batch.X, batch.y)
print(model.decision_function(stream[14].X).tolist())
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, later = (
        subprocess.check_output([sys.executable, "-c", code], env=environment) for _ in range(2)
    )
    assert first == later


def test_a_kernel_is_pickled_and_copied_by_name():
    assert pickle.loads(pickle.dumps(kappas)) is kappas
    assert copy.copy(kappas) is copy.deepcopy(kappas) is kappas
