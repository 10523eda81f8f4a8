"""One problem, with the work on it that every search shares: its pipelines, folds and baselines."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from plainfit.fitting.outliers import describe_outliers
from plainfit.formula import Formula
from plainfit.formula.tree import Number
from plainfit.problem.building import build_problem
from plainfit.problem.dataset import SAMPLE_ROWS
from plainfit.problem.problem import Problem
from plainfit.problem.settings import SearchSettings
from plainfit.search.caching import cached_property
from plainfit.search.checks import check_starts, objections
from plainfit.search.laws.precise import Laws
from plainfit.search.loss_choice import guess_loss, has_precise_law, with_loss
from plainfit.search.pipeline import Pipeline
from plainfit.search.template.checks import check_template
from plainfit.selection.select import Candidate, select
from plainfit.validation import baselines
from plainfit.validation.cross_validation import CrossValidation, Selection
from plainfit.validation.held_out import HeldOut
from plainfit.validation.scoring import Scoring

_SHORTEST = 12  # Only so many formulas open the questions, since long ones are hard to compare.
_FEWEST_TO_OPEN = 5  # Their pairs outlast the compiling.
_LOSS_NOTE = (
    "The target spans orders of magnitude and its errors grow with it, so formulas are fitted and "
    "chosen by {} error. Choose the squared loss to favour the largest values."
)


class Analysis:
    """It depends on no taste, so a service keeps one for all who pose the same problem."""

    # The problem by relative error, and its laws so far, if only a search can tell that it is due.
    trial: tuple[Problem, Laws | None] | None = None

    def __init__(self, problem: Problem, notes: Sequence[str] = ()) -> None:
        self.problem, self.pipeline = problem, Pipeline(problem)
        own = [*check_template(problem), *check_starts(problem)]
        if len(self.pipeline.outliers):
            own.append(describe_outliers(self.pipeline.outliers, problem.source.row_name))
        self.warnings = [*problem.source.warnings, *own]
        self.notes = [*problem.source.notes, *own, *objections(self.pipeline), *notes]
        self.validation = CrossValidation(problem) if problem.folds.splits else None
        self.scoring = Scoring(problem, self.validation)
        # A crowd's searches share their folds' candidates.
        self.selection = lru_cache(4)(self._selection)

    @property
    def parts(self) -> Sequence["Analysis"]:
        """One for each formula of the model. Three classes or more have several."""
        return [self]

    def of(self, formula: Formula) -> "Analysis":
        """The part that a formula belongs to."""
        return self

    @cached_property
    def settled(self) -> "Analysis":
        """The one to search: itself, unless its trial finds a precise law."""
        if self.trial and has_precise_law(*self.trial):
            return Analysis(self.trial[0], [_LOSS_NOTE.format("relative")])
        return self

    def opening(self) -> list[Formula]:
        """For the first questions: the models that need no compiled code, if there are enough."""
        pipeline = self.parts[0].pipeline
        found = (c.formula for c in sorted(pipeline.varied, key=lambda c: c.size))
        shortest = [each for each in found if each.variables and each.kind.typeset][:_SHORTEST]
        formulas = list(dict.fromkeys([*pipeline.offered(4 * _SHORTEST), *shortest]))
        return formulas if len(formulas) >= _FEWEST_TO_OPEN else []

    def preview(self) -> Formula | None:
        """The choice among the models that need no compiled code. It has no score yet."""
        found = self.pipeline.candidates if len(self.parts) == 1 else ()
        return select(found).formula if found else None

    @cached_property
    def folds(self) -> list[Pipeline]:
        """A fold looks for a law of its own, but only in a table that has one."""
        folds = self.validation.folds if self.validation else []
        return [Pipeline(fold, self.pipeline.laws is not None) for fold in folds]

    @cached_property
    def digest(self) -> str:
        """Of the rows and folds. What a fold found is worth nothing once they have changed."""
        problem, rows = self.problem, self.problem.train[:SAMPLE_ROWS]
        hashed = hashlib.sha256(repr(problem.inputs.leaves).encode())
        parts = [problem.inputs.matrix(rows), problem.train.positions, problem.train.target]
        for each in (*parts, *chain(*problem.folds.splits)):
            hashed.update(each.tobytes())
        return hashed.hexdigest()

    @cached_property
    def linear(self) -> baselines.Baseline:
        """Ridge regression on every input: for classes, ridge logistic regression."""
        return baselines.baseline(self.problem, baselines.ridge, *self._judged)

    @cached_property
    def boosting(self) -> baselines.Baseline:
        return baselines.baseline(self.problem, baselines.boosting, *self._judged)

    @property
    def validation_method(self) -> str:
        """How `validation_r2` comes about, in words."""
        problem = self.problem
        if len(problem.holdout):
            return f"{problem.holdout.counts.sum():,.0f} rows that were kept back"
        if not self.validation:
            return "nothing, as no rows are held out"
        return f"cross-validation of the whole search, with {problem.folds.method}"

    @property
    def _judged(self) -> tuple[Sequence[Problem], HeldOut | None]:
        if self.scoring.holdout or not self.validation:
            return [self.problem], self.scoring.holdout
        return self.validation.folds, self.validation.held_out

    def _selection(self, found: tuple[tuple[Candidate, ...], ...]) -> Selection | None:
        """From what each fold's own search found, beside its pipeline's candidates."""
        each = [(*fold.candidates, *own) for fold, own in zip(self.folds, found, strict=True)]
        if not self.validation:
            return None
        # Where a fold has nothing within the limits, the best constant stands in.
        return self.validation.select(
            [own or [_constant(f)] for own, f in zip(each, self.folds, strict=True)]
        )


def _constant(fold: Pipeline) -> Candidate:
    problem = fold.problem
    return Candidate(
        problem.formula(Number(problem.loss.neutral(problem.train))), 1.0, 0.0, 1, True
    )


def analyse(X: pd.DataFrame, y: ArrayLike, settings: SearchSettings, **rows: Any) -> Analysis:
    """For a number, with the loss that the table calls for. Takes what `build_problem` does."""
    return provisional_analysis(X, y, settings, **rows).settled


def provisional_analysis(
    X: pd.DataFrame, y: ArrayLike, settings: SearchSettings, **rows: Any
) -> Analysis:
    """With the likeliest loss. It needs no compiled code, which `settled` may."""
    analysis = Analysis(problem := build_problem(X, y, settings, **rows))
    if settings.loss != "auto" or problem.loss.name != "squared" or not settings.cross_validated:
        return analysis
    name, doubtful = guess_loss(problem, laws := analysis.pipeline.laws)
    if name != "squared":
        analysis = Analysis(with_loss(problem, name), [_LOSS_NOTE.format(name)])
    analysis.trial = (with_loss(problem, "relative"), laws) if doubtful else None
    return analysis
