"""The label column: classes, or one tag against the rest; and columns that give it away."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from driftlib._utils.cells import clean, counted, key, listing, quoted
from driftlib.own_data.files.options import option
from driftlib.own_data.files.table import Table

_USUAL_NAMES = ("label", "class", "target", "y")
_NUMBER = re.compile(r"[-+]?\d{1,15}(\.\d*|,0{1,2})?(e[-+]?\d\d?)?")
_CODE = re.compile(r"[-+]?0\d|\d+e\d")  # 007 and 2E1 only look like numbers

_SAMPLE_ROWS = 5_000
_COMMON_NUMBER = 0.02  # of the rows
_LEAST_EXPECTED = 10  # disagreements; to have none of fewer may be chance
_MOST_LEFT = 0.05  # of the disagreements that chance would give


def default_label(table: Table, taken: Collection[str]) -> str:
    """Guess the label among the columns that have no other job."""
    free = [name for name in table.columns if name not in taken] or list(table.columns)
    usual = [name for word in _USUAL_NAMES for name in free if key(name) == word]
    nominal = [name for name in table.nominal if name not in taken]
    # In a bag of words, "class" may be a word; ARFF puts the real one last.
    name = usual[0] if usual and free[-1] not in nominal else (nominal or free)[-1]
    if len(table.columns) > 1:
        table.notes.append(
            f"{quoted(name)} is taken as the label; {option('label')} picks another."
        )
    return name


def gather_tags(table: Table, name: str, keep: Collection[str], has_tags: bool) -> None:
    """Join the columns over which an export has spread the tags of a row, as Jira's does."""
    by_pandas = re.compile(rf"{re.escape(name)}\.\d+")
    others = [
        it for it in table.columns if table.renamed.get(it) == name or by_pandas.fullmatch(it)
    ]
    others = [other for other in others if other not in keep]
    rows = [*zip(*(table.column(it) for it in [name, *others]), strict=True)] if others else []
    if not rows or (not has_tags and all(clean(row[-1]) for row in rows)):  # another field
        return
    tags = [tuple(dict.fromkeys(tag for cell in row for tag in tags_of(cell))) for row in rows]
    table.columns[name] = pd.Series(
        [it[0] if len(it) == 1 else it or None for it in tags], dtype=object
    )
    for other in others:
        del table.columns[other]
    table.notes.append(f"The tags in {listing(others)} count as those of {quoted(name)}.")


def read_labels(table: Table, name: str, positive: Any, whole: bool = True) -> np.ndarray:
    """Return one label a row, and None where the row has none.

    Unless the file is the ``whole`` stream, it may well have no label, or no positive one.
    """
    column, missing = table.column(name), {""} if name in table.nominal else table.blanks
    codes, cells = pd.factorize(column, use_na_sentinel=False)
    counts = np.bincount(codes)
    rows = {
        cell: count
        for cell, count in zip(cells, counts, strict=True)
        if isinstance(cell, tuple) or key(cell) not in missing or key(cell) == key(positive) != ""
    }
    if whole and not rows:
        raise ValueError(
            f"The label column {quoted(name)} is blank. Pass another {option('label')}."
        )
    if positive is not None:
        tags = {cell: [clean(cell), *tags_of(cell)] for cell in rows}
        known_tags = table.nominal.get(name) or {tag for it in tags.values() for tag in it}
        targets = _spellings_of(table, positive, known_tags, name in table.nominal, whole)
        classes = {cell: not targets.isdisjoint(tags[cell]) for cell in rows}
        if whole and not any(classes.values()):
            raise ValueError(
                f"No row has the label {quoted(positive)} in {quoted(name)}. "
                f"The labels are {listing(common_tags(rows))}."
            )
        if whole:
            table.notes.append(f"The label True means that {quoted(name)} has {quoted(positive)}.")
    else:
        if whole and name not in table.nominal:
            _check_not_measured(rows, name)
        classes = _classes(rows, name, table.notes, table.nominal.get(name, []))
    labels = np.array([classes.get(cell) for cell in cells], dtype=object)
    blank = pd.isna(labels)
    if blank.any():
        marks = [cell for cell in cells[blank] if clean(cell)]
        table.notes.append(
            f"No label in {counted(counts[blank].sum(), 'row')}"
            + (f", counting {listing(marks)} as blank (see {option('missing')})" if marks else "")
            + "; such rows are neither learned nor scored."
        )
        return labels[codes]
    return np.array(labels.tolist())[codes]


