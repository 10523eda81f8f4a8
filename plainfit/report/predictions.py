"""New rows with a formula's predictions beside them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plainfit.formula import Column, Formula
from plainfit.formula.inputs import outside_training, read_variable
from plainfit.formula.multiclass import against_rest, predicted_places, shares


def class_columns(formulas: Sequence[Formula], inputs: pd.DataFrame) -> dict[str, Any]:
    """From one classifier's formula, or one for each class: the probabilities, and the class."""
    outcomes = [formula.outcome for formula in formulas if formula.outcome]
    if len(formulas) == 1:
        chances = formulas[0].predict_proba(inputs)
        return {"probability": chances, "prediction": outcomes[0].classes(chances)}
    each, names = against_rest(formulas, inputs), [outcome.positive for outcome in outcomes]
    places = predicted_places(formulas, each)
    columns = {f"probability_{name}": own for name, own in zip(names, shares(each).T, strict=True)}
    return columns | {"prediction": np.array([*names, None], object)[places]}


def blanks(formulas: Sequence[Formula], inputs: pd.DataFrame) -> dict[str, NDArray[np.bool_]]:
    """For each column that the formulas read, the rows in which they find a gap."""
    return {
        source: read_variable(inputs, name, formula.columns.get(name, Column())).isna().to_numpy()
        for formula in formulas
        for name, source in formula.sources.items()
    }


def with_predictions(
    table: pd.DataFrame, inputs: pd.DataFrame, *formulas: Formula, level: float = 0.9
) -> tuple[pd.DataFrame, list[str]]:
    """And the names of the columns added: the prediction, any interval, and a check of the row."""
    first = formulas[0]
    added: dict[str, Any] = (
        class_columns(formulas, inputs) if first.outcome else {"prediction": first.evaluate(inputs)}
    )
    if first.spread:
        ends = first.spread.interval(added["prediction"], level, first.widths(inputs))
        added["prediction_low"], added["prediction_high"] = ends.T
    checks = np.where(pd.isna(added["prediction"]), "The formula is undefined. ", "").astype(object)
    for name, seen in {n: c for formula in formulas for n, c in formula.columns.items()}.items():
        new = "a value not seen" if seen.levels else "outside the range seen"
        checks[outside_training(inputs, name, seen)] += f"{name} is {new}. "
    for source, rows in blanks(formulas, inputs).items():
        checks[rows] += f"{source} is blank. "
    added["check"] = [check.strip() for check in checks]
    return with_columns(table, added)


def with_columns(table: pd.DataFrame, added: dict[str, Any]) -> tuple[pd.DataFrame, list[str]]:
    """And the names that they got, none of which replaces one of the table's own."""
    table, names = table.copy(deep=False), []
    for name, column in added.items():
        while name in table.columns:
            name += "_"
        table[name] = column
        names.append(name)
    return table, names
