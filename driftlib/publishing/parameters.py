"""Read a notebook's parameters, turn ``NAME=V1,V2`` into checked values, and put those in."""

import ast
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from driftlib._utils.checks import unknown

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_EXPECTED = {
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
    "list": "a list in brackets, such as [1,2]",
    "tuple": "a tuple in brackets, such as (1,2)",
    "dict": 'a dictionary, such as {"a":1}',
}
_KIND_OF_DEFAULT = {int: "int | float", type(None): "Any"}
_NO_OVERWRITING = ast.AugAssign | ast.FunctionDef | ast.ClassDef
_PATH = re.compile(r"(pathlib\.)?Path(\.\w+)?\([^()]*\)( / .*)?")
_COLLECTIONS = {"list": list, "sequence": list, "tuple": tuple, "set": set}


@dataclass(frozen=True)
class Parameter:
    """One ``name: kind = default  # help`` of the cell tagged "parameters"."""

    name: str
    kind: str
    default: Any
    help: str

    @property
    def choices(self) -> list[str]:
        """The allowed strings, if the help ends like ``A, B or C`` and names the default."""
        listed = re.fullmatch(
            r"(?:.*: )?((?:[\w-]+, )*[\w-]+),? or ([\w-]+)", re.sub("[\"']", "", self.help)
        )
        choices = [*listed[1].split(", "), listed[2]] if listed else []
        return choices if self.kind == "str" and self.default in choices else []

    def convert(self, text: str) -> Any:
        try:
            value = _convert(text, ast.parse(self.kind, mode="eval").body)
        except (ValueError, KeyError, SyntaxError):
            expected = _EXPECTED.get(self.kind, f"of type {self.kind}")
            raise ValueError(f"{self.name} must be {expected}, not {text!r}.") from None
        if self.choices and value not in self.choices:
            raise unknown(self.name, value, self.choices)
        return value


def declared(notebook: NotebookNode) -> dict[str, Parameter]:
    """Unlike ``papermill.inspect_notebook``, this sees unions, and lines with a second ``=``."""
    found = {}
    for cell in filter(_has_parameters, notebook.cells):
        for name, line, value in _declarations(cell):
            try:
                default = ast.literal_eval(value)
                kind = _KIND_OF_DEFAULT.get(type(default), type(default).__name__)
            except (ValueError, TypeError):
                default = ast.unparse(value)
                kind = "Path" if _PATH.fullmatch(default) else "Any"
            if isinstance(line, ast.AnnAssign):
                kind = ast.unparse(line.annotation).strip("'")
            rest = cell.source.encode()[_span(cell, line).stop :].decode()
            found[name] = Parameter(name, kind, default, rest.split("\n")[0].strip().lstrip("# "))
    return found


def with_values(notebook: NotebookNode, values: Mapping[str, Any]) -> NotebookNode:
    """Return a copy whose parameters have these values in place of their defaults.

    papermill sets them in a later cell, too late for a parameter that is computed from another.
    """
    copy = deepcopy(notebook)
    for cell in filter(_has_parameters, copy.cells):
        for name, line, old in reversed([*_declarations(cell)]):
            if name in values:
                code, new, at = cell.source.encode(), as_code(values[name]), _span(cell, old)
                if len(getattr(line, "targets", [])) > 1:  # in `a = b = 1`, b keeps its value
                    end = _span(cell, line).stop
                    new, at = f"; {name} = {new}", slice(end, end)
                cell.source = (code[: at.start] + new.encode() + code[at.stop :]).decode()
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
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_code(k)}: {as_code(v)}" for k, v in value.items()) + "}"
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


def _declarations(cell: NotebookNode) -> Iterator[tuple[str, ast.stmt, ast.expr]]:
    """Yield each name that is set, but not from its own value as in ``path = Path(path)``."""
    for line in statements(cell):
        if isinstance(line, ast.Assign | ast.AnnAssign) and line.value is not None:
            for target in line.targets if isinstance(line, ast.Assign) else [line.target]:
                if isinstance(target, ast.Name) and not _uses(line, target.id, ast.Load):
                    yield target.id, line, line.value


