"""Which chapters run again after an edit of a copy of the library."""

import ast
import re
import shutil
import subprocess
import sys

import pytest

from driftlib._resources import ROOT

RUN = """
import sys
from driftlib._resources import ROOT
from driftlib.publishing import book, notebook
pages = [f"notebooks/{name}" for name in notebook.chapters()]
sys.exit(not book._run_chapters(pages, ROOT, ROOT / "work", 1, "--force" in sys.argv))
"""
IN_A_WORKER = """
from joblib import Parallel, delayed
def work():
    from driftlib import second
Parallel(2)(delayed(work)() for _ in range(2))
"""
IN_A_KERNEL = """
from nbformat.v4 import new_code_cell, new_notebook
from driftlib.publishing import notebook
inner = notebook.execute(new_notebook(cells=[new_code_cell("import driftlib.third")]))
assert inner.metadata.driftlib.error is None
"""
TEMPLATE = """
import driftlib, pathlib
pathlib.Path(driftlib.__file__).with_name("page.html").read_text()
"""


@pytest.fixture
def root(tmp_path):
    shutil.copytree(ROOT / "driftlib", tmp_path / "driftlib")
    for name in ("first.py", "second.py", "third.py", "unused.py", "page.html"):
        (tmp_path / "driftlib" / name).touch()
    return tmp_path


@pytest.fixture
def rerun(root, monkeypatch):
    """Return a function that edits some files, builds, and names the chapters that ran."""
    monkeypatch.setenv("PYTHONPATH", str(root))

    def after(*edited, flags=()):
        for name in edited:
            with (root / "driftlib" / name).open("a") as file:
                file.write("# edited\n")
        command = [sys.executable, "-c", RUN, *flags]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return re.findall(r"(\w+): ran", done.stderr)

    return after


def test_an_edit_reruns_the_chapters_that_use_the_file(root, rerun, make_notebook):
    chapters = {
        "kernel": IN_A_KERNEL,
        "plain": "import driftlib.first",
        "template": TEMPLATE,
        "worker": IN_A_WORKER,
    }
    for name, code in chapters.items():
        make_notebook(root / f"notebooks/{name}.ipynb", "x: int = 1", code)
    assert rerun() == list(chapters)
    assert rerun("unused.py") == []
    assert rerun("first.py", "third.py") == ["kernel", "plain"]
    assert rerun("second.py", "page.html") == ["template", "worker"]
    assert rerun("__init__.py") == list(chapters)


def test_a_run_during_an_edit_is_not_kept(root, rerun, make_notebook):
    module = root / "driftlib/first.py"
    code = f"open({str(module)!r}, 'w').write('new = 1')\nimport driftlib.first"
    make_notebook(root / "notebooks/one.ipynb", "x: int = 1", code)
    assert rerun() == ["one"]
    module.write_text("")
    assert rerun() == ["one"]
    assert not list(root.glob("work/runs/*"))


def test_the_longest_start_first_and_share_runs_until_an_edit(root, rerun, make_notebook):
    log = root / "log"
    code = f"""
from driftlib.evaluation.cache import once
once("inputs", lambda: open({str(log)!r}, "a").write("x"))
"""
    for name, time in {"a": "50 seconds", "b": "2\nminutes"}.items():
        prose = f"Running this chapter takes about {time}."
        make_notebook(root / f"notebooks/{name}.ipynb", "x: int = 1", code, prose=prose)
    assert (rerun(), log.read_text()) == (["b", "a"], "x")
    assert (rerun(flags=["--force"]), log.read_text()) == (["b", "a"], "xx")
    assert (rerun("evaluation/cache.py"), log.read_text()) == (["b", "a"], "xxx")
    assert len(list(root.glob("work/runs/*"))) == 1


def test_an_evaluation_imports_no_module_of_the_library_while_it_runs():
    """A chapter that finds the run in the cache would not be seen to depend on that module."""
    late = {
        path.relative_to(ROOT / "driftlib").as_posix()
        for path in (ROOT / "driftlib").rglob("*.py")
        for function in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(function, ast.FunctionDef)
        for node in ast.walk(function)
        if isinstance(node, ast.Import | ast.ImportFrom) and "driftlib" in ast.unparse(node)
    }
    before_or_after_a_run = {
        "evaluation/result.py",
        "experiments/table1.py",
        "own_data/study.py",
        "streams/files/formats.py",
    }
    assert {name for name in late if not name.startswith(("commands/", "publishing/"))} == (
        before_or_after_a_run
    )
