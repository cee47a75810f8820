import shlex
from pathlib import Path

import pytest

from driftlib.cli import main


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Run a command on a frame or a file's text, with the model "m". Return both outputs."""
    monkeypatch.chdir(tmp_path)

    def command(name, data, flags="", status=0, file="data.csv"):
        text = data if isinstance(data, str) else data.to_csv(index=False)
        Path(file).write_text(text, encoding="utf-8")
        found = main([name, file, "--model", "m", *shlex.split(flags)])
        out, err = capsys.readouterr()
        assert found == status, err
        assert not status or (not out and err.count("\n") == 1)
        return out, err

    return command
