"""Fits a table to a model that was trained elsewhere, so that it gets the values that it knows."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from plainfit.errors import Option, PlainfitError
from plainfit.explain.models.categories import match_table, respelled
from plainfit.explain.models.predictor import Predictor
from plainfit.formula.inputs import as_numbers
from plainfit.tables.codes import missing_codes
from plainfit.tables.names import match_name
from plainfit.tables.review import refuse_held_up

# How files respell a name, least first: LightGBM its spaces, and ONNX every odd character.
_RESPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    partial(re.sub, r"\s", "_"),
    partial(re.sub, r"\W", "_"),
    lambda name: re.sub(r"[\W_]+", "_", name).strip("_"),
)
_CHECKED_ROWS, _FEWEST_OF_A_CLASS = 1000, 5


def for_table(
    model: Predictor, table: pd.DataFrame, target: str, gap_code: float | None = None
) -> tuple[Predictor, pd.DataFrame]:
    """With the columns that the model names, or else all but the target, which may be empty.

    `gap_code` is the number that the model was told stands for a gap, or NaN if none does.
    """
    facts = model.facts
    names = _find_inputs(facts.inputs, table.columns)
    target = target and match_name(target, table.columns)
    refuse_held_up(table, names or set(table.columns) - {target})
    inputs = table[names] if names else table.loc[:, table.columns != target]
    if not names and facts.width not in (None, inputs.shape[1]):
        raise PlainfitError(
            f"The model reads {facts.width:,} unnamed columns, and the table has "
            f"{inputs.shape[1]:,} besides the target; name the target, or give a table of just "
            "the model's columns."
        )
    inputs, spellings = match_table(inputs, facts.categories)
    gap_code = facts.gap_code if gap_code is None else gap_code
    matched = model.wrapped(partial(_as_trained, spellings, facts.inputs, gap_code))
    if facts.kind == "XGBoost" and gap_code is None:
        _refuse_gap_codes(matched, inputs)
    whole = inputs.dropna()[:_CHECKED_ROWS]
    if facts.decides and len(whole):
        _refuse_misplaced_classes(matched, whole)
    lone = (
        target and not facts.outputs and matched(whole[:1] if len(whole) else inputs[:1]).size == 1
    )
    return matched.named([target]) if lone else matched, inputs


def _find_inputs(names: Sequence[str], labels: Iterable[Any]) -> list[Any]:
    found: dict[str, Any] = {}
    left = list(labels)
    for respell in _RESPELLINGS:
        columns: dict[str, list[Any]] = {}
        for label in left:
            columns.setdefault(respell(str(label)), []).append(label)
        for name in (name for name in names if name not in found):
            alike = columns.pop(respell(name), [])
            if alike[1:]:
                raise PlainfitError(
                    f"The model reads a column {name!r}, which could be {alike[0]!r} or "
                    f"{alike[1]!r}; name the columns as the model does."
                )
            found |= dict.fromkeys([name], alike[0]) if alike else {}
        taken = set(found.values())
        left = [label for label in left if label not in taken]
    for name in (name for name in names if name not in found):
        raise PlainfitError(f"The model reads a column {name!r}; choose a table that has it.")
    return [found[name] for name in names]


def _as_trained(
    spellings: Mapping[Any, Mapping[str | None, Any]],
    names: Sequence[str],
    gap_code: float | None,
    function: Callable[[Any], Any],
    rows: Any,
) -> Any:
    if not isinstance(rows, pd.DataFrame):
        return function(rows if gap_code is None else np.where(rows == gap_code, np.nan, rows))
    rows = respelled(rows if gap_code is None else rows.mask(rows == gap_code), spellings)
    return function(rows.set_axis(list(names), axis=1) if names else rows)


def _refuse_gap_codes(model: Predictor, inputs: pd.DataFrame) -> None:
    """XGBoost's files do not record its option `missing`, so a likely one must be stated."""
    for name, column in inputs.select_dtypes("number").items():
        for code in missing_codes(as_numbers(column)):
            rows = inputs[column == code][:_CHECKED_ROWS]
            if (model(rows) != model(rows.assign(**{str(name): np.nan}))).any():
                raise PlainfitError(
                    f"Column {name!r} holds {code:g}, and XGBoost's file does not say whether the "
                    f"model was trained with missing={code:g}; set ",
                    Option("gap_code"),
                    f" to {code:g} if it was, and to nan if not.",
                )


def _refuse_misplaced_classes(model: Predictor, rows: pd.DataFrame) -> None:
    """Each class's output must be higher on the rows that the model gives that class."""
    outputs = model(rows)
    choices = model.choices(rows, outputs.shape[1])
    if choices is None:
        return
    for output, chosen in zip(outputs.T, choices.T[-outputs.shape[1] :], strict=True):
        enough = _FEWEST_OF_A_CLASS <= chosen.sum() <= len(chosen) - _FEWEST_OF_A_CLASS
        if enough and output[chosen].mean() < output[~chosen].mean():
            raise PlainfitError(
                "The model's outputs do not follow the classes that it predicts; save it with one "
                "probability or score for each class."
            )
