"""Short formulas that predict a table's target, and that you find easy to read."""

from importlib import import_module
from typing import TYPE_CHECKING

from plainfit.errors import PlainfitError, PlainfitWarning

if TYPE_CHECKING:
    from plainfit.estimators.classifier import SymbolicClassifier
    from plainfit.estimators.regressor import SymbolicRegressor
    from plainfit.explain import Explainer
    from plainfit.formula import Formula
    from plainfit.tables import read_table
    from plainfit.taste import Taste

__all__ = [
    "Explainer",
    "Formula",
    "PlainfitError",
    "PlainfitWarning",
    "SymbolicClassifier",
    "SymbolicRegressor",
    "Taste",
    "read_table",
]

# Loaded on first use, so that a service pays only for the parts that it needs.
_HOMES = {
    "Explainer": "plainfit.explain",
    "Formula": "plainfit.formula",
    "SymbolicClassifier": "plainfit.estimators.classifier",
    "SymbolicRegressor": "plainfit.estimators.regressor",
    "Taste": "plainfit.taste",
    "read_table": "plainfit.tables",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'plainfit' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
