"""The records that everyone with the same table, split, settings and engine shares."""

from collections.abc import Iterable

from plainfit.runtime.ids import derive_id
from plainfit.v1.events_pb2 import RunRequested
from plainfit_search.survey import RIVALS

_FINDS = "finds"


def rival_id(run: RunRequested, taste: str) -> str:
    return _part(run.shared_search_id, taste)


def finds_id(run: RunRequested) -> str:
    """What personal searches have added to the archive. No study draws on it, or feeds it."""
    return _part(run.shared_search_id, _FINDS)


def with_parts(shared_search_ids: Iterable[str]) -> list[str]:
    return [
        key
        for shared in shared_search_ids
        for key in (shared, *(_part(shared, name) for name in (*RIVALS, _FINDS)))
    ]


def _part(shared_search_id: str, name: str) -> str:
    return derive_id(shared_search_id.encode(), name.encode())
