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
    return {
        "diabetes": BuiltinTable("Diabetes progression", "progression", _diabetes),
        "tumours": BuiltinTable("Breast tumours, benign or malignant", "diagnosis", _tumours),
    }


def _tumours() -> pd.DataFrame:
    """The Wisconsin diagnostic table, with the mean of each measure of the cell nuclei."""
    from sklearn.datasets import load_breast_cancer

    bunch = load_breast_cancer(as_frame=True)
    table: pd.DataFrame = bunch.data.filter(like="mean ")
    table = table.rename(columns=lambda name: name.removeprefix("mean ").replace(" ", "_"))
    return table.assign(diagnosis=bunch.target_names[bunch.target].tolist())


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
