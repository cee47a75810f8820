from pathlib import Path

import papermill
import pytest

from driftlib.publishing import notebook
from driftlib.publishing.parameters import declared, parse_grid, with_values

CELL = """
C: float = 1000.0  # cost, as in C=1000
trials: int = 4
stem: bool = False
solver: str = "auto"  # the solver: "auto", "cvxopt" or "smo"
label: str = "a#b"  # a name or nothing
sizes: list[int] = [1, 2]
topics: tuple[str, ...] = ("earn",)
size: int | None = None
column: str | None = None
mode: Literal["fast", "slow"] = "fast"
rate = 1
anything = None
pair: tuple[float, int] = (0.5, 1)
ngrams = (1, 1)
folder = Path("data") / "old"
model: Path | None = None
files: list[Path] = []
costs = {0: 1}
"""


@pytest.fixture
def source(make_notebook, tmp_path):
    return make_notebook(tmp_path / "n.ipynb", CELL)


@pytest.mark.parametrize(
    ("setting", "values"),
    [
        ("C=1, 1e3,1.0", [1.0, 1000.0]),
        ("trials=2,1e3", [2, 1000]),
        ("stem=true,False", [True, False]),
        ("solver=smo", ["smo"]),
        ("label=1e3,true,'a,b',\"\",it's,x=y", ["1e3", "true", "a,b", "", "it's", "x=y"]),
        ("sizes=[1,2],[3],[]", [[1, 2], [3], []]),
        ("topics=[earn,'a,b']", [("earn", "a,b")]),
        ("pair=(1,2),[3,4]", [(1.0, 2), (3.0, 4)]),
        ("ngrams=(1,2),(3,)", [(1, 2), (3,)]),
        ("folder=a/b,3", [Path("a/b"), Path("3")]),
        ("model=none,m", [None, Path("m")]),
        ("files=[a,b]", [[Path("a"), Path("b")]]),
        ("costs={0:1,1:(2,3)}", [{0: 1, 1: (2, 3)}]),
        ("size=none,3", [None, 3]),
        ("column=None,3", [None, "3"]),
        ("mode=slow", ["slow"]),
        ("rate=1,0.5", [1, 0.5]),
        ("anything=1,0.5,true,[1],(1,2),word", [1, 0.5, True, [1], (1, 2), "word"]),
    ],
)
def test_values_take_the_declared_type(source, setting, values):
    assert repr(parse_grid([setting], source)) == repr({setting.split("=")[0]: values})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["c=1"], "Did you mean 'C'"),
        (["trails=1"], "Did you mean 'trials'"),
        (["solver=cvxpot"], "Did you mean 'cvxopt'"),
        (["C=1,ten"], "C must be a number, not 'ten'"),
        (["C=nan"], "must be a number"),
        (["trials=1.5"], "whole number"),
        (["stem=maybe"], "true or false"),
        (["sizes=1"], r"list\[int\]"),
        (["sizes=[a]"], r"list\[int\]"),
        (["pair=(1,2,3)"], r"tuple\[float, int\]"),
        (["mode=quick"], "fast"),
        (["C"], "NAME=V1,V2"),
        (["C=1,,2"], "empty value"),
        (["C=1", "C=2"], "twice"),
    ],
)
def test_mistakes_are_named(source, settings, message):
    with pytest.raises(ValueError, match=message):
        parse_grid(settings, source)


def run(source, **values):
    names = {}
    for cell in notebook.code_cells(with_values(source, values)):
        exec(cell.source, names)
    return names


@pytest.mark.parametrize(
    "value", [(1,), (), {0: (1, [2.5])}, {3}, Path("a/é b"), [Path("c")], -1e999, "'\"\n", None]
)
def test_a_value_arrives_as_it_is(make_notebook, tmp_path, value):
    source = make_notebook(tmp_path / "n.ipynb", "é = 'ü'; x = (1 +\n 2)  # help\nafter = 3")
    names = run(source, x=value)
    assert (repr(names["x"]), names["é"], names["after"]) == (repr(value), "ü", 3)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("x = 10\ny = x // 2", 20),
        ("x = 10; y = x // 2", 20),
        ("x = 10\nx = x + 1\ny = x", 41),
        ("x = 10\nif x > 20:\n    y = 1\nelse:\n    y = 2", 1),
    ],
)
def test_other_parameters_follow_from_the_value(make_notebook, tmp_path, code, expected):
    source = make_notebook(tmp_path / "n.ipynb", code)
    assert parse_grid(["x=40"], source) == {"x": [40]}
    assert run(source, x=40)["y"] == expected


@pytest.mark.parametrize("tag", ["parameters", "injected-parameters"])
def test_a_second_cell_of_parameters_gets_the_values_too(make_notebook, tmp_path, tag):
    source = make_notebook(tmp_path / "n.ipynb", "x = 1", "x = 1\ny = 3")
    source.cells[-1].metadata.tags = [tag]
    assert parse_grid(["x=5", "y=6"], source) == {"x": [5], "y": [6]}
    assert [run(source, x=5, y=6)[name] for name in "xy"] == [5, 6]


@pytest.mark.parametrize(
    "cells",
    [("x = 1", "x = 2"), ("x = 1\nif True:\n    x = 2",), ("x = 1", "for x in [2]:\n    print(x)")],
)
def test_a_parameter_that_is_overwritten_unread_is_refused(make_notebook, tmp_path, cells):
    with pytest.raises(ValueError, match="sets x again"):
        parse_grid(["x=5"], make_notebook(tmp_path / "n.ipynb", *cells))


@pytest.mark.parametrize("code", ["x += 1", "x = x or 3", "y = x\nx = 2", "def f():\n    x = 2"])
def test_a_parameter_may_be_read_and_then_changed(make_notebook, tmp_path, code):
    assert parse_grid(["x=5"], make_notebook(tmp_path / "n.ipynb", "x = 1", code)) == {"x": [5]}


def test_names_that_share_a_line_of_assignment_are_refused(make_notebook, tmp_path):
    with pytest.raises(ValueError, match="no parameter 'x'"):
        parse_grid(["x=5"], make_notebook(tmp_path / "n.ipynb", "x = y = 10\nz = 1"))


def test_help_is_the_comment(source):
    assert declared(source)["label"].default == "a#b"
    assert declared(source)["C"].help == "cost, as in C=1000"


@pytest.mark.parametrize("path", notebook.chapters().values(), ids=notebook.chapters())
def test_every_chapter_is_clean_and_can_be_swept(path):
    chapter = notebook.read(path)
    assert chapter.metadata.kernelspec.name == "python3"
    assert not notebook.outputs(chapter)
    assert declared(chapter)
    for name, parameter in declared(chapter).items():
        assert parameter.help, name
        assert parse_grid([f"{name}={parameter.default!r}"], chapter) == {name: [parameter.default]}


@pytest.mark.parametrize("path", notebook.chapters().values(), ids=lambda path: path.stem)
def test_plain_papermill_sees_each_parameter_on_a_line_of_its_own(path):
    (cell,) = (c for c in notebook.read(path).cells if "parameters" in c.metadata.get("tags", []))
    seen = papermill.inspect_notebook(str(path))
    assert len(seen) == len(cell.source.splitlines())
    assert all(parameter["help"] for parameter in seen.values())
