"""What a person gave, checked against the rows before any search."""

import math
from collections.abc import Iterator

import numpy as np

from plainfit.errors import PlainfitError
from plainfit.fitting.own.fit import fit_own
from plainfit.fitting.ridge import BayesianRidge
from plainfit.formula.inputs import no_such_column
from plainfit.formula.tree import Variable, variables
from plainfit.problem.dataset import SAMPLE_ROWS
from plainfit.problem.problem import Problem
from plainfit.search.forms import check_start
from plainfit.search.pipeline import Pipeline


def check_starts(problem: Problem) -> Iterator[str]:
    """Refuses a formula that the search cannot start from, and yields any warnings."""
    for text in problem.settings.start_from:
        formula, typed = fit_own(problem, text)
        formula = problem.formula(problem.knowledge.repaired(formula.tree))
        if typed.named and not variables(typed.tree):
            raise no_such_column(next(iter(typed.named)), problem.source.names)
        if violation := problem.violation(formula):
            raise PlainfitError(f"The search cannot start from {text}, because {violation}.")
        check_start(problem, formula.tree, text)
        yield from typed.doubts


def objections(pipeline: Pipeline) -> Iterator[str]:
    """On directions that a smooth fit to the rows clearly goes against."""
    problem, leaves = pipeline.problem, pipeline.problem.inputs.leaves
    stated = {n: way for n, way in problem.knowledge.directions.items() if Variable(n) in leaves}
    if not stated:
        return
    rows = problem.train.sample(SAMPLE_ROWS)
    data = problem.inputs.matrix(rows)
    model = BayesianRidge(data, problem.inputs.owners, rows.target, rows.weights)
    for name, way in stated.items():
        at, low, high = leaves.index(Variable(name)), data.copy(), data.copy()
        low[at], high[at] = np.quantile(data[at], [0.05, 0.95])
        change = way * np.mean(model.predict(high) - model.predict(low))
        if change < -max(
            math.sqrt(model.noise) / (1 + 2 * rows.stratified), 0.1 * model.fitted.std()
        ):
            yield (
                f"The target is said to {'rise' if way > 0 else 'fall'} with {name!r}, but in "
                "these rows it goes the other way, so formulas may leave that column out."
            )
