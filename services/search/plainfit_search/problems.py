"""A plan's table, split and settings, prepared for searching."""

import asyncio
from dataclasses import dataclass, replace

import pandas as pd

from plainfit.formula.operators import DEFAULT_OPERATORS
from plainfit.runtime.ids import derive_id
from plainfit.runtime.recent import Recent
from plainfit.runtime.tables import LoadedTable, Tables
from plainfit.search import Problem, SearchSettings
from plainfit.v1 import common_pb2 as pb


@dataclass(frozen=True)
class Prepared:
    table_name: str
    X: pd.DataFrame
    y: "pd.Series[float]"
    problem: Problem
    has_gaps: bool


def shared_search_id(plan: pb.RunPlan) -> str:
    return derive_id(plan.task, plan.settings)


class Problems:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._prepared: Recent[Prepared] = Recent(4)

    async def get(self, plan: pb.RunPlan) -> Prepared:
        key = shared_search_id(plan)
        if prepared := self._prepared.get(key):
            return prepared
        table = await self._tables.get(plan.task.table_id)
        return self._prepared.put(key, await asyncio.to_thread(_prepare, table, plan))


def _prepare(table: LoadedTable, plan: pb.RunPlan) -> Prepared:
    given = plan.settings
    settings = SearchSettings(
        operators=tuple(given.operators) or DEFAULT_OPERATORS,
        max_variables=given.max_variables if given.HasField("max_variables") else None,
        required_variables=tuple(given.required_variables),
        excluded_variables=tuple(given.excluded_variables),
        start_from=tuple(given.start_from),
    )
    if given.HasField("max_size"):
        settings = replace(settings, max_size=given.max_size)
    X, y = table.split(plan.task)
    problem = Problem(X, y, settings, seed=plan.task.seed)
    gaps = X[list(problem.variables)].select_dtypes("number").isna().to_numpy().any()
    return Prepared(table.description.name, X, y, problem, bool(gaps))
