"""New rows with a formula's predictions beside them."""

from typing import Any

import numpy as np
import pandas as pd

from plainfit.formula import Formula
from plainfit.formula.inputs import outside_training


def with_predictions(
    table: pd.DataFrame, inputs: pd.DataFrame, formula: Formula, level: float = 0.9
) -> tuple[pd.DataFrame, list[str]]:
    """And the names of the columns added: the prediction, any interval, and a check of the row."""
    values = formula.evaluate(inputs)
    added: dict[str, Any] = {"prediction": values}
    if formula.spread:
        added["prediction_low"], added["prediction_high"] = formula.spread.interval(values, level).T
    checks = np.where(np.isnan(values), "The formula is undefined. ", "").astype(object)
    for name, seen in formula.columns.items():
        new = "a value not seen" if seen.levels else "outside the range seen"
        checks[outside_training(inputs, name, seen)] += f"{name} is {new}. "
        if name in inputs:
            checks[inputs[name].isna().to_numpy()] += f"{name} is blank. "
    added["check"] = [check.strip() for check in checks]
    table, names = table.copy(deep=False), []
    for name, column in added.items():
        while name in table.columns:
            name += "_"
        table[name] = column
        names.append(name)
    return table, names
