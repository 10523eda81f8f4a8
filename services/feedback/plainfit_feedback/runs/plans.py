"""From what someone asks of a run to the checked request that starts it."""

import asyncio

from plainfit.errors import PlainfitError
from plainfit.runtime.errors import LimitError
from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.formulas import taste_options
from plainfit.runtime.settings import Settings
from plainfit.taste import Taste
from plainfit.v1.common_pb2 import RunPlan, SearchSettings, TasteSettings
from plainfit.v1.events_pb2 import RunRequested
from plainfit.v1.search_pb2 import CheckPlanRequest
from plainfit.v1.search_pb2_grpc import SearchServiceStub

ANSWER_GOAL = 20
_PAPER_SECONDS = 600
_MAX_SECONDS = 4 * 3600
_MAX_TASTE_KIB = 256


class _Installation(Settings):
    shared_installation: bool = False  # with the estimator, as under `plainfit up`


class _CheckedTaste(Taste):
    """The estimator does the learning, so it may have torch where this service has none."""

    def _require_torch(self) -> None:
        if _Installation().shared_installation:
            super()._require_torch()


def complete(search: SearchSettings, taste: TasteSettings) -> None:
    """Fills in the presets and the duration, and refuses what no run could use. It blocks."""
    search.preset = search.preset or "default"
    taste.preset = taste.preset or search.preset
    if search.preset == "paper":
        search.duration_seconds = search.duration_seconds or _PAPER_SECONDS
    elif search.preset != "default":
        raise PlainfitError(f"Set preset to 'default' or 'paper', not {search.preset!r}.")
    elif search.duration_seconds:
        raise PlainfitError("Only the paper's search runs for a set time; leave the duration out.")
    if search.duration_seconds > _MAX_SECONDS:
        raise PlainfitError(f"Let a run last at most {_MAX_SECONDS // 3600} hours.")
    _CheckedTaste(**taste_options(taste))
    if len(taste.saved_json.encode()) > _MAX_TASTE_KIB * 1024:
        raise LimitError(f"A saved taste may have {_MAX_TASTE_KIB} KiB; choose a smaller one.")
    if taste.saved_json:
        _CheckedTaste.from_json(taste.saved_json)


async def check_plan(search: SearchServiceStub, given: RunPlan, answer_goal: int) -> RunRequested:
    """The parts of a run's request that do not depend on whose run it is."""
    plan = RunPlan()
    plan.CopyFrom(given)
    await asyncio.to_thread(complete, plan.settings, plan.taste)
    plan.taste.ClearField("saved_json")
    checked = await asyncio.to_thread(
        search.CheckPlan, CheckPlanRequest(plan=plan), timeout=LONG_DEADLINE_SECONDS
    )
    return RunRequested(
        plan=plan,
        answer_goal=0 if plan.settings.duration_seconds else answer_goal,
        shared_search_id=checked.shared_search_id,
        variables=checked.variables,
        table_name=checked.table_name,
        gap_variables=checked.gap_variables,
    )
