"""A formula that a person typed, with its constants filled in."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from plainfit.errors import PlainfitError
from plainfit.fitting.own.solver import solve
from plainfit.fitting.own.typed import Typed, read_typed, tidied
from plainfit.fitting.reference import working_sample
from plainfit.fitting.refitting import polish
from plainfit.formula import Formula
from plainfit.formula.tree import variables
from plainfit.problem.dataset import REFIT_ROWS
from plainfit.problem.problem import Problem

_ROUGHNESS = 0.4  # of the front's: a person who names constants wants their best values


def fit_own(
    problem: Problem, formula: Formula | str, refit: bool = False, parts: Iterable[str] = ()
) -> tuple[Formula, Typed]:
    """The formula to show, and the same as it was typed.

    Free constants are fitted, and with `refit` all are. A template's `parts` are no columns.
    """
    tree, source = (
        (Formula.parse(formula) if isinstance(formula, str) else formula).tree,
        problem.source,
    )
    typed = read_typed(tree, [*source.names, *sorted(source.other_names.difference(parts))], refit)
    for name in set(variables(tree := typed.tree)) - set(problem.train.columns):
        raise PlainfitError(
            f"Column {name!r} is not among the inputs; add it or leave it out. "
            "If you mean a constant, give that another name."
        )
    if typed.places:
        rng, rows = np.random.default_rng([problem.seed, 1]), working_sample(problem)
        tree = solve(tree, typed.places, problem.inputs.on(rows), rows, rng)
        tree = polish(
            problem, tree, problem.train.sample(REFIT_ROWS), 100, typed.places, _ROUGHNESS
        )
    shown = problem.formula(tidied(tree, problem.settings.digits))
    if np.isnan(problem.error(shown, problem.train)):
        raise PlainfitError(
            f"{formula} is undefined on some training rows; look for a division by zero, "
            "or a logarithm or root of a negative number."
        )
    return shown, replace(typed, tree=tree)