def meaning(cell: Any) -> Any:
    """Return what the label stands for: 1.0 is 1 and TRUE is true; 1.10 is not 1.1, nor 007 7."""
    spelling = key(cell).replace("−", "-")
    if not _CODE.match(spelling) and (number := whole_number(spelling)) is not None:
        return number
    return {"true": True, "false": False}.get(spelling, spelling)


def whole_number(spelling: str) -> int | None:
    number = _number(spelling)
    return int(number) if number is not None and number.is_integer() else None


def _number(spelling: str) -> float | None:
    return float(spelling.replace(",", ".")) if _NUMBER.fullmatch(spelling) else None


def _spellings_of(
    table: Table, positive: Any, tags: Collection[str], declared: bool, whole: bool
) -> set[str]:
    """Return those of the tags that mean the positive one."""
    wanted = table.conventions.get(f"label {clean(positive)}", clean(positive))
    if declared and wanted in tags:
        return {wanted}
    found = {tag for tag in tags if meaning(tag) == meaning(wanted)}
    if whole and not found and (number := _number(wanted)) is not None:  # 0.5 for 0.50
        for tag in (found := {tag for tag in tags if _number(tag) == number}):
            table.conventions[f"label {wanted}"] = tag
    return found


def tags_of(cell: Any) -> list[str]:
    if isinstance(cell, tuple):
        return [clean(tag) for tag in cell]
    tags = (tag.strip(" '\"") for tag in re.split("[,;|]", clean(cell).strip("[]{}")))
    return [tag for tag in tags if tag]


def common_tags(rows: Mapping[Any, int]) -> list[str]:
    """Return the tags of cells, given how many rows have each, with the commonest first."""
    tags: Counter[str] = Counter()
    for cell, count in rows.items():
        tags.update(dict.fromkeys(tags_of(cell), count))
    return [tag for tag, _ in tags.most_common()]


def _check_not_measured(cells: Iterable[Any], name: str) -> None:
    others = [it for it in map(meaning, cells) if isinstance(it, str) and it]
    if others and None not in map(_number, others) and not any(map(_CODE.match, others)):
        raise ValueError(
            f"The label column {quoted(name)} holds measurements such as {others[0]}, not classes. "
            f"Pass another {option('label')}."
        )


def _classes(
    rows: dict[Any, int], name: str, notes: list[str], declared: list[str]
) -> dict[Any, Any]:
    if any(isinstance(cell, tuple) and len(cell) > 1 for cell in rows):
        raise ValueError(
            f"Rows have several tags in {quoted(name)}. Pick one with {option('positive')}; "
            f"the most common are {listing(common_tags(rows))}."
        )
    meanings = {cell: meaning(cell) for cell in rows if clean(cell)}
    kinds = {type(value) for value in meanings.values()}
    if len({*map(meaning, declared)}) < len(set(declared)):
        return {cell: cell for cell in rows}
    if str not in kinds:
        return {cell: int(value) if int in kinds else value for cell, value in meanings.items()}
    if any(
        len(tags := tags_of(cell)) > 1 and meaning(tags[0]) in meanings.values() for cell in rows
    ):
        notes.append(
            f"Each combination of tags in {quoted(name)} is a class of its own; "
            f"{option('positive')} picks one tag."
        )
    uses: Counter[str] = Counter()
    for cell in meanings:
        uses[clean(cell)] += rows[cell]
    rarest_first = sorted(uses, key=lambda spelling: (uses[spelling], -len(spelling), spelling))
    commonest = {meaning(spelling): spelling for spelling in rarest_first}
    return {cell: commonest[value] for cell, value in meanings.items()}


def leaking(frame: pd.DataFrame, y: np.ndarray) -> Iterator[str]:
    """Yield the columns in which rows of one value nearly always share their label.

    Rare values count as one, so a refund that is blank or 0 in just one class is found too.
    """
    # Shuffled, since neighbours in the file often share a label anyway.
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~pd.isna(y)))[:_SAMPLE_ROWS]
    labels = pd.factorize(y[rows])[0]
    chance = 1 - np.sum((np.bincount(labels) / len(rows)) ** 2)
    for name, column in frame.select_dtypes([float, "category"]).items():
        values = pd.factorize(column.iloc[rows], use_na_sentinel=False)[0]
        least = max(2, _COMMON_NUMBER * len(rows)) if column.dtype.kind == "f" else 2
        values[np.bincount(values)[values] < least] = -1
        order = np.argsort(values, kind="stable")
        differ = (np.diff(labels[order]) != 0)[np.diff(values[order]) == 0]
        expected = chance * len(differ)
        if expected >= _LEAST_EXPECTED and differ.sum() <= _MOST_LEFT * expected:
            yield str(name)
