"""A plan's table, split and settings, prepared for searching."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.problem.classes import class_names, class_problem, multiclass_problem
from plainfit.problem.dataset import REFIT_ROWS, SAMPLE_ROWS
from plainfit.problem.options import OPTIONS
from plainfit.problem.problem import Problem
from plainfit.runtime.ids import derive_id
from plainfit.runtime.locks import Locks
from plainfit.runtime.recent import Recent
from plainfit.runtime.rpc.formulas import needs_classes
from plainfit.runtime.rpc.scores import MOST_CLASSES_IN_A_RUN
from plainfit.runtime.store.tables import LoadedTable, Tables
from plainfit.search.analysis import Analysis, provisional_analysis
from plainfit.search.engines import method_of
from plainfit.search.multiclass import MulticlassAnalysis
from plainfit.tables import structure
from plainfit.tables.target import target_and_weights, weights_of
from plainfit.v1 import common_pb2 as pb
from plainfit.v1.events_pb2 import Deleted
from plainfit.validation.tested import Tested, tested

_MEMORY = 800 * 2**20
# What an analysis's caches of formulas grow to, and how many predictions it keeps.
_FORMULAS_BYTES, _PREDICTIONS = 30 * 2**20, 512


@dataclass(frozen=True)
class Prepared:
    table_name: str
    whole: pd.DataFrame
    X: pd.DataFrame
    y: "pd.Series[float]"
    analysis: Analysis
    gap_variables: list[str]
    weight: str  # the column of weights, if there is one

    @property
    def problem(self) -> Problem:
        return self.analysis.problem

    def inputs(self, formula: Formula) -> pd.DataFrame:
        """With any column that a stored formula reads, though it is no longer an input."""
        lacking = set(formula.variables) & set(self.whole.columns) - set(self.X.columns)
        return self.X.join(self.whole[sorted(lacking)]) if lacking else self.X

    @contextmanager
    def testing(self, test: LoadedTable) -> Iterator[tuple[pd.Series, pd.Series | None]]:
        """Gives the test rows' target and weights, and names their table in any error."""
        try:
            yield target_and_weights(test.frame, str(self.y.name), self.weight)
        except PlainfitError as error:
            raise PlainfitError(f"In the test rows of {test.description.name}: {error}") from None

    def tested(self, formula: Formula, test: LoadedTable) -> Tested:
        with self.testing(test) as (y, weights):
            return tested(self.analysis.of(formula).problem, formula, test.frame, y, weights)

    @property
    def table_bytes(self) -> int:
        """Roughly: each cell is in the frame, in its prepared column, and in the split."""
        return 3 * 8 * self.X.size

    @property
    def analysis_bytes(self) -> int:
        """Roughly: the table and each fold have a reference model's sample, and a search's."""
        problem = self.problem
        leaves, folds = len(problem.inputs.leaves), len(problem.folds.splits)
        rows = min(len(problem.train), REFIT_ROWS)
        samples = (1 + folds) * (min(rows * leaves, 2_000_000) + min(rows, SAMPLE_ROWS) * leaves)
        each = _FORMULAS_BYTES + 8 * (samples + _PREDICTIONS * rows // max(folds, 1))
        return each * len(self.analysis.parts)


def engine_name(plan: pb.RunPlan) -> str:
    return plan.settings.preset or "default"


def generations(plan: pb.RunPlan) -> int:
    """Those of a timed run, which breeds them by the clock. 0 if the answers pace the run."""
    return method_of(engine_name(plan)).generations


def shared_search_id(plan: pb.RunPlan) -> str:
    """The same for all plans that pose the same problem to the same engine."""
    settings = pb.SearchSettings()
    settings.CopyFrom(plan.settings)
    settings.preset, settings.duration_seconds = engine_name(plan), 0
    task = pb.Task()
    task.CopyFrom(plan.task)
    task.test_table_id = ""
    return derive_id(task, settings)


class Problems:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._prepared: Recent[Prepared] = Recent(_MEMORY, seconds=1800)
        self._preparing = Locks()

    async def get(self, plan: pb.RunPlan) -> Prepared:
        if (prepared := await self.provisional(plan)).analysis.trial:
            settled = await asyncio.to_thread(lambda: prepared.analysis.settled)
            return replace(prepared, analysis=settled)
        return prepared

    async def provisional(self, plan: pb.RunPlan) -> Prepared:
        """Its loss may yet change, but it never waits for the search to be compiled."""
        await self._tables.check(plan.task.table_id)
        key = shared_search_id(plan)
        async with self._preparing[key]:
            if prepared := self._prepared.get(key):
                return prepared
            table = await self._tables.get(plan.task.table_id)
            prepared = await asyncio.to_thread(_prepare, table, plan)
            return self._prepared.put(key, prepared, prepared.table_bytes + prepared.analysis_bytes)

    async def table(self, table_id: str) -> LoadedTable:
        return await self._tables.get(table_id)

    def forget(self, doomed: Deleted) -> None:
        if doomed.table_id:
            self._tables.forget(doomed.table_id)
            self._prepared.clear()


def _prepare(table: LoadedTable, plan: pb.RunPlan) -> Prepared:
    # The message's fields have the options' names, and those left unset are not listed.
    chosen = {f.name: value for f, value in plan.settings.ListFields() if f.name in OPTIONS}
    if engine_name(plan) == "paper" and "tree" in " ".join(plan.settings.forms):
        raise PlainfitError(
            "The paper's search evolves trees only in the library and in plainfit fit; "
            "here, choose the default search for a tree."
        )
    X, y = table.split(plan.task, text_target=True)
    classes = plan.task.classes or needs_classes(plan.settings) or y.dtype.kind not in "biuf"
    settings = method_of(engine_name(plan)).settings(**chosen)
    task, frame = plan.task, table.frame
    named = (structure.chosen(word, list(frame.columns)) for word in (task.group, task.time))
    groups, times = structure.find_structure(
        frame, *named, target=str(y.name), inputs=task.inputs, guess=settings.cross_validated
    )
    rows: dict[str, Any] = {"seed": task.seed, "exposure": task.exposure or None}
    if task.weight:
        rows["sample_weight"] = weights_of(frame, task.weight, str(y.name), task.exposure)
    rows |= {
        "groups": False if groups is None else groups,
        "times": False if times is None else times,
    }
    if task.multiclass:
        if task.positive or not 2 < len(class_names(y)) <= MOST_CLASSES_IN_A_RUN:
            raise PlainfitError(
                f"A formula for each class needs from 3 to {MOST_CLASSES_IN_A_RUN} classes, and no "
                "positive class; predict one class against the rest instead."
            )
        analysis: Analysis = MulticlassAnalysis(multiclass_problem(X, y, settings, **rows))
    elif classes:
        analysis = Analysis(class_problem(X, y, settings, task.positive or None, **rows))
    else:
        analysis = provisional_analysis(X, y, settings, **rows)
    gaps = X.filter(analysis.problem.variables).select_dtypes("number").isna().any()
    return Prepared(
        table.description.name, frame, X, y, analysis, list(gaps.index[gaps]), task.weight
    )
