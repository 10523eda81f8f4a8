"""A plan's table, split and settings, prepared for searching."""

import asyncio
from dataclasses import dataclass
from typing import Any

import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.runtime.ids import derive_id
from plainfit.runtime.locks import Locks
from plainfit.runtime.recent import Recent
from plainfit.runtime.store.tables import LoadedTable, Tables
from plainfit.search import Problem, SearchSettings
from plainfit.search.paper.settings import paper_settings
from plainfit.v1 import common_pb2 as pb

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


def is_paper(plan: pb.RunPlan) -> bool:
    return plan.settings.preset == "paper"


def shared_search_id(plan: pb.RunPlan) -> str:
    """The same for all plans that pose the same problem to the same engine."""
    settings = pb.SearchSettings()
    settings.CopyFrom(plan.settings)
    settings.preset, settings.duration_seconds = settings.preset or "default", 0
    return derive_id(plan.task, settings)


class Problems:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._prepared: Recent[Prepared] = Recent(_MEMORY, seconds=1800)
        self._preparing = Locks()

    async def get(self, plan: pb.RunPlan) -> Prepared:
        key = shared_search_id(plan)
        async with self._preparing[key]:
            if prepared := self._prepared.get(key):
                return prepared
            table = await self._tables.get(plan.task.table_id)
            prepared = await asyncio.to_thread(_prepare, table, plan)
            return self._prepared.put(key, prepared, prepared.table_bytes + _FORMS_BYTES)


def _prepare(table: LoadedTable, plan: pb.RunPlan) -> Prepared:
    settings = _settings(plan.settings)
    X, y = table.split(plan.task)
    problem = Problem(X, y, settings, seed=plan.task.seed)
    gaps = X[list(problem.variables)].select_dtypes("number").isna().any()
    return Prepared(table.description.name, X, y, problem, list(gaps.index[gaps]))


def _settings(given: pb.SearchSettings) -> SearchSettings:
    # The message's fields have the library's names, and those left unset are not listed.
    chosen: dict[str, Any] = {field.name: value for field, value in given.ListFields()}
    chosen.pop("duration_seconds", None)
    preset = chosen.pop("preset", "default")
    if preset not in ("default", "paper"):
        raise PlainfitError(f"Set the search's preset to 'default' or 'paper', not {preset!r}.")
    return paper_settings(**chosen) if preset == "paper" else SearchSettings(**chosen)