def _uses(code: ast.AST, name: str, way: type[ast.expr_context]) -> bool:
    names = (node for node in ast.walk(code) if isinstance(node, ast.Name))
    return any(node.id == name and isinstance(node.ctx, way) for node in names)


def _span(cell: NotebookNode, node: Any) -> slice:
    """Return where a node is in the cell's bytes, in which ``ast`` counts its columns."""
    starts = [0, *(found.end() for found in re.finditer(b"\n", cell.source.encode()))]
    return slice(
        starts[node.lineno - 1] + node.col_offset, starts[node.end_lineno - 1] + node.end_col_offset
    )


def _check_not_overwritten(name: str, notebook: NotebookNode) -> None:
    """Refuse a parameter that other code sets again before anything has read it."""
    later: list[ast.stmt] = []
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        later += statements(cell)
        for found, line, _ in _declarations(cell) if _has_parameters(cell) else ():
            if found == name:
                later = [it for it in statements(cell) if it.lineno > line.lineno]
    for line in later:
        first: ast.AST = line
        if isinstance(line, ast.For) and _uses(line.target, name, ast.Store):
            first = line.iter  # the body reads the loop's own value
        if _uses(first, name, ast.Load):
            return
        if _uses(line, name, ast.Store) and not isinstance(line, _NO_OVERWRITING):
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
        values = [parameters[name].convert(text) for text in texts]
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


def _convert(text: str, kind: ast.expr) -> Any:
    if isinstance(kind, ast.BinOp):
        return _first_that_fits(text, [kind.left, kind.right])
    name = ast.unparse(kind)
    inner: list[ast.expr] = []
    if isinstance(kind, ast.Subscript):
        name = ast.unparse(kind.value)
        inner = kind.slice.elts if isinstance(kind.slice, ast.Tuple) else [kind.slice]
    match name.rpartition(".")[2].lower():
        case "none":
            return {"none": None, "null": None}[text.lower()]
        case "optional":
            return _first_that_fits(text, [*inner, ast.Constant(None)])
        case "union":
            return _first_that_fits(text, inner)
        case "literal":
            return {str(value): value for value in map(ast.literal_eval, inner)}[_unquote(text)]
        case "bool":
            return _BOOLEANS[text.lower()]
        case "int":
            return _integer(text)
        case "float":
            if math.isnan(float(text)):
                raise ValueError(text)
            return float(text)
        case "str":
            return _unquote(text)
        case "path":
            return Path(_unquote(text))
        case collection if collection in _COLLECTIONS:
            if text[:1] + text[-1:] not in ("[]", "()", "{}" if collection == "set" else "[]"):
                raise ValueError(text)
            items = [*filter(None, _split(text[1:-1]))]
            if collection == "tuple" and inner and ast.unparse(inner[-1]) != "...":
                return tuple(_convert(*each) for each in zip(items, inner, strict=True))
            return _COLLECTIONS[collection](
                _convert(item, inner[0] if inner else ast.Name("Any")) for item in items
            )
        case "dict":
            if not text.startswith("{") or not isinstance(value := ast.literal_eval(text), dict):
                raise ValueError(text)
            return value
    brackets = "tuple" if text.startswith("(") else "list"
    guesses = ["None", "int", "float", "bool", brackets, "dict", "str"]
    return _first_that_fits(text, [ast.Name(guess) for guess in guesses])


def _first_that_fits(text: str, kinds: Sequence[ast.expr]) -> Any:
    # Anything is a string or a path, so those come last.
    for kind in sorted(kinds, key=lambda kind: bool(re.search("str|Path", ast.unparse(kind)))):
        try:
            return _convert(text, kind)
        except (ValueError, KeyError, SyntaxError):
            continue
    raise ValueError(text)


def _integer(text: str) -> int:
    return int(float(text)) if re.fullmatch(r"\d{1,3}e\d", text) else int(text)


def _unquote(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
