"""The services as someone with a link sees them."""

import time

import grpc

from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS, guard
from plainfit.v1.backup_pb2_grpc import BackupServiceStub
from plainfit.v1.explainer_pb2_grpc import ExplainerServiceStub
from plainfit.v1.feedback_pb2 import ROLE_UNSPECIFIED, JoinRequest, Role
from plainfit.v1.feedback_pb2_grpc import FeedbackServiceStub
from plainfit.v1.journey_pb2_grpc import JourneyServiceStub
from plainfit.v1.search_pb2_grpc import SearchServiceStub
from plainfit.v1.study_pb2 import ExportStudyRequest
from plainfit.v1.study_pb2_grpc import StudyServiceStub
from plainfit.v1.table_pb2 import AddTableRequest, AddTableResponse, ReadOptions
from plainfit.v1.table_pb2_grpc import TableServiceStub

# Long enough to ride out the restart of a service, unless it is a heavy one.
_PATIENCE_SECONDS = 3.0
_PART_BYTES = 1024 * 1024


class Participant:
    """Stubs that turn the link's token into a grant, and renew it as needed."""

    def __init__(
        self,
        token: str,
        *,
        feedback: grpc.Channel,
        search: grpc.Channel,
        explainer: grpc.Channel,
        patience: float = _PATIENCE_SECONDS,
        to_withdraw: bool = False,
    ) -> None:
        self.token = token
        self._join = JoinRequest(token=token, to_withdraw=to_withdraw)
        self._grant = ""
        self._role = ROLE_UNSPECIFIED
        self._renew_at = 0.0
        self._door = FeedbackServiceStub(guard(feedback, "feedback", None, patience=patience))

        def granted(channel: grpc.Channel, service: str) -> grpc.Channel:
            return guard(channel, service, self.grant, patience=patience)

        self.feedback = FeedbackServiceStub(granted(feedback, "feedback"))
        self.journey = JourneyServiceStub(granted(feedback, "feedback"))
        self.studies = StudyServiceStub(granted(feedback, "feedback"))
        self.backups = BackupServiceStub(granted(feedback, "feedback"))
        self.search = SearchServiceStub(granted(search, "search"))
        self.tables = TableServiceStub(granted(search, "search"))
        self.explainer = ExplainerServiceStub(granted(explainer, "explainer"))

    @property
    def role(self) -> Role.ValueType:
        self.grant()
        return self._role

    def grant(self) -> str:
        # The wall clock, because a grant also ages while the machine sleeps.
        if time.time() >= self._renew_at:
            joined = self._door.Join(self._join)
            self._grant, self._role = joined.grant, joined.role
            self._renew_at = time.time() + joined.lifetime_seconds / 2
        return self._grant

    def add_table(
        self, name: str, content: bytes, options: ReadOptions | None = None
    ) -> AddTableResponse:
        first = AddTableRequest(name=name, options=options)
        rest = (
            AddTableRequest(content=content[start : start + _PART_BYTES])
            for start in range(0, len(content), _PART_BYTES)
        )
        return self.tables.AddTable(iter([first, *rest]), timeout=LONG_DEADLINE_SECONDS)

    def export(self, study_id: str) -> dict[str, bytes]:
        """A study's files, by name."""
        request = ExportStudyRequest(study_id=study_id)
        parts: dict[str, list[bytes]] = {}
        for part in self.studies.ExportStudy(request, timeout=LONG_DEADLINE_SECONDS):
            parts.setdefault(part.name, []).append(part.content)
        return {name: b"".join(contents) for name, contents in parts.items()}
