"""The question that follows each entry of a run's log. Once chosen, it never changes."""

import asyncio

from plainfit.runtime.buckets import Records
from plainfit.runtime.errors import NotFoundError
from plainfit.v1.common_pb2 import Pair
from plainfit.v1.estimator_pb2 import ProposeRequest, ProposeResponse
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit_feedback.runs import History


class Questions:
    def __init__(self, asked: Records[Pair], estimator: EstimatorServiceStub) -> None:
        self._asked = asked
        self._estimator = estimator

    async def next(self, history: History) -> ProposeResponse:
        log = history.log
        key = _key(history, log.version)
        if found := await self._asked.get(key):
            return ProposeResponse(pair=found.message)
        if log.entries and log.entries[-1].HasField("withdrawn"):
            pair = log.standing(log.version - 1)[-1].pair
        else:
            request = ProposeRequest(run_id=history.request.run_id, min_taste_version=log.version)
            proposal = await asyncio.to_thread(self._estimator.Propose, request)
            if not proposal.HasField("pair"):
                return proposal
            pair = proposal.pair
        return ProposeResponse(pair=(await self._asked.get_or_create(key, pair)).message)

    async def asked_at(self, history: History, version: int) -> Pair:
        found = await self._asked.get(_key(history, version))
        if found is None:
            raise NotFoundError("That question was never asked; get the next question first.")
        return found.message


def _key(history: History, version: int) -> str:
    return f"{history.request.run_id}.{version}"
