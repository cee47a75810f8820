"""Run what the prose tells readers to run, a page at a time in a folder of its own.

A block is left out if ``<!-- not run -->`` stands on the line before it.
"""

import re
import shutil
import sysconfig
from textwrap import dedent

import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from driftlib import load
from driftlib._utils.resources import ROOT
from driftlib.publishing import notebook

BLOCK = re.compile(
    r"^(?P<skip> *<!-- not run -->\s*?\n)? *```(?:\{code-block\} )?"
    r"(?P<language>python|pycon|bash|sh|console)\n(?P<code>.*?)^ *```",
    re.MULTILINE | re.DOTALL,
)
# Installing and building are CI's own steps, and benchmarks take minutes.
COMMAND = re.compile(
    r"(\.venv/bin/)?(driftlib(?! book)|papermill|head|sed|python3?(?! -m| benchmarks)) "
)
HELPERS = f"""
import doctest as _doctest, os as _os, subprocess as _subprocess
_os.environ["PATH"] = {sysconfig.get_path("scripts")!r} + _os.pathsep + _os.environ["PATH"]

def _shell(command):
    done = _subprocess.run(command, shell=True, capture_output=True, text=True)
    assert done.returncode == 0, command + "\\n" + done.stderr

def _session(text):
    test, report = _doctest.DocTestParser().get_doctest(text, globals(), "", None, 0), []
    runner = _doctest.DocTestRunner(optionflags=_doctest.ELLIPSIS | _doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(test, out=report.append, clear_globs=False).failed, "".join(report)
    globals().update(test.globs)
"""


def examples(prose):
    """Yield each example as Python code."""
    for block in BLOCK.finditer(prose):
        code = dedent(block["code"])
        if block["skip"]:
            continue
        if block["language"] in ("python", "pycon"):
            yield f"_session({code!r})" if code.startswith(">>>") else code
            continue
        lines = code.replace("\\\n", " ").splitlines()
        if block["language"] == "console":
            lines = [line[2:] for line in lines if line.startswith("$ ")]
        for line in filter(COMMAND.match, lines):
            yield f"_shell({line.removeprefix('.venv/bin/')!r})"


def prose_of(path):
    if path.suffix == ".md":
        return path.read_text(encoding="utf-8")
    return "\n".join(
        cell.source for cell in notebook.read(path).cells if cell.cell_type == "markdown"
    )


def error_of(cells, folder):
    source = new_notebook(cells=[new_code_cell(code) for code in [HELPERS, *cells]])
    return notebook.execute(source, folder=folder).metadata.driftlib.error


PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("book/*.md"), *notebook.chapters().values()])


@pytest.mark.examples
@pytest.mark.parametrize(
    "path", [path for path in PAGES if any(examples(prose_of(path)))], ids=lambda path: path.name
)
def test_examples_run(path, tmp_path):
    for folder in ("data", "notebooks"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    code = list(examples(prose_of(path)))
    # A chapter's solution must run on its own, without the chapter's cells or another solution.
    for cells in [code] if path.suffix == ".md" else [[block] for block in code]:
        assert error_of(cells, tmp_path) is None


@pytest.mark.examples
@pytest.mark.parametrize(
    ("block", "error"),
    [
        ("```python\n1 / 0\n```", "ZeroDivisionError"),
        ("```pycon\n>>> 1 + 1\n3\n```", "Expected"),
        ("```console\n$ driftlib nonsense\n```", "invalid choice"),
    ],
)
def test_a_wrong_example_is_caught(block, error, tmp_path):
    assert error in error_of(examples(block), tmp_path)
    assert not list(examples(f"<!-- not run -->\n{block}"))


def test_the_quick_start_learns_past_a_week_without_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    past = pd.read_csv(ROOT / "data/example_tickets_synthetic.csv", nrows=200)
    weeks = pd.to_datetime(past["created"]).dt.isocalendar().week
    past.assign(urgent=past["urgent"].where(weeks % 2 == 0)).to_csv("past.csv", index=False)
    [code] = [it for it in examples(prose_of(ROOT / "book/quickstart.md")) if "partial_fit" in it]
    exec(code, names := {})
    assert not names["stream"][0].labeled.any()
    assert load("mine.driftlib").classes_.tolist() == ["no", "yes"]
