"""Read a notebook's parameters, turn ``NAME=V1,V2`` into checked values, and put those in."""

import ast
import inspect
import math
import pathlib
import re
import typing
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

from nbformat import NotebookNode

from driftlib._utils.checks import unknown

_TYPE_NAMES = vars(typing) | {"typing": typing, "pathlib": pathlib, "Path": Path}
_WORDS: dict[type, dict[str, Any]] = {
    bool: {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False},
    NoneType: {"none": None, "null": None},
}
_EXPECTED = {bool: "true or false", int: "a whole number", float: "a number"}
_PATH = re.compile(r"(pathlib\.)?Path(\.\w+)?\([^()]*\)( / .*)?")
_CHOICES = re.compile(r"(?:.*: )?((?:[\w-]+, )*[\w-]+,? or [\w-]+)")  # such as "A, B or C"


class Parameter(NamedTuple):
    """One ``name: kind = default  # help`` of the cell tagged "parameters"."""

    kind: Any
    default: Any
    help: str


def declared(notebook: NotebookNode) -> dict[str, Parameter]:
    """Unlike ``papermill.inspect_notebook``, this sees unions, and lines with a second ``=``."""
    found = {}
    for cell in notebook.cells:
        for name, line in _declarations(cell):
            try:
                default = ast.literal_eval(line.value)
                kind: Any = {int: int | float, NoneType: Any}.get(type(default), type(default))
            except (ValueError, TypeError):
                default = ast.unparse(line.value)
                kind = Path if _PATH.fullmatch(default) else Any
            if isinstance(line, ast.AnnAssign):
                with suppress(NameError, SyntaxError):  # a type that only the notebook knows
                    kind = eval(ast.unparse(line.annotation).strip("'"), dict(_TYPE_NAMES))
            comment = _around(cell, line)[1].split("\n")[0].strip().lstrip("# ")
            if kind is str and (listed := _CHOICES.fullmatch(re.sub("[\"']", "", comment))):
                choices = tuple(re.split(",? or |, ", listed[1]))
                kind = Literal[choices] if default in choices else str
            found[name] = Parameter(kind, default, comment)
    return found


def with_values(notebook: NotebookNode, values: Mapping[str, Any]) -> NotebookNode:
    """Return a copy whose parameters have these values in place of their defaults.

    papermill sets them in a later cell, too late for a parameter that is computed from another.
    """
    copy = deepcopy(notebook)
    for cell in copy.cells:
        for name, line in reversed([*_declarations(cell)]):
            if name in values:
                before, after = _around(cell, line.value)
                cell.source = before + as_code(values[name]) + after
    return copy


def as_code(value: Any) -> str:
    """Return Python that gives the value, and needs no import."""
    if isinstance(value, Path):
        return f"__import__('pathlib').Path({value.as_posix()!r})"
    if isinstance(value, list):
        return f"[{', '.join(map(as_code, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(as_code, value))}{',' if len(value) == 1 else ''})"
    if isinstance(value, set):
        return f"set({as_code(sorted(value, key=repr))})"
    return f"float('{value}')" if value in (math.inf, -math.inf) else repr(value)


def statements(cell: NotebookNode) -> list[ast.stmt]:
    """Parse a cell without its magics. Lines and columns stay as they are."""
    try:
        return ast.parse(re.sub(r"(?m)^( *)[%!].*", r"\1pass", cell.source)).body
    except SyntaxError as error:
        if _has_parameters(cell):
            raise ValueError(f"The parameters cell is not valid Python: {error}.") from None
        return []  # a cell magic in another language


def _has_parameters(cell: NotebookNode) -> bool:
    """A notebook that papermill has run also sets its parameters in the cell that it injected."""
    tags = {*cell.metadata.get("tags", [])}
    return cell.cell_type == "code" and bool(tags & {"parameters", "injected-parameters"})


def _declarations(cell: NotebookNode) -> Iterator[tuple[str, Any]]:
    """Yield each parameter with its line, unless that reads it, as in ``path = Path(path)``."""
    for line in statements(cell) if _has_parameters(cell) else ():
        match line:
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name), value=ast.expr()):
                if not _uses(line, name, ast.Load):
                    yield name, line


def _uses(code: ast.AST, name: str, way: type[ast.expr_context]) -> bool:
    names = (node for node in ast.walk(code) if isinstance(node, ast.Name))
    return any(node.id == name and isinstance(node.ctx, way) for node in names)


