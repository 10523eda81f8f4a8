"""One table, target, split and set of limits: all that a search is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.constants import Constants
from plainfit.formula.evaluate import evaluate
from plainfit.formula.inputs import find_column, no_such_column
from plainfit.formula.operators import Floats
from plainfit.formula.simplify import simplify
from plainfit.formula.tree import Node
from plainfit.problem.inputs import Inputs
from plainfit.problem.rows import FEWEST_TO_VALIDATE, REFIT_ROWS, SAMPLE_ROWS, Rows, split_rows
from plainfit.problem.settings import SearchSettings
from plainfit.problem.typed import fit_typed, free_names
from plainfit.search.baseline import Baseline, linear_baseline
from plainfit.search.forms import Forms
from plainfit.search.kernel.layout import MAX_COLUMNS
from plainfit.tables.columns import Numbers, Texts, finite_numbers, prepare_variables
from plainfit.tables.review import doubts

_KEPT_FORMS = 2000


@dataclass(frozen=True)
class Assessment:
    formula: Formula
    train_r2: float
    validation_r2: float


class Problem:
    """The seed fixes which rows are kept back for validation."""

    def __init__(
        self,
        X: pd.DataFrame,
        y: ArrayLike,
        settings: SearchSettings,
        *,
        seed: int,
        sample_weight: ArrayLike | None = None,
    ) -> None:
        self.settings, self.seed = settings, seed
        self.notes: list[str] = []
        target = _target(y, len(X))
        weights = _weights(sample_weight, target)
        self.dropped_rows = int(np.isnan(target).sum())
        if self.dropped_rows:
            self.notes.append(
                f"Dropped {self.dropped_rows:,} of {len(X):,} rows for having no target."
            )
        self._names = [str(name) for name in X.columns]
        self._columns = self._prepare(X)
        rng = np.random.default_rng([seed, 0])
        split = split_rows(
            self._columns.values(), target, weights, settings.validation_fraction, rng
        )
        self.train, self.validation = split.train, split.validation
        self.train_rows, self.validation_rows = split.train_positions, split.validation_positions
        self.sample = self.train[:SAMPLE_ROWS]
        if settings.validation_fraction and not len(self.validation):
            self.notes.append(
                f"With fewer than {FEWEST_TO_VALIDATE} distinct rows, none are kept for validation."
            )
        self.inputs = Inputs(self._columns, self.train, self.validation)
        self.notes += self.inputs.notes
        self.variables = tuple(dict.fromkeys(leaf.name for leaf in self.inputs.leaves))
        self._check_inputs()
        settings.check_attainable(self.inputs.leaves)
        self.doubts = doubts(X, self.variables, target)
        self.notes += self.doubts
        self.starts = [self._start(text) for text in settings.start_from]
        self.forms = lru_cache(_KEPT_FORMS)(partial(Forms, self))

    def _prepare(self, X: pd.DataFrame) -> dict[str, Numbers | Texts]:
        excluded = self.settings.excluded_variables
        wanted = [name for name in self._names if name not in excluded]
        if not wanted:
            raise PlainfitError("There is no input column; choose at least one.")
        if len(wanted) > MAX_COLUMNS:
            raise _too_wide(len(wanted))
        columns, taken = {}, set(self._names)
        for name in wanted:
            if not (offered := prepare_variables(find_column(X, name))):
                self.notes.append(f"Column {name!r} holds times; make it a number to use it.")
            # The parts of a date give way to columns of the same names.
            parts = [part for part in offered if part not in taken]
            self._names += parts
            columns |= {n: offered[n] for n in (name, *parts) if n in offered and n not in excluded}
        for name in (*self.settings.required_variables, *excluded):
            if name not in self._names:
                raise no_such_column(name, self._names)
        return columns

    def _check_inputs(self) -> None:
        if len(self.inputs.leaves) > MAX_COLUMNS:
            raise _too_wide(len(self.inputs.leaves))
        for name in self.settings.required_variables:
            if name not in self.variables:
                raise PlainfitError(
                    f"Column {name!r} cannot be required, because it holds neither numbers that "
                    "vary nor text that some rows share."
                )

    def _start(self, text: str) -> Formula:
        formula = self.assess(text).formula
        if breach := self.settings.breach(formula):
            raise PlainfitError(f"The search cannot start from {text}, because {breach}.")
        if unchosen := formula.operators - {"+", "-", "*", *self.settings.operators}:
            raise PlainfitError(
                f"To start from {text}, add {' '.join(sorted(unchosen))} to the operators."
            )
        return formula

    def assess(self, formula: Formula | str, refit: bool = False) -> Assessment:
        """Score a person's own formula. Free constants are fitted, and with `refit` all are."""
        tree = (formula if isinstance(formula, Formula) else Formula.parse(formula)).tree
        free = free_names(tree, self._names)
        for name in set(Formula(tree).variables) - free - set(self._columns):
            raise PlainfitError(f"Column {name!r} is not among the inputs; add it or leave it out.")
        if free or refit:
            rng = np.random.default_rng([self.seed, 1])
            tree, places = fit_typed(tree, free, refit, self.inputs, self.sample, rng)
            tree = self.polish(tree, self.train[:REFIT_ROWS], 20, places)
        result = self.score(Formula(simplify(tree), self.inputs.seen))
        if np.isnan(result.train_r2):
            raise PlainfitError(
                f"{formula} is undefined on some training rows; look for a division by zero, "
                "or a logarithm or root of a negative number."
            )
        return result

    def polish(
        self,
        tree: Node,
        rows: Rows,
        steps: int,
        places: Sequence[Sequence[int]] | None = None,
        roughness: float = 1.0,
    ) -> Node:
        """The tree with its constants tuned on those rows for so many steps, and then rounded."""
        constants = Constants(tree, self.inputs.on(rows), rows.target, rows.weights, places)
        constants.fit(steps)
        constants.round(
            self.settings.digits, roughness, allow_zero=not self.settings.required_variables
        )
        return constants.tree

    def predict(self, formula: Formula, rows: Rows) -> Floats:
        return evaluate(formula.tree, self.inputs.on(rows), len(rows))

    def score(self, formula: Formula) -> Assessment:
        train, validation = (r.r2(self.predict(formula, r)) for r in (self.train, self.validation))
        return Assessment(formula, train, validation)

    def baseline(self) -> Baseline:
        return self._baseline

    @cached_property
    def _baseline(self) -> Baseline:
        return linear_baseline(self.inputs, self.train, self.validation)


