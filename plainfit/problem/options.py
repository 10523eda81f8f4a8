"""The options of a search, each declared once.

A field here is an argument of the estimators, a flag of `plainfit fit` and a checked setting. A
field of the same name in the contracts' `SearchSettings` brings it to the page and to studies.
The command reads this before it knows what to do, so it imports nothing slow.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from functools import partial
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from plainfit.errors import Option, PlainfitError

MAX_SIZE = 100  # a longer formula would not fit the kernel's programs
MAX_FOLDS = 200  # each has a search of its own in memory
_LONGEST_LABEL = 4000
LOSSES = ("auto", "squared", "relative", "ratio", "absolute", "poisson")
FORM_NAMES = ("formula", "card", "tree", "rules")


def wrong_value(name: str, wanted: str, value: object) -> PlainfitError:
    return PlainfitError("Set ", Option(name), f" to {wanted}, not to {value!r}.")


def check_count(name: str, value: object, low: int, high: int | None = None) -> int:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if whole and isinstance(value, Integral) and low <= int(value) <= (high or int(value)):
        return int(value)
    span = f"of at least {low}" if high is None else f"from {low} to {high}"
    raise wrong_value(name, f"a whole number {span}", value)


def check_choice(name: str, value: object, choices: Sequence[str]) -> str:
    if value not in choices:
        raise wrong_value(name, " or ".join(map(repr, choices)), value)
    return str(value)


def _share(name: str, value: object) -> float:
    if not (isinstance(value, Real) and 0 <= float(value) <= 0.5):
        raise wrong_value(name, "a share between 0 and 0.5", value)
    return float(value)


def _switch(name: str, value: object) -> bool:
    if value not in (True, False):
        raise wrong_value(name, "True or False", value)
    return bool(value)


def _folds(name: str, value: object) -> object:
    if hasattr(value, "get_n_splits") or (
        isinstance(value, Iterable) and not isinstance(value, str)
    ):
        return value
    return check_count(name, value, 2, MAX_FOLDS)


def _texts(name: str, given: object) -> tuple[str, ...]:
    items = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return tuple(dict.fromkeys(map(str, items)))


def _forms(name: str, given: object) -> tuple[str, ...]:
    names = {part.strip() for text in _texts(name, given) for part in text.split(",")}
    if not names or not names <= {"any", *FORM_NAMES}:
        raise wrong_value(name, f"'any', or to some of {', '.join(map(repr, FORM_NAMES))}", given)
    return ("any",) if "any" in names else tuple(each for each in FORM_NAMES if each in names)


def _sensitivity(name: str, value: object) -> float:
    if isinstance(value, bool) or not (isinstance(value, Real) and 0 < float(value) <= 1):
        raise wrong_value(name, "a share above 0 and at most 1, such as 0.95", value)
    return float(value)


def _bounds(name: str, given: Any) -> tuple[float | None, float | None]:
    """NaN is the contracts' way to leave a side open."""
    try:
        sides = given.split(",") if isinstance(given, str) else given
        low, high = (math.nan if side is None or side == "" else float(side) for side in sides)
    except (TypeError, ValueError):
        wanted = "0,100 or 0," if isinstance(given, str) else "(0, 100) or (0, None)"
        raise wrong_value(name, f"a low and a high, such as {wanted}", given) from None
    if low >= high or low == math.inf or high == -math.inf:
        raise wrong_value(name, "a low that is below its high", (low, high))
    return None if math.isnan(low) else low, None if math.isnan(high) else high


def _units(name: str, given: Any) -> dict[str, str]:
    """From a mapping, or from texts such as "length=m". The text "header" gets an empty key."""
    if hasattr(given, "items"):
        return {str(column): str(unit) for column, unit in sorted(given.items(), key=str)}
    pairs = [text.rpartition("=") for text in _texts(name, given)]
    for column, _, text in pairs:
        if not column and text != "header":
            raise wrong_value(name, "a column and its unit, such as 'length=m'", text)
    return {column.strip(): unit for column, _, unit in pairs}


def _labels(name: str, given: Any) -> dict[str, str]:
    """Each as text, though it may be given as a mapping with a meaning, a unit and codes."""
    if not hasattr(given, "items"):
        raise wrong_value(name, "a dict from each column to its label", given)
    texts = {}
    for column, label in sorted(given.items(), key=str):
        parts = label if isinstance(label, Mapping) else {"meaning": label}
        parts = parts if {*parts} & {"meaning", "unit", "codes"} else {"codes": parts}
        meaning, unit, codes = (parts.get(key) or "" for key in ("meaning", "unit", "codes"))
        if isinstance(codes, Mapping):
            codes = "; ".join(f"{k}={str(said).replace(';', ',')}" for k, said in codes.items())
        texts_only = all(isinstance(part, str) for part in (meaning, unit, codes))
        if not texts_only or {*parts} - {"meaning", "unit", "codes"}:
            wanted = f"a text for {column!r}, or a dict of its 'meaning', 'unit' and 'codes'"
            raise wrong_value(name, wanted, label)
        meaning = f"{meaning or column} ({unit})" if unit else meaning
        texts[str(column)] = _line(name, f"{meaning}; {codes}" if codes else meaning)
    return {column: text for column, text in texts.items() if text}


