import subprocess
import sys

import pytest

from driftlib.cli import main


@pytest.mark.parametrize("command", [[], ["book"], ["evaluate"], ["lab"], ["sweep"], ["table1"]])
def test_help_imports_nothing_heavy(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "driftlib", *command, "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout.startswith("usage: driftlib")
    assert "argparse" in imported
    assert not imported & {"numpy", "pandas", "sklearn", "papermill"}


def test_reading_words_for_a_prediction_imports_nothing_that_is_not_used():
    code = "import driftlib.own_data.scoring; driftlib.text.count_words('b2b')"
    code += "; import sys; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {*imported} & {"matplotlib", "nltk", "numba", "sklearn.cluster"}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "COMMAND"),
        ("tabel1", "table1"),
        ("table1 --trials 0", "at least 1"),
        ("table1 --seed -1", "seed must be"),
        ("book --only explorr", "Did you mean 'explorer'?"),
        ("sweep gone.ipynb", "no file gone.ipynb"),
        ("sweep text.ipynb", "not a Jupyter notebook"),
        ("sweep explorer --jobs 2 --scheduler x", "not allowed with"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(command, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.ipynb").write_text("words")
    with pytest.raises(SystemExit) as stop:
        sys.exit(main(command.split()))
    out, err = capsys.readouterr()
    assert (stop.value.code, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_a_missing_extra_is_named(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "jupyter_book", None)
    assert main(["book"]) == 2
    assert "pip install '.[book]'" in capsys.readouterr().err
