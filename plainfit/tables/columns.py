"""A raw DataFrame's columns as numbers or as levels."""

import calendar
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plainfit.errors import PlainfitError
from plainfit.formula.dates import date_variables
from plainfit.formula.inputs import as_levels, as_numbers, read_texts
from plainfit.formula.notation import Notation, recorded, text_kind
from plainfit.formula.operators import Floats
from plainfit.tables.codes import without_codes
from plainfit.tables.dates import holds_moments

LARGEST_VALUE = 1e100
_MOST_CODES = 50
_BARE = Notation()
_CALENDAR = calendar.month_name, calendar.month_abbr, calendar.day_name, calendar.day_abbr


@dataclass(frozen=True)
class Numbers:
    values: Floats  # NaN in gaps
    notation: Notation = _BARE


@dataclass(frozen=True)
class Texts:
    codes: NDArray[np.intp]  # places in `levels`, -1 in gaps
    levels: list[str]
    notation: Notation = _BARE
    ranks: Mapping[str, int] = field(default_factory=dict)  # of levels that have an order


def prepare_variables(column: pd.Series) -> dict[str, Numbers | Texts]:
    """The variables that a column offers: itself, or the parts of its dates."""
    present = column.dropna() if column.dtype.kind in "OMmU" else column[:0]
    if (
        len(present)
        and not isinstance(column.dtype, pd.CategoricalDtype)
        and holds_moments(present)
    ):
        with suppress(PlainfitError):  # Text that is no sure date stays text.
            parts = date_variables(column).items()
            return {name: p for name, part in parts if (p := prepare_column(*part))}
    if isinstance(prepared := prepare_column(column), Numbers):
        values, codes = without_codes(prepared.values)
        gaps = (*prepared.notation.gaps, *(f"{code:.15g}" for code in codes))
        prepared = Numbers(values, replace(prepared.notation, gaps=gaps))
    return {str(column.name): prepared} if prepared else {}


def prepare_column(column: pd.Series, notation: Notation | None = None) -> Numbers | Texts | None:
    """None for dates and durations, which have no unit that a formula could show."""
    notation = notation or recorded(column) or _BARE
    if column.dtype.kind in "biufc":
        if column.dtype.kind == "b" or notation.kind in ("text", "code"):
            notation = Notation("truth" if column.dtype.kind == "b" else "number", notation.gaps)
        return Numbers(finite_numbers(column), notation)
    if (held := pd.api.types.infer_dtype(column)).startswith(("date", "time", "period")):
        return None
    if held == "boolean":  # Gaps make such a column one of objects.
        return Numbers(finite_numbers(column), Notation("truth", notation.gaps))
    if not isinstance(column.dtype, pd.CategoricalDtype) and _holds_numbers(column, notation):
        return Numbers(finite_numbers(column), replace(notation, kind="number"))
    codes, levels = as_levels(read_texts(column, notation))
    if notation.kind != "date":
        trimmed = ("",) if all(level and level == level.strip() for level in levels) else ()
        notation = Notation(text_kind(levels), notation.gaps or trimmed)
    return Texts(codes, levels, notation, _ranks(column, levels))


def _ranks(column: pd.Series, levels: list[str]) -> dict[str, int]:
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        order = as_levels(pd.Series(column.dtype.categories))[1]
    else:
        order = next((list(each) for each in _CALENDAR if {*levels} <= {*each}), [])
    return {level: rank for rank, level in enumerate(order)}


def _holds_numbers(column: pd.Series, notation: Notation) -> bool:
    distinct = pd.Series(column.dropna().unique(), dtype=object)
    few = 0 < len(distinct) <= min(_MOST_CODES, len(column) / 2)
    if notation.kind == "text" or (few and all(str(c) == c and c.isdigit() for c in distinct)):
        return False  # Digits that were read as text, or made text, are codes.
    numeric = pd.to_numeric(distinct, errors="coerce").notna()
    # Numbers with a stray word are a mistake to report, not hundreds of categories.
    return bool(numeric.all() or (numeric.sum() >= 10 and numeric.mean() >= 0.8))


def finite_numbers(column: pd.Series) -> Floats:
    values = as_numbers(column)
    huge = np.abs(values) > LARGEST_VALUE
    if huge.any():
        raise PlainfitError(
            f"Column {column.name!r} holds {values[huge][0]:g} in row {huge.argmax() + 1:,}; "
            f"replace it with a number below {LARGEST_VALUE:g} or leave its cell empty."
        )
    return values
