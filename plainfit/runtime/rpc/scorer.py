"""A run's taste, as a function that asks the estimator."""

from collections.abc import Sequence

from plainfit.formula import Formula
from plainfit.runtime.errors import InternalError
from plainfit.runtime.rpc.formulas import to_wire
from plainfit.v1.estimator_pb2 import ScoreRequest
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub

# Half of what gRPC accepts in one message.
_MAX_REQUEST_BYTES = 2 * 1024 * 1024


class RemoteScorer:
    """Gives readabilities, all under one taste version, and that version. It blocks.

    Formulas that it has scored need no call: they get the newest version that it has heard of.
    """

    def __init__(self, estimator: EstimatorServiceStub, run_id: str, min_version: int) -> None:
        self._estimator = estimator
        self._run_id = run_id
        self.version = min_version
        self._known: dict[Formula, float] = {}  # under that version

    def __call__(self, formulas: Sequence[Formula]) -> tuple[list[float], int]:
        while fresh := [
            formula for formula in dict.fromkeys(formulas) if formula not in self._known
        ]:
            scores, _ = self._score(fresh, cautious=False)
            self._known.update(zip(fresh, scores, strict=True))
        return [self._known[formula] for formula in formulas], self.version

    def cautious(self, formulas: Sequence[Formula]) -> tuple[list[float], int]:
        """The same, marked down where the taste is unsure."""
        return self._score(formulas, cautious=True)

    def _score(self, formulas: Sequence[Formula], cautious: bool) -> tuple[list[float], int]:
        requests: list[ScoreRequest] = []
        room = 0
        for formula in map(to_wire, formulas):
            if formula.ByteSize() > room:
                requests.append(
                    ScoreRequest(
                        run_id=self._run_id, min_taste_version=self.version, cautious=cautious
                    )
                )
                room = _MAX_REQUEST_BYTES
            room -= formula.ByteSize()
            requests[-1].formulas.append(formula)
        while True:
            replies = [self._estimator.Score(request) for request in requests]
            versions = {reply.taste_version for reply in replies}
            if any(version < self.version for version in versions):
                # Only a replaced estimator can do this, and a last pass would never end with it.
                raise InternalError.of("estimator service")
            if (newest := max(versions, default=self.version)) > self.version:
                self.version, self._known = newest, {}
            if len(versions) <= 1:
                return [score for reply in replies for score in reply.readabilities], self.version
