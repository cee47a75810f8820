import nbformat
import pytest
from jupyterlab.labapp import LabApp
from nbformat.v4 import new_code_cell, new_notebook

from driftlib._utils.resources import ROOT
from driftlib.cli import main
from driftlib.publishing import lab


@pytest.fixture
def launches(monkeypatch, tmp_path):
    """The options of each JupyterLab that would have started."""
    options = []
    monkeypatch.setattr(LabApp, "launch_instance", options.append)
    monkeypatch.setenv("JUPYTER_PREFER_ENV_PATH", "1")  # so that it is put back
    monkeypatch.chdir(tmp_path)
    return options


def test_a_clone_opens_its_own_notebooks(launches, tmp_path):
    assert main(["lab", "notebooks/results.ipynb"]) == 0
    assert f"--ServerApp.root_dir={ROOT}" in launches[0]
    assert "--LabApp.default_url=/lab/tree/notebooks/results.ipynb" in launches[0]
    assert not list(tmp_path.iterdir())


def test_an_installed_copy_never_overwrites_an_edit(launches, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(lab, "INSTALLED", True)
    assert main(["lab"]) == 0
    work = tmp_path / "driftlib-chapters"
    (work / "notebooks/svm.ipynb").write_text("edited")
    (work / "notebooks/my own.ipynb").write_text("mine")
    (work / "notebooks/text.ipynb").unlink()
    assert "Kept" not in capsys.readouterr().err

    for folder in (tmp_path, work, work / "notebooks"):
        monkeypatch.chdir(folder)
        assert main(["lab", "my own"]) == 0
        assert f"--ServerApp.root_dir={work}" in launches[-1]
        assert "Kept your svm.ipynb." in capsys.readouterr().err
    assert (work / "notebooks/svm.ipynb").read_text() == "edited"
    for name in ("notebooks/text.ipynb", "book/api.md"):
        assert (work / name).read_bytes() == (ROOT / name).read_bytes()


def test_a_sweep_runs_the_readers_copy(launches, tmp_path, capsys):
    assert main(["lab", "--dir", "driftlib-chapters"]) == 0
    copy = tmp_path / "driftlib-chapters/notebooks/svm.ipynb"
    nbformat.write(new_notebook(cells=[new_code_cell("open('ran', 'w').close()")]), copy)
    assert main(["sweep", "svm", "--out", "runs"]) == 0
    assert (tmp_path / "ran").exists()
    assert f"Running your copy, {copy}" in capsys.readouterr().err


def test_a_mistyped_chapter_starts_and_copies_nothing(launches, tmp_path, capsys):
    assert main(["lab", "reslts", "--dir", "work"]) == 2
    assert "Did you mean 'results'?" in capsys.readouterr().err
    assert not launches and not list(tmp_path.iterdir())
