"""Time a clean build of the book against one of the release, or each chapter's quick setting.

    python benchmarks/book.py            # the release, then this tree; needs git
    python benchmarks/book.py --quick    # each chapter alone, as its first lines say to hurry it

Both builds start from a fresh copy, so both compile their kernels. CPU time is that of all the
processes of a build. Linux only.
"""

import argparse
import ast
import ctypes
import os
import re
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from driftlib._utils.resources import ROOT
from driftlib.publishing import notebook

RELEASE = "62884ca"
_PR_SET_CHILD_SUBREAPER = 36


def timed(work: Callable[[], Any]) -> tuple[Any, dict[str, float]]:
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    value = work()
    wall = time.perf_counter() - start
    with suppress(ChildProcessError):  # count the workers that outlived their kernel
        while True:
            os.wait()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return value, {"wall": wall, "CPU": sum(after[:2]) - sum(before[:2])}


def copy_release(folder: Path) -> None:
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)


def copy_present(folder: Path) -> None:
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)


def clean_build(copy: Callable[[Path], None]) -> dict[str, float]:
    """Return the wall seconds of each chapter, and the totals."""
    with TemporaryDirectory() as folder:
        copy(Path(folder))
        command = [sys.executable, "-m", "driftlib", "book"]
        variables = os.environ | {"PYTHONPATH": folder}
        done, seconds = timed(
            lambda: subprocess.run(command, cwd=folder, env=variables, capture_output=True)
        )
    if done.returncode:
        sys.exit(done.stderr.decode())
    chapters = re.findall(r"(\w+): ran in (\d+) s", done.stderr.decode())
    totals = {f"whole build, {kind}": value for kind, value in seconds.items()}
    return {name: float(value) for name, value in chapters} | totals


def quick_run(path: Path) -> None:
    chapter = notebook.read(path)
    quick = re.findall(r"`(\w+)\s=\s([^`]+)`", chapter.cells[0].source)
    parameters = {name: ast.literal_eval(value) for name, value in quick}
    with TemporaryDirectory() as folder:
        executed, seconds = timed(partial(notebook.execute, chapter, parameters, Path(folder)))
    if error := executed.metadata.driftlib.error:
        sys.exit(f"{path.stem} failed. {error}")
    print(f"{path.stem:18}{seconds['wall']:5.0f} s wall{seconds['CPU']:5.0f} s CPU  {parameters}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", nargs="*", metavar="CHAPTER", help="by default, all chapters")
    quick = parser.parse_args().quick
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # orphans become our children
    print(f"{os.cpu_count()} cores", flush=True)
    if quick is not None:
        for name in quick or notebook.chapters():
            quick_run(notebook.chapters()[name])
        return
    table = pd.DataFrame({"release": clean_build(copy_release), "now": clean_build(copy_present)})
    print(table.sort_values("now").to_string(float_format="{:.0f} s".format, na_rep="–"))
    cpu = table.loc["whole build, CPU"]
    print(f"The build takes {cpu['now'] / cpu['release']:.0%} of the release's CPU time.")


if __name__ == "__main__":
    main()
