"""The streams that only this service reads."""

from typing import Any

from plainfit.runtime.store.topics import Topic
from plainfit.v1 import feedback_store_pb2 as stored
from plainfit.v1.feedback_pb2 import RunView

STUDY = Topic("study", stored.StudyEntry)
LINK = Topic("link", stored.Link)
OWNER_RUN = Topic("owner_run", stored.OwnerRun)
RUN_VIEW = Topic("run_view", RunView, keeps="newest")
QUESTION = Topic("question", stored.Question)
SURVEY = Topic("survey", stored.SurveyRecord)

ALL: tuple[Topic[Any], ...] = (STUDY, LINK, OWNER_RUN, RUN_VIEW, QUESTION, SURVEY)
