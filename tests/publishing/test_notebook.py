import json
import os
import sys

import pytest

from driftlib.publishing import notebook, provenance, runs


def test_the_kernel_is_this_python_and_finds_the_data_from_any_folder(
    make_notebook, tmp_path, monkeypatch
):
    spec = tmp_path / "kernels/python3/kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": ["false"], "display_name": "Other", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    monkeypatch.setenv("DRIFTLIB_DATA", "downloads")
    monkeypatch.chdir(tmp_path)
    code = "import os, sys\nprint(sys.prefix, os.environ['DRIFTLIB_DATA'], word, sep='|')"
    source = make_notebook(tmp_path / "n.ipynb", "word: str = ''", code)

    executed = notebook.execute(source, {"word": 'é"\\{x}'}, folder=spec.parent)
    printed = "".join(output.text for output in notebook.outputs(executed))
    assert printed.strip().split("|") == [
        os.path.abspath(sys.prefix),
        str(tmp_path / "downloads"),
        'é"\\{x}',
    ]
    assert not notebook.outputs(source)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("%matplotlb inline", "In [2] UsageError: Line magic function `%matplotlb` not found"),
        ("%%tim\npass", "`%%tim` not found"),
        ("%%capture\n1 / 0", "ZeroDivisionError"),
        ("import sys\nsys.exit(1)", "SystemExit"),
        ("import os\nos._exit(0)", "The kernel stopped"),
    ],
)
def test_a_notebook_that_stops_has_failed(make_notebook, tmp_path, code, message):
    source = make_notebook(tmp_path / "n.ipynb", "k = 1", code, "print('the end')")
    assert message in notebook.execute(source, folder=tmp_path).metadata.driftlib.error


def test_progress_leaves_no_output(make_notebook, tmp_path):
    code = "from driftlib._utils.progress import progress_bar\nprint(sum(progress_bar([1, 2])))"
    executed = notebook.execute(make_notebook(tmp_path / "n.ipynb", "k = 1", code))
    assert [output.text for output in notebook.outputs(executed)] == ["3\n"]


def test_a_cut_off_run_is_not_reused(tmp_path):
    path = tmp_path / "n.ipynb"
    whole = json.dumps({"metadata": {"driftlib": {"key": "k", "error": None, "files": {}}}})
    for text, valid in {whole: True, whole[:-5]: False}.items():
        path.write_text(text)
        assert runs.still_valid(path, "k", provenance.digest) == valid
