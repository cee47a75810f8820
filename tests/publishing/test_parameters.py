import papermill
import pytest

from driftlib.publishing import notebook
from driftlib.publishing.parameters import declared, parse_grid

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
        ("topics=[earn,'a,b']", [["earn", "a,b"]]),
        ("size=none,3", [None, 3]),
        ("column=None,3", [None, "3"]),
        ("mode=slow", ["slow"]),
        ("rate=1,0.5", [1, 0.5]),
        ("anything=1,0.5,true,[1],word", [1, 0.5, True, [1], "word"]),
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
        (["mode=quick"], "fast"),
        (["C"], "NAME=V1,V2"),
        (["C=1,,2"], "empty value"),
        (["C=1", "C=2"], "twice"),
    ],
)
def test_mistakes_are_named(source, settings, message):
    with pytest.raises(ValueError, match=message):
        parse_grid(settings, source)


def test_help_is_the_comment(source):
    assert declared(source)["label"].default == "a#b"
    assert declared(source)["C"].help == "cost, as in C=1000"


@pytest.mark.parametrize("path", notebook.chapters().values(), ids=notebook.chapters())
def test_every_chapter_is_clean_and_can_be_swept(path):
    chapter = notebook.read(path)
    assert chapter.metadata.kernelspec.name == "python3"
    assert not notebook.outputs(chapter)
    assert declared(chapter)
    for parameter in declared(chapter).values():
        assert parameter.help, parameter.name
        assert parameter.convert(repr(parameter.default)) in (
            parameter.default,
            _listed(parameter.default),
        )


def _listed(value):
    return list(value) if isinstance(value, tuple) else value


@pytest.mark.parametrize("path", notebook.chapters().values(), ids=lambda path: path.stem)
def test_plain_papermill_sees_each_parameter_on_a_line_of_its_own(path):
    (cell,) = (c for c in notebook.read(path).cells if "parameters" in c.metadata.get("tags", []))
    seen = papermill.inspect_notebook(str(path))
    assert len(seen) == len(cell.source.splitlines())
    assert all(parameter["help"] for parameter in seen.values())
