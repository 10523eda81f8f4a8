"""Whether the rows follow a precise product law: of columns, their differences, and sines."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from plainfit.fitting.reference import Reference
from plainfit.formula.constants import least_squares
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Node, Variable, call
from plainfit.problem.dataset import SAMPLE_ROWS, Dataset
from plainfit.problem.problem import Problem
from plainfit.search.laws.products import ProductLaw, product_laws

# Making a relative error of s small lowers every prediction by 2*s**2, which here is 0.5%.
PRECISE = 0.05
WIDE = math.log(30)
_NOISY = 0.05  # of the variance
_FAR_BETTER = 0.2  # of the typical residual of a power law of the columns
_MOST_COLUMNS, _MOST_BASES, _ROWS_FOR_A_BASE = 10, 18, 3
_ALIKE = 1.5  # the ratio of two columns' large magnitudes


class Laws(NamedTuple):
    bases: list[Node]
    values: Floats  # a row for each base
    found: list[ProductLaw]  # ever closer


def span(target: Floats) -> float:
    """The ratio of the largest twentieth of the magnitudes to the smallest, as a log."""
    logs = np.log(np.abs(target[target != 0]))
    return float(np.ptp(np.quantile(logs, [0.05, 0.95]))) if len(logs) else 0.0


def find_laws(problem: Problem, reference: Reference) -> Laws | None:
    """Over a narrow span a law is smooth, so what the reference model cannot fit is noise."""
    rows, settings = problem.train[:SAMPLE_ROWS], problem.settings
    if problem.loss.outcome or not (span(rows.target) >= WIDE or reference.error < _NOISY):
        return None
    return precise_laws(
        problem.inputs.leaves, problem.inputs.matrix(rows), rows, settings.operators
    )


def precise_laws(
    leaves: Sequence[Node], data: Floats, rows: Dataset, operators: Collection[str]
) -> Laws | None:
    """Those far more precise than a power law. `data` has a row for each leaf."""
    columns, rows, weights = for_logs(leaves, data, rows)
    if not 0 < len(columns) <= min(_MOST_COLUMNS, most := len(rows) // _ROWS_FOR_A_BASE):
        return None
    goal, logs = (
        np.log(np.abs(rows.target)),
        [np.log(np.abs(v)) for v in columns.values() if v.all()],
    )
    left = goal - least_squares(np.array(logs), goal, weights)[0] @ logs if logs else goal
    usual = math.sqrt(weights @ (left - weights @ left) ** 2)
    bases = _bases(columns, operators)[: min(most, _MOST_BASES)]
    values = np.array([values for _, values in bases])
    enough = min(PRECISE, _FAR_BETTER * usual) ** 2
    laws = product_laws(values, rows.target, weights) if usual > 1e-6 else []
    found = [law for law in laws if weights @ law.residuals**2 < enough]
    return Laws([base for base, _ in bases], values, found) if found else None


def for_logs(
    leaves: Sequence[Node], data: Floats, rows: Dataset
) -> tuple[dict[Node, Floats], Dataset, Floats]:
    """The numeric columns, the rows whose target has a log, and weights that sum to 1."""
    pairs = zip(leaves, data[:, rows.target != 0], strict=True)
    if len(rows := rows[rows.target != 0]) < 3:
        return {}, rows, rows.weights
    # The log itself evens out the target, so weights that only do that are not wanted twice.
    evened = rows.weights * (rows.target / np.abs(rows.target).max()) ** 2
    shares = (each / each.sum() for each in (rows.weights, evened) if each.any())
    columns: dict[Node, Floats] = {x: v for x, v in pairs if isinstance(x, Variable) and np.ptp(v)}
    return columns, rows, min(shares, key=lambda each: each @ each)


def _bases(columns: Mapping[Node, Floats], operators: Collection[str]) -> list[tuple[Node, Floats]]:
    gaps: dict[Node, Floats] = {
        call("-", first, second): columns[first] - columns[second]
        for first, second in combinations(columns, 2)
        if "-" in operators and _alike(columns[first], columns[second])
    }
    bases = [*columns.items(), *_waves(columns, operators), *gaps.items(), *_waves(gaps, operators)]
    return [(base, values) for base, values in bases if np.ptp(values)]


def _alike(first: Floats, second: Floats) -> bool:
    sizes = np.quantile(np.abs([first, second]), 0.95, axis=1)
    return bool(sizes.max() <= _ALIKE * sizes.min())


def _waves(bases: Mapping[Node, Floats], operators: Collection[str]) -> list[tuple[Node, Floats]]:
    return [
        (call(name, base), wave(values))
        for base, values in bases.items()
        for name, wave in (("cos", np.cos), ("sin", np.sin))
        if name in operators and _is_angle(values)
    ]


def _is_angle(values: Floats) -> bool:
    return bool(np.ptp(values) > 1 and np.abs(values).max() <= 2 * math.pi and np.any(values % 1))
