"""Units as people write them: read by pint, and found in a table's header."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import Any

import pandas as pd

from plainfit.errors import Option, PlainfitError, Sentence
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
# What people mean by these, where Pint knows nothing or reads Nm as yarn and pH as picohenry.
_MEANT = {"Nm": "(N*m)", "kNm": "(kN*m)", "Nmm": "(N*mm)", "pH": "dimensionless", "kph": "(km/h)"}
_ANY_CASE = "kg km cm kN kW kWh kV kJ kPa hPa psi bar Hz kHz rpm ppm mph lb lbs ft kcal sec ohm"
_CASED = {symbol.lower(): symbol for symbol in _ANY_CASE.split()}


@lru_cache(1024)
def read_unit(text: str) -> Unit | None:
    """None if it is no unit. Degrees Celsius and their like count as differences."""
    if (text := text.strip()).lower() in _PURE:
        return NONE
    for sign, code in _CURRENCIES.items():
        text = text.replace(sign, code)
    text = re.sub(
        r"(?i)(?:\bdeg(?:rees?)?\.?|[°º]) *(c(?:elsius)?|f(?:ahrenheit)?)\b", _degrees, text
    )
    text = re.sub("[A-Za-z]+", _respelled, re.sub("(?<=N)[-.](?=[cm]?m)", " ", text))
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


def _degrees(match: re.Match[str]) -> str:
    return f"deg{match[1][0].upper()}"


def _respelled(match: re.Match[str]) -> str:
    """A symbol that cannot be another in any case, or a name with capitals, as Pint writes it."""
    word = match[0]
    name = word.lower() if len(word) > 3 and (word.istitle() or word.isupper()) else word
    return _MEANT.get(word) or _CASED.get(word.lower()) or (word if word in _registry() else name)


def parse_unit(column: str, text: str) -> Unit:
    if (unit := read_unit(text)) is None:
        raise PlainfitError(
            f"The unit of {column!r}, {text!r}, is not known; write one such as m, kg/m**3, degC "
            "or USD, or 1 for a pure number."
        )
    return unit


def found_units(*tables: "pd.DataFrame | pd.Series[Any]") -> dict[str, str]:
    """Those in names such as `length (m)`, and those that `read_table` found in a row of units."""
    return {name: text for name, text in written_units(*tables).items() if read_unit(text)}


def written_units(*tables: "pd.DataFrame | pd.Series[Any]") -> dict[str, str]:
    """What stands where each column's unit would, be it a known unit or not."""
    found = {}
    for table in tables:
        written: Mapping[str, list[str]] = json.loads(table.attrs.get(UNITS, "{}"))
        for name in map(str, table.columns if isinstance(table, pd.DataFrame) else [table.name]):
            cells = [cell for cell in written.get(name, []) if not cell.startswith("--")]
            texts = [
                *(t for cell in cells for t in _bracketed(f"_{cell}") or [cell]),
                *_bracketed(name),
            ]
            if texts := [text.strip() for text in texts if text]:
                found[name] = next(filter(read_unit, texts), texts[0])
    return found


def unit_readings(units: Mapping[str, str], written: Mapping[str, str]) -> Iterator[str]:
    """How each of the `units` was read, and which of the `written` ones were not."""
    readings = {}
    for name, text in units.items():
        powers = parse_unit(name, text).symbols.items()
        spelled = Unit({_registry().get_name(s): power for s, power in powers}, {"": 1})
        readings[text] = f"{text!r} as {spelled if powers else 'a pure number'}"
    yield f"Units are read as follows: {', '.join(readings.values())}."
    for name, text in written.items():
        if name not in units:
            why = "was not given as its unit" if read_unit(text) else "is not a known unit"
            yield Sentence(
                f"Column {name!r} is taken as a pure number, since {text!r} {why}; give one in ",
                Option("units"),
                ".",
            )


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
