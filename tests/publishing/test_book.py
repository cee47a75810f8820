import shutil
import subprocess

import nbformat
import pytest

from driftlib._utils.resources import ROOT
from driftlib.publishing import notebook, provenance
from driftlib.publishing.book import build
from driftlib.publishing.repository import address, write_address

TOC = """
format: jb-book
root: book/intro
parts:
  - caption: Chapters
    chapters: [{file: notebooks/one}, {file: notebooks/two}]
"""


@pytest.fixture
def root(tmp_path, make_notebook):
    root = tmp_path / "source"
    shutil.copytree(ROOT / "book/_static", root / "book/_static")
    shutil.copy(ROOT / "_config.yml", root)
    (root / "_toc.yml").write_text(TOC)
    (root / "book/intro.md").write_text("# Front\n")
    for name in ("one", "two"):
        make_notebook(root / f"notebooks/{name}.ipynb", "x: int = 6", "print(x * 1111)")
    return root


def test_only_what_changed_runs_again_and_a_warning_keeps_the_old_site(
    root, tmp_path, make_notebook, capsys, monkeypatch
):
    out = tmp_path / "out"
    settings = (root / "_config.yml").read_text()
    (root / "_config.yml").write_text(settings.replace('url: ""', "url: https://github.com/o/n"))
    assert build(out, root=root) == out / "html/index.html"
    page = (out / "html/notebooks/one.html").read_text()
    assert "6666" in page
    assert "mybinder.org/v2/gh/o/n/main?urlpath=lab/tree/notebooks/one.ipynb" in page
    assert "colab.research.google.com/github/o/n/blob/main/notebooks/one.ipynb" in page
    assert '"https://github.com/o/n/edit/main/notebooks/one.ipynb"' in page
    assert '"https://github.com/o/n"' in page
    assert "6666" in (out / "html/_sources/notebooks/one.ipynb").read_text()
    capsys.readouterr()

    make_notebook(root / "notebooks/one.ipynb", "x: int = 7", "print(x * 1111)")
    make_notebook(
        root / "notebooks/two.ipynb", "x: int = 6", "print(x * 1111)", prose="# New\n{doc}`gone`"
    )
    assert build(out, root=root) is None
    messages = capsys.readouterr().err
    assert "one: ran" in messages and "two: ran" not in messages and "'gone'" in messages
    assert "Traceback" not in messages
    assert (out / "html/notebooks/one.html").read_text() == page

    edited = provenance.environment() | {"data": "edited"}
    monkeypatch.setattr(provenance, "environment", lambda: edited)
    (root / "_config.yml").write_text(settings)
    make_notebook(root / "notebooks/two.ipynb", "x: int = 6", "print(x * 1111)")
    assert build(out, only=["two"], root=root) == out / "html/notebooks/two.html"
    messages = capsys.readouterr().err
    assert "two: ran" in messages and "one:" not in messages
    page = (out / "html/notebooks/one.html").read_text()
    assert "7777" in page and "mybinder" not in page


@pytest.mark.parametrize(
    ("code", "error"), [("1 / x", "ZeroDivisionError"), ("%magc", "UsageError")]
)
def test_a_failing_cell_fails_the_build_and_names_its_chapter(
    root, tmp_path, make_notebook, capsys, code, error
):
    make_notebook(root / "notebooks/two.ipynb", "x: int = 0", code)
    assert build(tmp_path / "out", root=root) is None
    assert f"Chapter two failed. In [2] {error}" in capsys.readouterr().err
    assert not (tmp_path / "out/html").exists()


def test_the_address_reaches_the_first_cell_of_downloads_and_sources(root, tmp_path, capsys):
    shutil.copy(ROOT / "notebooks/drift.ipynb", path := root / "notebooks/one.ipynb")
    chapter = notebook.read(path)
    chapter.cells = chapter.cells[:2]
    chapter.cells[0].source = "# One"
    nbformat.write(chapter, path)
    settings = (root / "_config.yml").read_text()
    (root / "_config.yml").write_text(settings.replace('url: ""', "url: https://github.com/o/n"))
    install = "%pip install --quiet git+https://github.com/o/n"

    assert build(tmp_path / "out", root=root)
    assert "make colab" in capsys.readouterr().err and install not in path.read_text()
    assert install in (tmp_path / "out/html/_sources/notebooks/one.ipynb").read_text()
    write_address(root)
    assert notebook.read(path).cells[1].source.endswith(install)


def test_another_site_is_not_replaced(root, tmp_path):
    (tmp_path / "html").mkdir()
    (tmp_path / "html/mine.html").touch()
    with pytest.raises(ValueError, match="another --out"):
        build(tmp_path, root=root)


def test_a_chapter_that_has_not_run_appears_without_outputs(root, tmp_path):
    page = build(tmp_path / "out", only=["two"], root=root)
    assert "6666" in page.read_text()
    other = page.with_name("one.html").read_text()
    assert "1111" in other and "6666" not in other


@pytest.mark.parametrize(
    ("remote", "url"),
    [
        ("git@github.com:o/n.git", "https://github.com/o/n"),
        ("https://user:secret@github.com/o/n.js", "https://github.com/o/n.js"),
        ("ssh://git@github.com/o/n.git", "https://github.com/o/n"),
        ("https://example.org/github.com/o/n", None),
        ("../clone", None),
    ],
)
def test_the_address_comes_from_the_remote(tmp_path, remote, url):
    for command in (["init", "-q"], ["remote", "add", "origin", remote]):
        subprocess.run(["git", *command], cwd=tmp_path, check=True)
    assert address({"repository": {"url": ""}}, tmp_path) == (url or "")
