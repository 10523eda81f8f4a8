"""Rows, a loss and limits: all that a model is fitted to."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from plainfit.formula import Formula
from plainfit.formula.evaluate import evaluate
from plainfit.formula.labels import Labels
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Node, Variable
from plainfit.problem.dataset import Dataset, Positions
from plainfit.problem.inputs import Inputs
from plainfit.problem.knowledge import Knowledge
from plainfit.problem.losses import Loss
from plainfit.problem.options import FORM_NAMES
from plainfit.problem.ranking import Confusion, auc
from plainfit.problem.scores import Assessment, Scores
from plainfit.problem.settings import SearchSettings
from plainfit.problem.splits import Folds
from plainfit.problem.thresholds import threshold_for


@dataclass(frozen=True, eq=False)
class Source:
    """The table that the rows came from, and what there was to say on reading it."""

    names: tuple[str, ...]  # of its columns and of their parts, inputs or not
    other_names: frozenset[str]  # of the target, and of columns that were never offered
    index: pd.Index
    standing: Positions  # for each of its rows, the position that stands for it, or -1
    dropped_rows: int
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    labels: Labels = field(default_factory=Labels)

    def rows(self, part: Dataset) -> Positions:
        """The table's rows that a part stands for."""
        return np.flatnonzero(np.isin(self.standing, part.positions))

    def row_name(self, position: int) -> str:
        """By the table's index if that has a name, such as "line". Else counted from 1."""
        index, counted = self.index, f"row {position + 1:,}"
        if index.name is not None and index.is_unique:
            return f"{index.name} {index[position]}"
        plain = index.equals(pd.RangeIndex(len(index)))
        return counted if plain else f"{counted} with index {index[position]}"


@dataclass(frozen=True, eq=False)
class Problem:
    """Get one from `building.build_problem`. The training rows are in a random order."""

    train: Dataset
    holdout: Dataset
    inputs: Inputs
    settings: SearchSettings
    loss: Loss
    knowledge: Knowledge
    source: Source
    seed: int
    folds: Folds = field(default_factory=Folds)
    exposure: str = ""  # the column that every formula is multiplied by

    def on(self, rows: Dataset, refill: bool = True) -> "Problem":
        """The same question of other rows, which alone give the fills and ranges."""
        inputs = self.inputs.within(rows, refill)
        return replace(self, train=rows, holdout=rows[:0], inputs=inputs, folds=Folds())

    def exposures(self, rows: Dataset) -> Floats | float:
        return self.inputs.values(Variable(self.exposure), rows) if self.exposure else 1.0

    def per_exposure(self) -> "Problem":
        """Of rates, weighted by their exposure, which have the same Poisson deviance as counts."""
        if not self.exposure:
            return self
        rows, exposures = self.train, self.exposures(self.train)
        weights = rows.weights * exposures / np.average(exposures, weights=rows.weights)
        return replace(self, train=rows.with_target(rows.target / exposures, weights), exposure="")

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(leaf.name for leaf in self.inputs.leaves))

    @property
    def forms(self) -> tuple[str, ...]:
        """Those that are sought. "any" stands for all that suit the problem."""
        if self.settings.forms != ("any",):
            return self.settings.forms
        if self.settings.template or self.exposure:
            return ("formula",)
        return tuple(name for name in FORM_NAMES if self.loss.outcome or name != "card")

    def formula(self, tree: Node) -> Formula:
        return Formula(tree, self.inputs.seen, outcome=self.loss.outcome)

    def predict(self, model: Formula | Node, rows: Dataset) -> Floats:
        """In the loss's terms: a card's total becomes the log-odds of its risk."""
        if not isinstance(model, Formula):
            return evaluate(model, self.inputs.on(rows), len(rows), self.inputs.places(rows))
        values = self.predict(model.tree, rows)
        return model.outcome.log_odds(values) if model.outcome else values

    def decided(self, formula: Formula) -> Formula:
        """With the threshold that gives the sensitivity that is asked for, if one is."""
        if not (self.settings.sensitivity and formula.outcome):
            return formula
        given = formula.outcome.probability(self.predict(formula.tree, self.train))
        return formula.with_threshold(threshold_for(self.train, given, self.settings.sensitivity))

    def confusion(self, formula: Formula, rows: Dataset) -> Confusion:
        assert formula.outcome
        given = formula.outcome.probability(self.predict(formula.tree, rows))
        return Confusion.of(rows, given > formula.outcome.threshold)

    def error(self, model: Formula | Node, rows: Dataset) -> float:
        """Its loss as a share of the best constant's. NaN if it is undefined on any row."""
        return 1 - self.loss.score(rows, self.predict(model, rows))

    def training_scores(self, rows: Dataset, values: Floats) -> Scores:
        own, area = self.loss, auc(rows, values) if self.loss.outcome else np.nan
        scores = Scores(train_r2=own.shown.score(rows, values), train_auc=area)
        if not own.beside_r2:
            return scores
        return replace(scores, loss=own.name, train_score=own.score(rows, values))

    def score(self, formula: Formula) -> Assessment:
        """On the training rows."""
        scores = self.training_scores(self.train, self.predict(formula, self.train))
        return Assessment(formula, **scores.scores)

    def violation(self, formula: Formula) -> str | None:
        """The limit or the knowledge that the formula goes against, in words, or None."""
        return self.settings.violation(formula) or self.knowledge.violation(formula.tree)