def _target(y: ArrayLike, n_rows: int) -> Floats:
    if np.ndim(y) != 1 or len(column := pd.Series(y)) != n_rows:
        raise PlainfitError(f"Give one target value for each of the {n_rows:,} rows.")
    target = finite_numbers(column.rename("target" if column.name is None else str(column.name)))
    if np.isnan(target).all():
        raise PlainfitError("No row has a target value; choose a target column that holds numbers.")
    return target + 0.0


def _weights(sample_weight: ArrayLike | None, target: Floats) -> Floats:
    if sample_weight is None:
        return np.ones(len(target))
    weights = np.asarray(sample_weight, float)
    if weights.shape not in ((), target.shape):
        raise PlainfitError(f"Give one sample_weight for each of the {len(target):,} rows.")
    weights = np.broadcast_to(weights, target.shape)
    if not np.all(np.isfinite(weights) & (weights >= 0)):
        raise PlainfitError("Every sample_weight must be a finite number, zero or more.")
    if not weights[~np.isnan(target)].any():
        raise PlainfitError("Every sample weight is zero; give some rows a weight above zero.")
    return weights


def _too_wide(count: int) -> PlainfitError:
    return PlainfitError(
        f"There are {count:,} inputs, counting each value of a text column, and the limit is "
        f"{MAX_COLUMNS:,}; leave some columns out."
    )
