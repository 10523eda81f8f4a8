"""The streams, as proto/README.md lists them. Each carries one kind of message."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from google.protobuf.message import Message

from plainfit.v1 import events_pb2 as events
from plainfit.v1 import store_pb2 as stored
from plainfit.v1.explainer_store_pb2 import ExplanationJob

M = TypeVar("M", bound=Message)


@dataclass(frozen=True)
class Topic(Generic[M]):
    name: str
    message: type[M]
    keeps: Literal["all", "newest", "until done"] = "all"

    @property
    def stream(self) -> str:
        return self.name.upper()

    def subject(self, key: str) -> str:
        return f"plainfit.v1.{self.name}.{key}"


RUN_REQUESTED = Topic("run_requested", events.RunRequested)
PREFERENCE = Topic("preference", events.Preference)
FINISH_REQUESTED = Topic("finish_requested", events.FinishRequested)
TASTE_UPDATED = Topic("taste_updated", events.TasteUpdated, keeps="newest")
POPULATION = Topic("population", events.Population, keeps="newest")
RUN_FINISHED = Topic("run_finished", events.RunFinished)
EXPLANATION_READY = Topic("explanation_ready", events.ExplanationReady)
SURVEY_COMPLETED = Topic("survey_completed", events.SurveyCompleted)
PARTICIPANT_ERASED = Topic("participant_erased", events.ParticipantErased)
DELETED = Topic("deleted", events.Deleted)
ERASURE_CONFIRMED = Topic("erasure_confirmed", events.ErasureConfirmed)
SEARCH_JOB = Topic("search_job", stored.SearchJob, keeps="until done")
LAST_PASS_JOB = Topic("last_pass_job", stored.SearchJob, keeps="until done")
EXPLANATION_JOB = Topic("explanation_job", ExplanationJob, keeps="until done")

ALL = (
    RUN_REQUESTED,
    PREFERENCE,
    FINISH_REQUESTED,
    TASTE_UPDATED,
    POPULATION,
    RUN_FINISHED,
    EXPLANATION_READY,
    SURVEY_COMPLETED,
    PARTICIPANT_ERASED,
    DELETED,
    ERASURE_CONFIRMED,
    SEARCH_JOB,
    LAST_PASS_JOB,
    EXPLANATION_JOB,
)
