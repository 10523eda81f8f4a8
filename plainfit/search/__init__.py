"""The search for short, accurate formulas."""

from importlib import import_module
from typing import TYPE_CHECKING

from plainfit.problem.problem import Problem
from plainfit.problem.settings import SearchSettings
from plainfit.search.scorer import Scorer

if TYPE_CHECKING:
    from plainfit.search.engine import Search, warm_up
    from plainfit.search.front import Entry, Front

__all__ = [
    "Entry",
    "Front",
    "Problem",
    "Scorer",
    "Search",
    "SearchSettings",
    "warm_up",
]


def __getattr__(name: str) -> object:
    # Checking settings or a table should not cost the import of numba.
    if name not in __all__:
        raise AttributeError(f"module 'plainfit.search' has no attribute {name!r}")
    home = "front" if name in ("Entry", "Front") else "engine"
    return getattr(import_module(f"plainfit.search.{home}"), name)
