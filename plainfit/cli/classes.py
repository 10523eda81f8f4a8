"""How `plainfit fit` tells classes from numbers."""

from typing import Any

import numpy as np
import pandas as pd

from plainfit.cli.terminal import say
from plainfit.errors import PlainfitError
from plainfit.formula.inputs import as_levels
from plainfit.problem.classes import class_name, class_names, holds_classes


def treats_as_classes(y: pd.Series, wanted: bool | None, flags: dict[str, Any]) -> bool:
    """`flags` are those that only classes have. A guess is said aloud."""
    given = [flag for flag, value in flags.items() if value is not None]
    numeric = y.dtype.kind in "biuf"
    if wanted is False and given:
        raise PlainfitError(f"{given[0]} is for classes, so leave out that or --numbers.")
    if wanted is False and not numeric:
        raise PlainfitError(
            f"The target {y.name!r} holds text such as {str(y.dropna().iloc[0])[:40]!r}; "
            "choose a column of numbers, or leave out --numbers."
        )
    if wanted is not None or given or not holds_classes(y):
        return bool(wanted or given)
    say(
        f"The target {y.name!r} has {len(class_names(y))} values, so it is treated as classes."
        + " Use --numbers to predict it as a number." * numeric
    )
    return True


def one_against_rest(y: pd.Series, positive: str) -> tuple[pd.Series, str]:
    """A target of two classes, and the name that it has for that one."""
    name = class_name(positive, names := class_names(y))
    if len(names) == 2:
        return y, name
    codes, levels = as_levels(y)
    merged = [*(name if level == name else f"not {name}" for level in levels), None]
    return pd.Series(np.array(merged, object)[codes], y.index, name=y.name), name
