"""Tables that need no file."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class BuiltinTable:
    title: str
    target: str
    load: Callable[[], pd.DataFrame]


def builtin_tables() -> dict[str, BuiltinTable]:
    return {"diabetes": BuiltinTable("Diabetes progression", "progression", _diabetes)}


def _diabetes() -> pd.DataFrame:
    from sklearn.datasets import load_diabetes

    table: pd.DataFrame = load_diabetes(as_frame=True, scaled=False).frame
    return table.rename(
        columns={
            "bp": "blood_pressure",
            "s1": "cholesterol",
            "s2": "ldl",
            "s3": "hdl",
            "s4": "cholesterol_ratio",
            "s5": "log_triglycerides",
            "s6": "glucose",
            "target": "progression",
        }
    )
