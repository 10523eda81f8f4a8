"""A run's taste, as a function that asks the estimator."""

from collections.abc import Sequence

from plainfit.formula import Formula
from plainfit.runtime.formulas import to_wire
from plainfit.v1.estimator_pb2 import ScoreRequest
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub

# Half of what gRPC accepts in one message.
_MAX_REQUEST_BYTES = 2 * 1024 * 1024


class RemoteScorer:
    """Gives readabilities, all under one taste version, and that version. It blocks."""

    def __init__(self, estimator: EstimatorServiceStub, run_id: str, min_version: int) -> None:
        self._estimator = estimator
        self._run_id = run_id
        self.version = min_version

    def __call__(self, formulas: Sequence[Formula]) -> tuple[list[float], int]:
        requests = [ScoreRequest(run_id=self._run_id, min_taste_version=self.version)]
        room = _MAX_REQUEST_BYTES
        for formula in map(to_wire, formulas):
            room -= formula.ByteSize()
            if room < 0:
                requests.append(ScoreRequest(run_id=self._run_id, min_taste_version=self.version))
                room = _MAX_REQUEST_BYTES - formula.ByteSize()
            requests[-1].formulas.append(formula)
        while True:
            replies = [self._estimator.Score(request) for request in requests]
            self.version = replies[-1].taste_version
            if replies[0].taste_version == self.version:
                return [score for reply in replies for score in reply.readabilities], self.version
