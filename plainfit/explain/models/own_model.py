"""Which of a table's columns go to a model that was trained elsewhere."""

from collections.abc import Sequence

import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.tables.review import refuse_held_up


def model_inputs(
    table: pd.DataFrame, names: Sequence[str], count: int | None, target: str
) -> pd.DataFrame:
    """Those that the model names; if it names none, all but the target, which must be `count`."""
    for name in names:
        if name not in table.columns:
            raise PlainfitError(f"The model reads a column {name!r}; choose a table that has it.")
    refuse_held_up(table, names or set(table.columns) - {target})
    if names:
        return table[list(names)]
    inputs = table.loc[:, table.columns != target]
    if count not in (None, inputs.shape[1]):
        raise PlainfitError(
            f"The model reads {count:,} unnamed columns, and the table has {inputs.shape[1]:,} "
            "besides the target; name the target, or give a table of just the model's columns."
        )
    return inputs
