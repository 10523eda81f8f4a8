"""A plan's table, split and settings, prepared for searching."""

import asyncio
from dataclasses import dataclass

import pandas as pd

from plainfit.problem.options import OPTIONS
from plainfit.runtime.ids import derive_id
from plainfit.runtime.locks import Locks
from plainfit.runtime.recent import Recent
from plainfit.runtime.store.tables import LoadedTable, Tables
from plainfit.search import Problem
from plainfit.search.engines import method_of
from plainfit.v1 import common_pb2 as pb
from plainfit.v1.events_pb2 import Deleted

_MEMORY = 800 * 2**20
# What a problem's own cache of formulas grows to.
_FORMS_BYTES = 30 * 2**20


@dataclass(frozen=True)
class Prepared:
    table_name: str
    X: pd.DataFrame
    y: "pd.Series[float]"
    problem: Problem
    gap_variables: list[str]

    @property
    def table_bytes(self) -> int:
        """Roughly: each cell is in the frame, in its prepared column, and in the split."""
        return 3 * 8 * self.X.size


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
    return derive_id(plan.task, settings)


class Problems:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._prepared: Recent[Prepared] = Recent(_MEMORY, seconds=1800)
        self._preparing = Locks()

    async def get(self, plan: pb.RunPlan) -> Prepared:
        await self._tables.check(plan.task.table_id)
        key = shared_search_id(plan)
        async with self._preparing[key]:
            if prepared := self._prepared.get(key):
                return prepared
            table = await self._tables.get(plan.task.table_id)
            prepared = await asyncio.to_thread(_prepare, table, plan)
            return self._prepared.put(key, prepared, prepared.table_bytes + _FORMS_BYTES)

    def forget(self, doomed: Deleted) -> None:
        if doomed.table_id:
            self._tables.forget(doomed.table_id)
            self._prepared.clear()


def _prepare(table: LoadedTable, plan: pb.RunPlan) -> Prepared:
    # The message's fields have the options' names, and those left unset are not listed.
    chosen = {f.name: value for f, value in plan.settings.ListFields() if f.name in OPTIONS}
    settings = method_of(engine_name(plan)).settings(**chosen)
    X, y = table.split(plan.task)
    problem = Problem(X, y, settings, seed=plan.task.seed)
    gaps = X[list(problem.variables)].select_dtypes("number").isna().any()
    return Prepared(table.description.name, X, y, problem, list(gaps.index[gaps]))
