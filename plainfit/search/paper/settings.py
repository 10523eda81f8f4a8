"""The published settings, and the few that a person may change."""

from dataclasses import replace
from typing import Any

from plainfit.errors import Option, PlainfitError
from plainfit.problem.options import OPTIONS
from plainfit.problem.settings import SearchSettings

OPERATORS = ("+", "-", "*", "/", "cube", "log", "max")
TREE_OPERATORS = (">",)  # A taste sees a decision tree's tests and branchings as this operator.
POPULATION = 200
GENERATIONS = 50
MAX_DEPTH = 4  # the root is at 0
CROSSOVER, MUTATION = 0.9, 0.6
CONSTANT_RANGE = 5.0
VALIDATION_FRACTION = 0.3

_HONOURED = ("operators", "excluded_variables", "validation_fraction")
_REASONS = {
    "operators": "builds trees from tests alone",
    "max_size": f"limits a formula's depth to {MAX_DEPTH}, not its size",
    "max_variables": "does not count a formula's variables",
    "max_constants": "does not count a formula's constants",
    "loss": "makes the squared error small",
    "digits": "does not tune its constants",
    "required_variables": "cannot force a variable into a formula",
    "start_from": "starts from random formulas",
    "forms": "evolves either formulas or, for two classes, trees",
}


def paper_settings(**chosen: Any) -> SearchSettings:
    """Takes the fields of `SearchSettings`. Those that are absent or None are the paper's."""
    published = SearchSettings(
        OPERATORS, validation_fraction=VALIDATION_FRACTION, cross_validated=False
    )
    settings = replace(published, **{name: v for name, v in chosen.items() if v is not None})
    if settings.forms == ("tree",) and chosen.get("operators") is None:
        settings = replace(settings, operators=TREE_OPERATORS)
    check_settings(settings)
    return settings


def check_settings(settings: SearchSettings) -> None:
    # Estimators that earlier releases pickled have a largest size of 40.
    size = 40 if settings.max_size == 40 else None
    usual = SearchSettings(max_size=size, loss="squared" if settings.loss == "squared" else "auto")
    honoured = {*_HONOURED}
    if trees := settings.forms == ("tree",):
        usual = replace(usual, forms=("tree",), operators=TREE_OPERATORS)
        honoured.remove("operators")
    for name in OPTIONS:
        if name not in honoured and getattr(settings, name) != getattr(usual, name):
            reason = _REASONS.get(name, "is kept as it was published")
            raise PlainfitError(
                f"The paper's search {reason}, so leave out the option ",
                Option(name),
                " or use the default search.",
            )
    if not trees and (others := [name for name in settings.operators if name not in OPERATORS]):
        raise PlainfitError(
            f"The paper's search has only the operators {' '.join(OPERATORS)}, so leave out "
            f"{' '.join(others)} or use the default search."
        )
