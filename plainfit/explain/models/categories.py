"""Matches a table's categories to those that a model was trained on, or refuses the table."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from plainfit.errors import Option, PlainfitError
from plainfit.formula.inputs import as_levels
from plainfit.formula.notation import recorded
from plainfit.report.sentences import listed

Levels = tuple[str, ...] | tuple[float, ...]
# Each categorical input's place and levels. Without places, they are the text columns, in order.
Categories = tuple[tuple[int | None, Levels], ...]

LOST = "\N{REPLACEMENT CHARACTER}"  # a letter of a level that its file does not hold
# `pandas.read_csv` makes gaps of these words, so most models were trained on them as gaps.
_PANDAS_GAPS = ("None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "<NA>", "#N/A", "#NA")


def of_estimator(model: Any, inputs: Sequence[str]) -> Categories:
    """Those of a scikit-learn model's encoders that read the table's own columns."""
    found: list[tuple[int | None, Levels]] = []
    for name, held in _encoded(model, inputs):
        levels = [level for level in held.tolist() if pd.notna(level)]
        if name in inputs and all(isinstance(level, str) for level in levels):
            found.append((inputs.index(name), tuple(levels)))
        elif name in inputs and all(isinstance(level, int | float) for level in levels):
            found.append((inputs.index(name), tuple(map(float, levels))))
    return tuple(found)


def _encoded(model: Any, names: Sequence[str]) -> Iterator[tuple[str, Any]]:
    if steps := getattr(model, "steps", None):
        parts = [step for _, step in steps if type(step).__name__ != "SimpleImputer"][:1]
    else:
        parts = [part for _, part, _ in getattr(model, "transformers_", ())]
        inner = ("best_estimator_", "estimator_", "_preprocessor")
        parts += [part for name in inner if (part := getattr(model, name, None)) is not None]
    for part in parts:
        yield from _encoded(part, getattr(part, "feature_names_in_", names if steps else ()))
    if len(held := getattr(model, "categories_", ())) == len(names):
        yield from zip(names, held, strict=True)


def match_table(
    table: pd.DataFrame, categories: Categories
) -> tuple[pd.DataFrame, dict[Any, dict[str | None, Any]]]:
    """The table, with those categories as text that it held as numbers; and for each category,
    the model's own level for each text. None stands for a gap."""
    texts = list(table.select_dtypes(exclude=["number", "bool"]))
    if any(place is None for place, _ in categories) and len(texts) != len(categories):
        raise PlainfitError(
            f"The model's file does not say which {len(categories)} of its columns are categories, "
            f"and the table has {len(texts)} of text; name those columns in the option ",
            Option("text"),
            ".",
        )
    table, spellings = table.copy(), {}
    for at, (place, levels) in enumerate(categories):
        label = texts[at] if place is None else table.columns[place]
        if levels:
            spellings[label] = _match(table[label], levels)
            if isinstance(levels[0], str):
                codes, own = as_levels(table[label])
                table[label] = pd.array(np.array([*own, None], object)[codes], "str")
    return table, spellings


def respelled(rows: pd.DataFrame, spellings: Mapping[Any, Mapping[str | None, Any]]) -> Any:
    rows = rows.copy(deep=False)
    for label, known in spellings.items():
        codes, texts = as_levels(rows[label])
        numeric = any(isinstance(level, float) for level in known.values())
        # A level that the model never saw goes to it as it is.
        levels = [known.get(text, _key(text) if numeric else text) for text in texts]
        column = pd.Series(np.array([*levels, known.get(None)], object)[codes], rows.index)
        rows[label] = pd.to_numeric(column, errors="coerce") if numeric else column.astype("str")
    return rows


def _match(column: pd.Series, levels: Levels) -> dict[str | None, Any]:
    # A model that was trained on `astype(str)` knows a gap as a word.
    found: dict[str | None, Any] = {None: "nan" if "nan" in levels else None}
    notation, exact = recorded(column), set(levels)
    for word in exact & set(notation.gaps if notation else ()) - {"", "nan"}:
        raise PlainfitError(
            f"The model knows {word!r} as a category of {column.name!r}, but it was read as a gap; "
            "name the column in the option ",
            Option("text"),
            ".",
        )
    alike: dict[str | float, list[str | float]] = {}
    for level in levels:
        alike.setdefault(_key(level), []).append(level)
    cut = [level for level in levels if isinstance(level, str) and level.endswith(LOST)]
    codes, texts = as_levels(column)
    for text in texts:
        same = [text] if text in exact else alike.get(_key(text))
        same = same or [c for c in cut if len(c) == len(text) and text.startswith(c.rstrip(LOST))]
        if same[1:] or (same and same[0] in cut and same[0] in found.values()):
            raise PlainfitError(
                f"{text!r} in column {column.name!r} could be more than one of the model's "
                "categories; give them plainly different names, and train the model again."
            )
        if same or text in _PANDAS_GAPS:
            found[text] = same[0] if same else found[None]
    strangers = [at for at, text in enumerate(texts) if text not in found]
    if 2 * np.isin(codes, strangers).sum() > (codes >= 0).sum():
        raise PlainfitError(
            f"Column {column.name!r} holds {listed([repr(texts[at]) for at in strangers[:3]])}, "
            f"but the model was trained on categories such as {listed(list(map(repr, levels[:3])))}"
            "; give the table as the model saw it."
        )
    return found


def _key(level: str | float) -> str | float:
    """The same for 1, 1.0, "01" and "TRUE", which differ only in how a file was read."""
    text = str(level).strip()
    with suppress(ValueError):
        if np.isfinite(number := float({"true": "1", "false": "0"}.get(text.lower(), text))):
            return number
    return text
