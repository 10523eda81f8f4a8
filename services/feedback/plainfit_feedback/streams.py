"""The streams that only this service reads. Nothing in them is replaced, so all can be erased."""

from typing import Any

from plainfit.runtime.store.topics import Topic
from plainfit.v1 import feedback_store_pb2 as stored

STUDY = Topic("study", stored.StudyEntry)
LINK = Topic("link", stored.Link)
OWNER_RUN = Topic("owner_run", stored.OwnerRun)
QUESTION = Topic("question", stored.Question)
SURVEY = Topic("survey", stored.SurveyRecord)

ALL: tuple[Topic[Any], ...] = (STUDY, LINK, OWNER_RUN, QUESTION, SURVEY)
