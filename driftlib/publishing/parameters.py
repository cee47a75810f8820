"""Read a notebook's parameters cell, and turn ``NAME=V1,V2`` into checked values."""

import ast
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nbformat import NotebookNode

from driftlib._utils.checks import unknown
from driftlib.publishing.notebook import code_cells

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_EXPECTED = {
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
    "list": "a list in brackets, such as [1,2]",
    "dict": 'a dictionary, such as {"a":1}',
}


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
    cells = [cell for cell in code_cells(notebook) if "parameters" in cell.metadata.get("tags", [])]
    source = re.sub(r"(?m)^[%!].*", "", cells[0].source) if cells else ""
    try:
        statements = ast.parse(source).body
    except SyntaxError as error:
        raise ValueError(f"The parameters cell is not valid Python: {error}.") from None
    found = {}
    for line in statements:
        if not isinstance(line, ast.Assign | ast.AnnAssign) or line.value is None:
            continue
        name = ast.unparse(line.target if isinstance(line, ast.AnnAssign) else line.targets[0])
        try:
            default = ast.literal_eval(line.value)
            json.dumps(default)  # it goes into each run's record
            kind = {int: "int | float", type(None): "Any"}.get(
                type(default), type(default).__name__
            )
        except (ValueError, TypeError):
            default, kind = ast.unparse(line.value), "Any"
        if isinstance(line, ast.AnnAssign):
            kind = ast.unparse(line.annotation).strip("'")
        last = source.split("\n")[(line.end_lineno or line.lineno) - 1]
        comment = last.encode()[line.end_col_offset :].decode().strip().lstrip("# ")
        found[name] = Parameter(name, kind, default, comment)
    return found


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
        case "str" | "path":
            return _unquote(text)
        case "list" | "tuple" | "sequence":
            if text[:1] + text[-1:] not in ("[]", "()"):
                raise ValueError(text)
            items = filter(None, _split(text[1:-1]))
            return [_first_that_fits(item, inner or [ast.Name("Any")]) for item in items]
        case "dict":
            if not text.startswith("{") or not isinstance(value := ast.literal_eval(text), dict):
                raise ValueError(text)
            return value
    guesses = ["None", "int", "float", "bool", "list", "dict", "str"]
    return _first_that_fits(text, [ast.Name(guess) for guess in guesses])


def _first_that_fits(text: str, kinds: Sequence[ast.expr]) -> Any:
    # Anything is a string, so that comes last; `...` ends a tuple's type.
    named = [kind for kind in kinds if ast.unparse(kind) != "..."]
    for kind in sorted(named, key=lambda kind: "str" in ast.unparse(kind)):
        try:
            return _convert(text, kind)
        except (ValueError, KeyError, SyntaxError):
            continue
    raise ValueError(text)


def _integer(text: str) -> int:
    return int(float(text)) if re.fullmatch(r"\d{1,3}e\d", text) else int(text)


def _unquote(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
