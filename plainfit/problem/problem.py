"""One table, target, split and set of limits: all that a search is about."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, TypeVar, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from plainfit.errors import Option, PlainfitError, RowNote
from plainfit.formula import Formula
from plainfit.formula.card import read_card
from plainfit.formula.evaluate import evaluate
from plainfit.formula.inputs import find_column, no_such_column
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Node, variables
from plainfit.problem.inputs import Inputs
from plainfit.problem.knowledge import Knowledge
from plainfit.problem.laws import Laws, may_have_laws, precise_laws
from plainfit.problem.losses import objective_of
from plainfit.problem.objective import Objective
from plainfit.problem.own.solver import solve
from plainfit.problem.own.typed import Typed, read_typed, tidied
from plainfit.problem.pilot import Pilot
from plainfit.problem.ranking import auc
from plainfit.problem.rows import (
    FEWEST_TO_VALIDATE,
    REFIT_ROWS,
    SAMPLE_ROWS,
    Rows,
    chance_repeats,
    distinct_rows,
    with_repeats,
)
from plainfit.problem.scores import Assessment, Scores
from plainfit.problem.settings import SearchSettings
from plainfit.problem.splits import Splitter
from plainfit.problem.target import read_target, read_weights
from plainfit.problem.templates import check_template
from plainfit.problem.wild_rows import describe_wild, wild_rows
from plainfit.tables.columns import Numbers, Texts, prepare_variables
from plainfit.tables.review import doubts, held_up
from plainfit.tables.structure import Given, find_structure
from plainfit.tables.target import other_columns

T = TypeVar("T")

MAX_COLUMNS = 2048  # the kernel has a code for each
_OWN_ROUGHNESS = 0.4  # of the front's: a person who names constants wants their best values


class Problem:
    """The seed fixes which rows are kept back for validation, if any are."""

    def __init__(
        self,
        X: pd.DataFrame,
        y: ArrayLike,
        settings: SearchSettings,
        *,
        seed: int,
        sample_weight: ArrayLike | None = None,
        groups: Given = None,
        times: Given = None,
        objective: Objective | None = None,
    ) -> None:
        self.settings, self.seed, self.objective = settings, seed, objective or Objective()
        if settings.points and not self.objective.outcome:
            raise PlainfitError(
                "A card predicts a class, and not a number, so leave out ", Option("points"), "."
            )
        if objective and settings.loss != "auto":
            raise PlainfitError(
                "Classes are judged by log loss, so leave out ", Option("loss"), "."
            )
        self.notes: list[str] = []
        self._kept: dict[Hashable, Any] = {}
        self._whole: Problem | None = None  # of which this is a fold or a part
        target = read_target(y, len(X))
        weights = read_weights(sample_weight, target)
        self.dropped_rows = int(np.isnan(target).sum())
        if self.dropped_rows:
            self.notes.append(
                f"Dropped {self.dropped_rows:,} of {len(X):,} rows for having no target."
            )
        self._names, self._index = [str(name) for name in X.columns], X.index
        self._others = other_columns(X, y, groups, times)
        self.splitter, grouping = self._splitter(X, groups, times)
        self._columns = self._prepare(X, grouping)
        keys = [*self._columns.values(), *self.splitter.keys]
        rows, standing = distinct_rows(keys, target, weights)
        if self.objective.outcome and (turns := chance_repeats(keys, rows, standing)):
            rows, standing = distinct_rows([*keys, turns], target, weights)
        rng = np.random.default_rng([seed, 0])
        held = self.splitter.kept_back(rows, settings.validation_fraction, rng)
        if settings.validation_fraction and not held.any():
            self.notes.append(
                f"With fewer than {FEWEST_TO_VALIDATE} distinct rows, none are kept for validation."
            )
        order = rng.permutation(np.flatnonzero(~held))
        self.train = self.objective.ordered(with_repeats(rows[order]))
        self.validation = rows[held]
        self.inputs = Inputs(self._columns, self.train, self.validation)
        self._check_inputs()
        # Only now are there rows for a loss to take its scale from.
        self.objective = objective or objective_of(settings.loss, self.train, self.validation)
        self.wild = rows[:0]
        self.doubts = doubts(X, self.variables, y)
        evened = replace(self.train, target=self.objective.evened(self.train.target))
        if settings.cross_validated and len(wild := wild_rows(self.inputs, evened)):
            self._set_aside(self.train[np.isin(self.train.positions, wild.positions)])
        self.knowledge = Knowledge(settings, self._columns, self._names)
        if settings.units:
            self.knowledge.set_units(settings.units, X, y, self.objective.measured)
        self.notes += [*self.inputs.notes, *self.doubts, *self.knowledge.remarks(self.train)]
        settings.check_attainable(self.inputs.leaves)
        self.knowledge.check_attainable(self.variables, settings.max_constants != 0)
        self.standing = standing  # for each row of the table, the one that stands for it, or -1
        self.train_rows = np.flatnonzero(np.isin(standing, self.train.positions))
        self.validation_rows = np.flatnonzero(np.isin(standing, self.validation.positions))
        ranked = rows[np.isin(rows.positions, self.train.positions)]
        cv = self.objective.fewest_folds(ranked) if settings.cv is None else settings.cv
        self._splits = (
            self.splitter.folds(ranked, cv, standing, X, y) if settings.cross_validated else []
        )
        if (self._splits or len(self.validation)) and isinstance(settings.cv, int | None):
            self.notes += self.splitter.notes
        if self.knowledge.directions and self.inputs.leaves:
            self.notes += self.knowledge.objections(self.inputs.leaves, self.data, self.pilot)
        if settings.template:
            check_template(self, self._names)
        self.starts = [self._start(text) for text in settings.start_from]

    def _set_aside(self, wild: Rows) -> None:
        self.wild, self.train = wild, self.train[~np.isin(self.train.positions, wild.positions)]
        self.inputs = Inputs(self._columns, self.train, self.validation)
        self.doubts.append(describe_wild(wild, self.row_name))

    def row_name(self, position: int) -> str:
        """By the table's index if that has a name, such as "line". Else counted from 1."""
        index, counted = self._index, f"row {position + 1:,}"
        if index.name is not None and index.is_unique:
            return f"{index.name} {index[position]}"
        plain = index.equals(pd.RangeIndex(len(index)))
        return counted if plain else f"{counted} with index {index[position]}"

    @cached_property
    def folds(self) -> list[Self]:
        """The same problem on each fold's training rows, with the rest as its validation rows."""
        rows, copies = self.train, []
        for fitted, held in self._splits:
            fold = self._copy()
            fold.train = rows[np.isin(rows.positions, fitted)][:REFIT_ROWS]
            fold.validation = rows[np.isin(rows.positions, held)][: REFIT_ROWS // 4]
            fold.inputs = self.inputs.within(fold.train)
            copies.append(fold)
        return copies

    def part(
        self, names: Sequence[str], rows: Rows, settings: SearchSettings, knowledge: Knowledge
    ) -> Self:
        """Least squares on some of the columns, for another target: a part of a template."""
        part = self._copy()
        part.train, part.validation, part.inputs = rows, rows[:0], copy(self.inputs)
        part.inputs.leaves = [leaf for leaf in self.inputs.leaves if leaf.name in names]
        part.settings, part.knowledge, part.objective = settings, knowledge, Objective()
        return part

    def _copy(self) -> Self:
        """Without folds, and without all that was worked out from the rows."""
        twin = copy(self)
        for name in ("sample", "data", "pilot", "laws", "folds"):
            vars(twin).pop(name, None)
        twin._splits, twin._kept, twin._whole = [], {}, self
        return twin

    @property
    def validation_method(self) -> str:
        """How `validation_r2` comes about, in words."""
        if len(self.validation):
            return f"{len(self.validation_rows):,} rows that were kept back"
        if not self._splits:
            return "nothing, as no rows are held out"
        return f"the whole search repeated with {self.splitter.method}"

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(leaf.name for leaf in self.inputs.leaves))

    @cached_property
    def data(self) -> Floats:
        """One row for each leaf, on the sample."""
        return self.inputs.matrix(self.train[:SAMPLE_ROWS])

    @cached_property
    def sample(self) -> Rows:
        """What the kernel fits by least squares: the objective's working target and weights."""
        return self.objective.working(self.train[:SAMPLE_ROWS], self.data, self.inputs.owners)

    @cached_property
    def pilot(self) -> Pilot:
        return Pilot(self.data, self.inputs.owners, self.sample.target, self.sample.weights)

    @cached_property
    def laws(self) -> Laws | None:
        """A fold looks for its own, but only in a table that has one."""
        if self.objective.outcome or not self.settings.cross_validated:
            return None
        if not (self._whole.laws if self._whole else may_have_laws(self.sample, self.pilot)):
            return None
        rows = self.train[:SAMPLE_ROWS]
        return precise_laws(self.inputs.leaves, self.data, rows, self.settings.operators)

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """Work that all searches on this problem share."""
        if key not in self._kept:
            self._kept[key] = make()
        return cast(T, self._kept[key])

    def _splitter(self, X: pd.DataFrame, groups: Given, times: Given) -> tuple[Splitter, object]:
        """And the name of the groups' column, which is an input only where it is required."""
        settings, required = self.settings, self.settings.required_variables
        own_splits = not isinstance(settings.cv, int | None)
        if own_splits and times is not None and times is not False:
            raise PlainfitError(Option("cv"), " gives the splits, so leave out the times.")
        guess = settings.cross_validated and not own_splits
        by_group, by_time = find_structure(X, groups, times, inputs=required, guess=guess)
        name = None if by_group is None or by_group.name in required else by_group.name
        if name in self._names and name not in settings.excluded_variables:
            self.notes.append(f"Column {name!r} names the groups, so it is no input.")
        return Splitter(by_group, by_time), name

    def _prepare(self, X: pd.DataFrame, grouping: object) -> dict[str, Numbers | Texts]:
        excluded = self.settings.excluded_variables
        wanted = [name for name in self._names if name not in excluded and name != grouping]
        if not wanted:
            raise PlainfitError("There is no input column; choose at least one.")
        if len(wanted) > MAX_COLUMNS:
            raise _too_wide(len(wanted))
        columns: dict[str, Numbers | Texts] = {}
        taken = set(self._names)
        for name in wanted:
            if error := held_up(raw := find_column(X, name)):
                if name in self.settings.required_variables:
                    raise PlainfitError(error)
                unnamed = f"Column {name!r} has a cell that is not a number, so it is left out."
                self.notes.append(RowNote(f"{error} Until then that column is left out.", unnamed))
                continue
            if not (offered := prepare_variables(raw)):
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
        result, typed = self.fit_own(text)
        formula = self.mended(result.formula)
        if typed.named and not variables(typed.tree):
            raise no_such_column(next(iter(typed.named)), self._names)
        self.doubts += typed.doubts
        self.notes += typed.doubts
        if breach := self.breach(formula):
            raise PlainfitError(f"The search cannot start from {text}, because {breach}.")
        if self.settings.points and read_card(formula.tree) is None:
            raise PlainfitError(
                f"A card cannot start from {text}; write whole points for conditions, as in "
                "2*(age > 55) + (smoker == 1)."
            )
        if unchosen := formula.operators - {"+", "-", "*", *self.settings.operators}:
            raise PlainfitError(
                f"To start from {text}, add {' '.join(sorted(unchosen))} to the operators."
            )
        return formula

    def fit_own(
        self, formula: Formula | str, refit: bool = False, parts: Iterable[str] = ()
    ) -> tuple[Assessment, Typed]:
        """A person's own formula, and the same as it was typed, with its constants filled in.

        Free constants are fitted, and with `refit` all are. A template's `parts` are no columns.
        """
        tree = (formula if isinstance(formula, Formula) else Formula.parse(formula)).tree
        typed = read_typed(tree, [*self._names, *sorted(self._others.difference(parts))], refit)
        for name in set(variables(tree := typed.tree)) - set(self._columns):
            raise PlainfitError(
                f"Column {name!r} is not among the inputs; add it or leave it out. "
                "If you mean a constant, give that another name."
            )
        if typed.places:
            rng = np.random.default_rng([self.seed, 1])
            tree = solve(tree, typed.places, self.inputs.on(self.sample), self.sample, rng)
            tree = self.polish(tree, self.train[:REFIT_ROWS], 100, typed.places, _OWN_ROUGHNESS)
        result = self.score(Formula(tidied(tree, self.settings.digits), self.inputs.seen))
        if np.isnan(result.train_r2):
            raise PlainfitError(
                f"{formula} is undefined on some training rows; look for a division by zero, "
                "or a logarithm or root of a negative number."
            )
        return result, replace(typed, tree=tree)

    def polish(
        self,
        tree: Node,
        rows: Rows,
        steps: int,
        places: Sequence[Sequence[int]] | None = None,
        roughness: float = 1.0,
    ) -> Node:
        """The tree with its constants tuned on those rows for so many steps, and then rounded."""
        constants = self.objective.fitted(tree, self.inputs.on(rows), rows, places, steps)
        constants.round(
            self.settings.digits, roughness, allow_zero=not self.settings.required_variables
        )
        return constants.tree

    def refined(
        self, tree: Node, places: Sequence[Sequence[int]] | None = None, steps: int = 0
    ) -> Node:
        """With its constants tuned on the sample by the objective itself, and not rounded."""
        rows = self.train[:SAMPLE_ROWS]
        return self.objective.fitted(tree, self.inputs.on(rows), rows, places, steps).tree

    def predict(self, formula: Formula | Node, rows: Rows) -> Floats:
        """In the objective's terms: a card's total becomes the log-odds of its risk."""
        if not isinstance(formula, Formula):
            return evaluate(formula, self.inputs.on(rows), len(rows))
        values = self.predict(formula.tree, rows)
        return formula.outcome.log_odds(values) if formula.outcome else values

    def auc(self, rows: Rows, values: Floats) -> float:
        """NaN if the target is a number."""
        return auc(rows, values) if self.objective.outcome else np.nan

    def score(self, formula: Formula) -> Assessment:
        """On the training rows, and on the rows kept back."""
        if (outcome := self.objective.outcome) and not formula.outcome:
            formula = Formula(formula.tree, formula.columns, outcome=outcome)
        values = self.predict(formula, self.train)
        kept_back = self.objective.shown.score(
            self.validation, self.predict(formula, self.validation)
        )
        scores = replace(self.fit_scores(self.train, values), validation_r2=kept_back)
        return Assessment(formula, **scores.scores)

    def fit_scores(self, rows: Rows, values: Floats) -> Scores:
        """Of a model's values on rows that it was fitted to."""
        own = self.objective
        scores = Scores(train_r2=own.shown.score(rows, values), train_auc=self.auc(rows, values))
        if not own.beside_r2:
            return scores
        return replace(scores, loss=own.name, train_score=own.score(rows, values))

    def mended(self, formula: Formula) -> Formula:
        """Written so as to obey the bounds and units, where that takes no refitting."""
        tree = self.knowledge.mended(formula.tree)
        return formula if tree is formula.tree else Formula(tree, formula.columns)

    def breach(self, formula: Formula) -> str | None:
        """The limit or the knowledge that the formula goes against, in words, or None."""
        return self.settings.breach(formula) or self.knowledge.breach(formula.tree)

    def admissible(self, formula: Formula) -> Assessment | None:
        """Mended and scored, or None if it is still in breach or is undefined on any row."""
        result = self.score(formula := self.mended(formula))
        undefined = np.isnan(result.train_r2 + result.unexplained) or (
            len(self.validation) and np.isnan(result.validation_r2)
        )
        return None if undefined or self.breach(formula) else result


def _too_wide(count: int) -> PlainfitError:
    return PlainfitError(
        f"There are {count:,} inputs, counting each value of a text column, and the limit is "
        f"{MAX_COLUMNS:,}; leave some columns out."
    )