def _around(cell: NotebookNode, node: Any) -> tuple[str, str]:
    """Return the code before a node, and after it. ``ast`` counts its columns in bytes."""
    lines = cell.source.encode().splitlines(keepends=True)
    before = [*lines[: node.lineno - 1], lines[node.lineno - 1][: node.col_offset]]
    after = b"".join(lines[node.end_lineno - 1 :])[node.end_col_offset :]
    return b"".join(before).decode(), after.decode()


def _check_not_overwritten(name: str, notebook: NotebookNode) -> None:
    """Refuse a parameter that other code sets again before anything has read it."""
    later: list[ast.stmt] = []
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        later += statements(cell)
        if line := dict(_declarations(cell)).get(name):
            later = [it for it in statements(cell) if it.lineno > line.lineno]
    for line in later:
        first: ast.AST = line
        if isinstance(line, ast.For) and _uses(line.target, name, ast.Store):
            first = line.iter  # the body reads the loop's own value
        if _uses(first, name, ast.Load):
            return
        is_harmless = isinstance(line, ast.AugAssign | ast.FunctionDef | ast.ClassDef)
        if _uses(line, name, ast.Store) and not is_harmless:
            raise ValueError(
                f"The notebook sets {name} again before it uses it, so a sweep would change "
                f"nothing. Remove this from its cell: {ast.unparse(line).splitlines()[0]}"
            )


def parse_grid(settings: Sequence[str], notebook: NotebookNode) -> dict[str, list[Any]]:
    parameters = declared(notebook)
    grid: dict[str, list[Any]] = {}
    for setting in settings:
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not equals:
            raise ValueError(f"Write a parameter as NAME=V1,V2, not {setting!r}.")
        if not parameters:
            raise ValueError(
                "The notebook has no parameters; tag the cell that sets them 'parameters'."
            )
        if name not in parameters:
            raise unknown("parameter", name, list(parameters))
        if name in grid:
            raise ValueError(f"{name} is given twice; list its values once, as {name}=V1,V2.")
        _check_not_overwritten(name, notebook)
        texts = _split(text)
        if "" in texts:
            raise ValueError(f'{setting!r} has an empty value; write "" for an empty string.')
        values = [_checked(name, text, parameters[name].kind) for text in texts]
        grid[name] = list({repr(value): value for value in values}.values())
    return grid


def _split(text: str) -> list[str]:
    """Split at the commas that are outside brackets and quotes."""
    parts, depth = [""], 0
    for token in re.findall(r"""(?<!\w)"[^"]*"|(?<!\w)'[^']*'|.""", text, flags=re.DOTALL):
        depth += (token in "[({") - (token in "])}")
        if token == "," and depth <= 0:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts]


def _checked(name: str, text: str, kind: Any) -> Any:
    try:
        return _convert(text, kind)
    except (ValueError, KeyError, SyntaxError):
        if get_origin(kind) is Literal:
            raise unknown(name, text, [*map(str, get_args(kind))]) from None
        expected = _EXPECTED.get(kind, f"of type {inspect.formatannotation(kind)}")
        raise ValueError(f"{name} must be {expected}, not {text!r}.") from None


def _convert(text: str, kind: Any) -> Any:
    outer, inner = get_origin(kind) or kind, get_args(kind)
    if outer in (Union, UnionType):
        for each in sorted(inner, key=lambda it: it in (str, Path)):  # which take anything
            with suppress(ValueError, KeyError, SyntaxError):
                return _convert(text, each)
        raise ValueError(text)
    if outer is Literal:
        return {str(value): value for value in inner}[_unquote(text)]
    if outer in (list, tuple, set, Sequence):
        if text[:1] + text[-1:] not in ("[]", "()", "{}" if outer is set else "[]"):
            raise ValueError(text)
        items = [*filter(None, _split(text[1:-1]))]
        if not (outer is tuple and inner and inner[-1] is not ...):  # one type for all
            inner = (inner[:1] or (Any,)) * len(items)
        values = [_convert(*each) for each in zip(items, inner, strict=True)]
        return values if outer is Sequence else outer(values)
    if outer in (str, Path):
        return outer(_unquote(text))
    if outer in _WORDS:
        return _WORDS[outer][text.lower()]
    if outer is int:
        return int(float(text) if re.fullmatch(r"\d{1,3}e\d", text) else text)
    if outer in (float, dict):
        value = float(text) if outer is float else ast.literal_eval(text)
        if not isinstance(value, outer) or value != value:  # NaN
            raise ValueError(text)
        return value
    collection = tuple if text.startswith("(") else list
    return _convert(text, None | int | float | bool | collection | dict | str)


def _unquote(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
