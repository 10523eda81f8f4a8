"""Units as people write them: read by pint, and found in a table's header."""

import json
import math
import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.formula.units import NONE, Unit

# In a frame's attrs: each column's cells in the rows of units, as JSON, which is quick to copy.
UNITS = "plainfit.units"

_PURE = ("", "1", "-", "\N{EN DASH}", "none", "unitless")
_CURRENCIES = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR"}
_BRACKETED = re.compile(r".*\S\s*(?:\[([^\[\]]+)\]|\(((?:[^()]|\([^()]*\))+)\))")
# Pint works out any arithmetic, so a number may only be an exponent, and may not have one itself.
_EXPONENT = re.compile(r"\*\*(?:-?\d{1,2}(?:\.\d+)?|\(-?\d{1,2}(?:[./]\d+)?\))(?![\d.]| *\*\*)")
_REST = re.compile(r"(?:[^\W\d]|[*/() %°·]|\b1(?= */)|(?<=[^\W\d])2(?=[^\W\d]))*")
_RAISED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_LONGEST = 60


@lru_cache(1024)
def read_unit(text: str) -> Unit | None:
    """None if it is no unit. Degrees Celsius and their like count as differences."""
    if (text := text.strip()).lower() in _PURE:
        return NONE
    for sign, code in _CURRENCIES.items():
        text = text.replace(sign, code)
    text = re.sub("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+", lambda raised: "^" + raised[0].translate(_RAISED), text)
    text = re.sub(r" *(?:\^|\*\*) *|(?<=[^\W\d])(?=-?\d\b)", "**", text)
    rest = _EXPONENT.sub(" ", text)
    if len(text) > _LONGEST or "**" in rest or not _REST.fullmatch(rest):
        return None
    registry, unit = _registry(), NONE
    try:
        for name, power in registry.parse_units_as_container(text).items():
            one = registry.Quantity(1.0, name) - registry.Quantity(0.0, name)
            bases = {**one.dimensionality, "size": math.log(one.to_root_units().magnitude)}
            unit *= Unit({registry.get_symbol(name).removeprefix("Δ"): 1}, bases) ** float(power)
    except Exception:  # For bad text, pint raises a dozen kinds, from its tokenizer's on.
        return None
    return unit


def parse_unit(column: str, text: str) -> Unit:
    if (unit := read_unit(text)) is None:
        raise PlainfitError(
            f"The unit of {column!r}, {text!r}, is not known; write one such as m, kg/m**3, degC "
            "or USD, or 1 for a pure number."
        )
    return unit


def found_units(*tables: "pd.DataFrame | pd.Series[Any]") -> dict[str, str]:
    """Those in names such as `length (m)`, and those that `read_table` found in a row of units."""
    found = {}
    for table in tables:
        written: Mapping[str, list[str]] = json.loads(table.attrs.get(UNITS, "{}"))
        for name in map(str, table.columns if isinstance(table, pd.DataFrame) else [table.name]):
            cells = [cell for cell in written.get(name, []) if not cell.startswith("--")]
            texts = [
                *(t for cell in cells for t in _bracketed(f"_{cell}") or [cell]),
                *_bracketed(name),
            ]
            if known := [text for text in texts if text and read_unit(text)]:
                found[name] = known[0].strip()
    return found


def _bracketed(text: str) -> tuple[str, ...]:
    match = _BRACKETED.fullmatch(text) if len(text) < 4 * _LONGEST else None
    return match.groups() if match else ()


@cache
def _registry() -> Any:
    import pint  # It takes a third of a second, so only tables with units pay.

    registry: Any = pint.UnitRegistry()
    for code in (*_CURRENCIES.values(), "CHF", "CAD", "AUD", "CNY"):
        registry.define(f"{code} = [{code.lower()}]")
    return registry
