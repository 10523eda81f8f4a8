"""Erasing a participant, down to the bytes in the store's files."""

import struct

import pytest

from plainfit.runtime.errors import NotFoundError, RefusedError
from plainfit.v1 import feedback_pb2, journey_pb2, study_pb2
from plainfit.v1.common_pb2 import CHOICE_FIRST
from tests.support.disk import holders
from tests.support.faults import down
from tests.support.simulated import cheap_arm, eventually
from tests.support.surveys import set_survey

# What the server drops by itself, it does not overwrite.
REPLACED = "SEARCH_JOB", "LAST_PASS_JOB", "EXPLANATION_JOB"


def leave_traces(stack, guest, seconds):
    """Their response times are numbers that occur nowhere else."""
    run_id = guest.consent().start_table()
    guest.question(run_id)
    answer = {"run_id": run_id, "choice": CHOICE_FIRST}
    guest.feedback.GiveAnswer(feedback_pb2.GiveAnswerRequest(**answer, response_seconds=seconds))
    set_survey(stack, run_id)
    guest.finish(run_id)
    guest.journey.AnswerSurvey(journey_pb2.AnswerSurveyRequest(**answer, response_seconds=seconds))
    guest.answer_survey(run_id)
    guest.front(run_id)
    return run_id


def test_an_erased_participant_is_gone_from_disk_and_the_others_stay(stack, person):
    task = person.plan().task
    study_id = person.create_study([task], arms=[cheap_arm()], may_stop_early=True)
    invite = study_pb2.InviteRequest(
        study_id=study_id, labels=["simulated leaver", "simulated stayer"], request_id="once"
    )
    leaver, stayer = (person.guest(i.token) for i in person.studies.Invite(invite).invitations)
    run_id = leave_traces(stack, leaver, 1.2345678)
    kept_run_id = leave_traces(stack, stayer, 8.7654321)
    leaver.explain(task, 0, run_id)
    participant_id = leaver.where().participant_id
    traces = b"simulated leaver", struct.pack("<d", 1.2345678)
    assert all(holders(stack, trace) for trace in traces)
    assert len(person.dashboard(study_id).participants) == 2

    person.erase(participant_id)
    # Not even a repeat of the invitation brings the label back.
    person.studies.Invite(invite)

    assert [holders(stack, trace) for trace in traces] == [set(), set()]
    assert holders(stack, b"simulated stayer")
    assert holders(stack, struct.pack("<d", 8.7654321))
    for call in leaver.where, person.guest(leaver.token).grant:
        with pytest.raises(RefusedError):
            call()
    for call in person.run, person.front:
        with pytest.raises(NotFoundError):
            call(run_id)
    for content in person.export(study_id).values():
        assert participant_id.encode() not in content
    dashboard = person.dashboard(study_id)
    assert [one.label for one in dashboard.participants] == ["simulated stayer"]
    assert (dashboard.arms[0].survey.share.people, dashboard.erasures[0].complete) == (1, True)
    assert stayer.front(kept_run_id).entries
    # Nearly every message about a run names it, in its subject if nowhere else.
    streams = {f.parts[-3] for f in holders(stack, run_id.encode()) if f.suffix == ".blk"}
    assert "PARTICIPANT_ERASED" in streams
    assert streams <= {"PARTICIPANT_ERASED", *REPLACED}


def test_an_erasure_waits_for_a_service_that_is_away(stack, person):
    study_id = person.create_study()
    [guest] = person.invite(study_id)
    request = study_pb2.EraseParticipantRequest(participant_id=guest.where().participant_id)

    def erasure():
        return person.studies.EraseParticipant(request).erasure

    with down(stack, "explainer"):
        eventually(lambda: {"feedback", "search"} <= set(erasure().confirmed_by))
        assert not erasure().complete
    eventually(lambda: person.dashboard(study_id).erasures[0].complete)


def test_only_a_participant_can_be_erased(person):
    link = person.open_link(person.create_study(), 1).link
    for name in "", "owner", "*", link.link_id:
        with pytest.raises(NotFoundError):
            person.erase(name)
