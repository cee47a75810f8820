"""Checks of a parameter's value. It imports nothing heavy, so that the flags can use it."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from math import inf, isfinite, nan
from numbers import Integral, Real
from typing import Any


def check_integer(name: str, value: Any, minimum: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")


def check_number(
    name: str, value: Any, *, above: float = -inf, minimum: float = -inf, maximum: float = inf
) -> None:
    """Refuse anything but a finite number within the given limits."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else nan
    if not (isfinite(number) and number > above and minimum <= number <= maximum):
        limits = {"above": above, "at least": minimum, "at most": maximum}
        wanted = "".join(f", {word} {at:g}" for word, at in limits.items() if isfinite(at))
        raise ValueError(f"{name} must be a finite number{wanted}, not {value!r}.")


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if not any(value is it or (isinstance(value, str) and value == it) for it in choices):
        listed, hint = ", ".join(map(repr, choices)), did_you_mean(value, choices)
        raise ValueError(f"{name} must be one of {listed}, not {value!r}.{hint}")


def unknown(kind: str, name: str, choices: Collection[str]) -> ValueError:
    """Return the error for a name that is not among the choices, with the nearest of them."""
    hint = did_you_mean(name, choices)
    return ValueError(f"There is no {kind} {name!r}.{hint} Choose from: {', '.join(choices)}.")


def did_you_mean(value: Any, choices: Iterable[Any]) -> str:
    """Return a sentence that names the nearest choice, if one is near."""
    folded = {str(choice).lower(): str(choice) for choice in choices}
    close = get_close_matches(str(value).strip().lower(), folded, n=1)
    return f" Did you mean {folded[close[0]]!r}?" if close else ""