def _line(name: str, given: object) -> str:
    if not isinstance(given, str) or len(given) > _LONGEST_LABEL:
        wanted = f"text of at most {_LONGEST_LABEL:,} characters"
        raise wrong_value(name, wanted, given[:40] + "..." if isinstance(given, str) else given)
    return " ".join(given.split())


def _template(name: str, given: object) -> str:
    from plainfit.formula.template import Template

    return Template(str(given)).text


def _operators(name: str, given: Any) -> tuple[str, ...]:
    from plainfit.formula.operators import check_operators

    return check_operators(given)


@dataclass(frozen=True)
class Declaration:
    # From the option's name and any value but None, to the value that the search reads.
    check: Callable[[str, Any], object]
    # The rest is for the command. A flag of type list[str] can be repeated.
    type: object
    metavar: str
    help: str
    flag: str = ""  # if not the option's name
    columns: bool = False  # it names columns, which are then read and not left out


def _option(default: object, *facts: Any, **more: Any) -> Any:
    return field(default=default, metadata={"declaration": Declaration(*facts, **more)})


def _count(default: int | None, help: str, low: int, high: int | None = None) -> Any:
    return _option(default, partial(check_count, low=low, high=high), int, "N", help)


def _list(metavar: str, help: str, **more: Any) -> Any:
    return _option((), _texts, list[str], metavar, f"{help} Repeatable.", **more)


@dataclass(eq=False, repr=False)
class SearchOptions:
    """As a person gave them. None leaves the choice to the engine."""

    operators: Iterable[str] | None = _option(
        None,
        _operators,
        str,
        "LIST",
        "The operators to use, such as '+ - * / sqrt log sin >'.",
    )
    max_size: int | None = _count(None, "The largest size of a formula, in symbols.", 1, MAX_SIZE)
    max_variables: int | None = _count(None, "The most variables in a formula.", 1)
    _: KW_ONLY
    max_constants: int | None = _count(None, "The most constants in a formula.", 0)
    max_terms: int | None = _count(
        None, "The most effects (12), conditions on a card (6), leaves (8) or rules (5).", 1
    )
    forms: str | Sequence[str] | None = _option(
        None, _forms, str, "LIST", "Some of formula, card, tree and rules, with commas; or any."
    )
    points: bool = _option(False, _switch, bool, "", "The same as --forms card.")
    sensitivity: float | None = _option(
        None, _sensitivity, float, "SHARE", "Set the threshold to find this share of the positives."
    )
    digits: int | None = _count(None, "The most digits in a constant.", 1, 15)
    required_variables: Sequence[str] = _list(
        "NAME", "A column that must be used.", flag="--require", columns=True
    )
    excluded_variables: Sequence[str] = _list("NAME", "A column to leave out.", flag="--exclude")
    start_from: Sequence[Any] = _list("TEXT", "A formula to start from.")
    increasing: Sequence[str] = _list(
        "NAME", "A column with which the target never falls.", columns=True
    )
    decreasing: Sequence[str] = _list(
        "NAME", "A column with which the target never rises.", columns=True
    )
    bounds: Sequence[float | None] | None = _option(
        None, _bounds, str, "LOW,HIGH", "What a formula stays between. Either may be left empty."
    )
    units: Mapping[str, str] | None = _option(
        None,
        _units,
        list[str],
        "NAME=UNIT",
        "A column's unit, or the target's. 'header' takes those in the file. Repeatable.",
        flag="--unit",
    )
    template: str | None = _option(
        None, _template, str, "TEXT", "The outer form, such as 'f(a, b)*speed**n'."
    )
    loss: str = _option(
        "auto",
        partial(check_choice, choices=LOSSES),
        str,
        "NAME",
        "The error to make small: squared, relative, ratio, absolute, poisson, or auto.",
    )
    validation_fraction: float | None = _option(
        None, _share, float, "SHARE", "A share of rows to keep back: none, or 0.3 as in the paper."
    )
    cv: Any = _option(  # noqa: RUF009
        None, _folds, int, "N", "The number of folds for cross-validation."
    )
    labels: Mapping[str, Any] | None = _option(
        None, _labels, Path, "FILE", "A table or JSON of each column's meaning, unit and codes."
    )
    title: str | None = _option(None, _line, str, "TEXT", "A title for the model and its report.")
    action: str | None = _option(
        None, _line, str, "TEXT", "What a card says to do with a positive row, such as 'refer'."
    )


OPTIONS: dict[str, Declaration] = {f.name: f.metadata["declaration"] for f in fields(SearchOptions)}
