"""A study as its log leaves it, and the rules for what may be added to that log."""

import asyncio
from collections import Counter
from random import Random

from plainfit.runtime.errors import ForbiddenError, LimitError, RefusedError
from plainfit.runtime.ids import derive_id
from plainfit.v1 import study_pb2 as pb
from plainfit.v1.events_pb2 import RunRequested
from plainfit.v1.feedback_store_pb2 import Enrolment, Invited, StudyCreated, StudyEntry

MAX_PARTICIPANTS = 10_000
MAX_OPEN_LINKS = 100


def unknown_link() -> RefusedError:
    return RefusedError(
        "This link is incomplete or no longer works; open the whole link that you were given."
    )


class Study:
    def __init__(self, study_id: str) -> None:
        self.study_id = study_id
        self.created = StudyCreated()
        self.closed = False
        # Everyone with a personal link, in order. None stands for no consent yet.
        self.participants: dict[str, Enrolment | None] = {}
        # Their numbers in that order, which an erasure does not change.
        self.places: dict[str, int] = {}
        self.open_links: dict[str, pb.OpenLink] = {}
        self.revoked: set[str] = set()
        self.erased: dict[str, None] = {}
        self._arm_sizes: Counter[int] = Counter()
        self.version = 0
        # The stream sequence that has been read up to.
        self.end = 0
        # Writers in one process take turns, so that they contend only with other replicas.
        self.writing = asyncio.Lock()

    @property
    def design(self) -> pb.StudyDesign:
        return self.created.design

    @property
    def is_trial(self) -> bool:
        return self.created.HasField("trial_arm")

    @property
    def table_ids(self) -> tuple[str, ...]:
        return tuple(table.task.table_id for table in self.design.tables)

    def apply(self, entry: StudyEntry, sequence: int) -> None:
        """Harmless for an entry that it has seen already."""
        self.end = max(self.end, sequence)
        if entry.version != self.version + 1:
            return
        self.version += 1
        match entry.WhichOneof("change"):
            case "created":
                self.created = entry.created
            case "invited":
                for participant_id in entry.invited.participant_ids:
                    self._admit(participant_id, None)
            case "opened":
                self.open_links[entry.opened.link_id] = entry.opened
            case "enrolled":
                self._admit(entry.enrolled.participant_id, entry.enrolled)
                self._arm_sizes[entry.enrolled.arm] += 1
                if link := self.open_links.get(entry.enrolled.open_link_id):
                    link.used += 1
            case "revoked":
                self.revoked.add(entry.revoked)
                if link := self.open_links.get(entry.revoked):
                    link.revoked = True
            case "erased":
                self.erased[entry.erased] = None
                if enrolment := self.participants.pop(entry.erased, None):
                    self._arm_sizes[enrolment.arm] -= 1
                    if link := self.open_links.get(enrolment.open_link_id):
                        link.used -= 1
            case "closed":
                self.closed = True

    def describe(self) -> pb.Study:
        return pb.Study(
            study_id=self.study_id,
            design=self.design,
            create_time=self.created.time,
            closed=self.closed,
            participants=self._arm_sizes.total(),
        )

    def run_id(self, participant_id: str, table: int) -> str:
        """One for each participant and table, which is also the limit on their runs."""
        return derive_id(self.study_id.encode(), participant_id.encode(), str(table).encode())

    def run_ids(self, participant_id: str) -> list[str]:
        return [self.run_id(participant_id, table) for table in range(len(self.design.tables))]

    def template(self, arm: int, table: int) -> RunRequested:
        return self.created.runs[arm * len(self.design.tables) + table]

    def check_link(self, link_id: str) -> None:
        if link_id not in self.participants and link_id not in self.open_links:
            raise unknown_link()
        if link_id in self.revoked:
            raise RefusedError("This link was revoked; ask the study's organiser for a new one.")

    def check_open(self) -> None:
        if self.closed:
            raise ForbiddenError("This study is closed, and takes no more participants or answers.")

    def is_full(self, link_id: str) -> bool:
        link = self.open_links.get(link_id)
        # The erased are limited too, or joining and withdrawing could grow the log without end.
        crowd = max(len(self.participants), len(self.erased))
        return link is not None and (link.used >= link.cap or crowd >= MAX_PARTICIPANTS)

    def invitation(self, participant_ids: list[str]) -> StudyEntry | None:
        """This and the following give the entry that makes a change, or None if it is made."""
        if participant_ids[0] in self.participants or participant_ids[0] in self.erased:
            return None
        self._check_room(len(participant_ids))
        return StudyEntry(invited=Invited(participant_ids=participant_ids))

    def opening(self, link_id: str, cap: int) -> StudyEntry | None:
        if link_id in self.open_links:
            return None
        self.check_open()
        if len(self.open_links) >= MAX_OPEN_LINKS:
            raise LimitError(f"A study can have {MAX_OPEN_LINKS} open links; use one of those.")
        return StudyEntry(opened=pb.OpenLink(link_id=link_id, cap=cap))

    def enrolment(self, participant_id: str, open_link_id: str, rng: Random) -> StudyEntry | None:
        """The arm is drawn from those with the fewest participants."""
        if participant_id in self.erased:
            raise unknown_link()
        if self.participants.get(participant_id):
            return None
        self.check_link(open_link_id or participant_id)
        self._check_room(1 if open_link_id else 0)
        if self.is_full(open_link_id):
            raise LimitError("All the places on this link are taken; ask the study's organiser.")
        sizes = [self._arm_sizes[arm] for arm in range(len(self.design.arms))]
        fewest = [arm for arm, size in enumerate(sizes) if size == min(sizes)]
        tables = range(len(self.design.tables))
        drawn = Enrolment(
            participant_id=participant_id,
            open_link_id=open_link_id,
            arm=self.created.trial_arm if self.is_trial else rng.choice(fewest),
            tables=rng.sample(tables, len(tables)),
        )
        return StudyEntry(enrolled=drawn)

    def revocation(self, link_id: str) -> StudyEntry | None:
        return None if link_id in self.revoked else StudyEntry(revoked=link_id)

    def erasure(self, participant_id: str) -> StudyEntry | None:
        return None if participant_id in self.erased else StudyEntry(erased=participant_id)

    def closing(self) -> StudyEntry | None:
        return None if self.closed else StudyEntry(closed=True)

    def _admit(self, participant_id: str, enrolment: Enrolment | None) -> None:
        self.participants[participant_id] = enrolment
        self.places.setdefault(participant_id, len(self.places))

    def _check_room(self, newcomers: int) -> None:
        self.check_open()
        if len(self.participants) + newcomers > MAX_PARTICIPANTS:
            raise LimitError(
                f"A study can have {MAX_PARTICIPANTS:,} participants; start another for the rest."
            )
