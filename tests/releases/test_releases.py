"""A program or a chapter written against a release keeps working.

Each JSON file here is what one release offered, and is never remade. To add one, run
``python tests/releases/test_releases.py > tests/releases/COMMIT.json`` at that commit.
"""

import argparse
import ast
import inspect
import json
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from driftlib import cli
from driftlib._resources import ROOT
from driftlib.publishing import notebook
from driftlib.publishing.parameters import declared

PACKAGES = ["", ".evaluation", ".publishing.page", ".strategies", ".streams", ".svm"]
BY_POSITION = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def resolve(name):
    """Find a dotted name as an import does. ``function.return`` is the class that it returns."""
    parent, _, last = name.rpartition(".")
    if last == "return":
        return resolve(parent).__annotations__["return"]
    try:
        return getattr(resolve(parent), last) if parent else import_module(name)
    except AttributeError:
        return import_module(name)


def arguments(function):
    """Return the name, kind and default of each argument."""
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def flags(command):
    parser = argparse.ArgumentParser()
    import_module(f"driftlib.commands.{command}").add_arguments(parser)
    return {
        flag: {"default": repr(action.default), "choices": list(action.choices or [])}
        for action in parser._actions
        for flag in action.option_strings or [action.dest]
    }


def parameters(chapter):
    found = declared(notebook.read(notebook.chapters()[chapter]))
    return {name: [each.kind, each.default] for name, each in found.items()}


def names_called(path):
    """Return the dotted names of driftlib that a chapter uses, in its cells and its solutions."""
    cells = notebook.read(path).cells
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    code += re.findall(r"(?ms)^```python\n(.*?)^```", "\n".join(cell.source for cell in cells))
    nodes = [node for source in code for node in ast.walk(ast.parse(re.sub("%pip", "#", source)))]
    imported = {
        alias.asname or alias.name: f"{node.module}.{alias.name}"
        for node in nodes
        if isinstance(node, ast.ImportFrom) and node.module.startswith("driftlib")
        for alias in node.names
    }
    return {*imported.values()} | {
        f"{imported[node.value.id]}.{node.attr}"
        for node in nodes
        if isinstance(node, ast.Attribute)
        and getattr(node.value, "id", None) in imported
        and inspect.ismodule(resolve(imported[node.value.id]))
    }


def members(kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("driftlib")]
    return {name for base in ours for name in vars(base) if not re.match("_|set_.*_request", name)}


def public_names():
    names = set(re.findall(r":: (driftlib[\w.]+)", (ROOT / "book/api.md").read_text("utf-8")))
    for package in (f"driftlib{suffix}" for suffix in PACKAGES):
        names |= {f"{package}.{name}" for name in import_module(package).__all__}
    names = names.union(*map(names_called, notebook.chapters().values()))
    known = [resolve(name) for name in names]
    for name in list(names):  # a chapter also uses what it gets back
        kind = getattr(resolve(name), "__annotations__", {}).get("return")
        if inspect.isclass(kind) and kind.__module__.startswith("driftlib") and kind not in known:
            names.add(f"{name}.return")
    classes = {name: kind for name in names if inspect.isclass(kind := resolve(name))}
    return names | {f"{name}.{each}" for name, kind in classes.items() for each in members(kind)}


def surface():
    things = {name: resolve(name) for name in sorted(public_names())}
    return {
        "names": {name: arguments(it) if callable(it) else None for name, it in things.items()},
        "commands": {command: flags(command) for command in cli._COMMANDS},
        "chapters": {chapter: parameters(chapter) for chapter in notebook.chapters()},
    }


def broken_calls(old, new):
    """Return why a call with the old arguments may fail, or mean something else, with the new."""
    now = {name: (at, kind, default) for at, (name, kind, default) in enumerate(new)}
    reasons = []
    for place, (name, kind, default) in enumerate(old):
        if name not in now:
            reasons.append(f"{name} is gone")
            continue
        new_place, new_kind, new_default = now.pop(name)
        if new_kind not in (kind, "POSITIONAL_OR_KEYWORD"):
            reasons.append(f"{name} is passed another way")
        elif kind in BY_POSITION and new_place != place:
            reasons.append(f"{name} has moved")
        if default not in (None, new_default):
            reasons.append(f"{name} has another default")
    needed = (name for name, (_, kind, default) in now.items() if not default and "VAR" not in kind)
    return reasons + [f"{name} is new and required" for name in needed]


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.json")), ids=lambda path: path.stem)
def release(request):
    return json.loads(request.param.read_text(encoding="utf-8"))


def test_every_name_takes_the_same_calls(release):
    broken = {}
    for name, old in release["names"].items():
        thing = resolve(name)
        if old is not None and (reasons := broken_calls(old, arguments(thing))):
            broken[name] = reasons
    assert broken == {}


def test_every_flag_keeps_its_default_and_choices(release):
    for command, old in release["commands"].items():
        assert command in cli._COMMANDS
        new = flags(command)
        for flag, was in old.items():
            assert new[flag]["default"] == was["default"], (command, flag)
            assert set(was["choices"]) <= set(new[flag]["choices"] or was["choices"])


def test_every_chapter_keeps_its_parameters(release):
    for chapter, old in release["chapters"].items():
        assert {name: parameters(chapter).get(name) for name in old} == old, chapter


@pytest.mark.parametrize(
    ("new", "reasons"),
    [
        (lambda a, b=1, d=3, *, c=2: 0, []),
        (lambda a, b=1, c=2: 0, []),
        (lambda a, b=1: 0, ["c is gone"]),
        (lambda a, d=3, b=1, *, c=2: 0, ["b has moved"]),
        (lambda a, *, b=1, c=2: 0, ["b is passed another way"]),
        (lambda a, b=2, *, c=2: 0, ["b has another default"]),
        (lambda a, b=1, *, c=2, d: 0, ["d is new and required"]),
    ],
)
def test_each_kind_of_break_is_found(new, reasons):
    assert broken_calls(arguments(lambda a, b=1, *, c=2: 0), arguments(new)) == reasons


if __name__ == "__main__":
    parts = (
        f'"{part}": {{\n' + ",\n".join(json.dumps({k: v})[1:-1] for k, v in entries.items()) + "\n}"
        for part, entries in surface().items()
    )
    print("{" + ",\n".join(parts) + "}")  # an entry a line


def test_a_package_still_has_its_modules_as_attributes():
    code = "import driftlib.streams as s; s.datasets.DATASETS, s.files.reader.read_stream"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
