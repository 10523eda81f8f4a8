"""FeedbackService, and the services for studies and backups beside it."""

import secrets

import pytest

from plainfit.runtime.errors import ForbiddenError, RefusedError
from plainfit.v1 import feedback_pb2 as pb
from plainfit.v1 import study_pb2
from plainfit.v1.backup_pb2 import BackUpRequest
from plainfit.v1.common_pb2 import CHOICE_FIRST, CHOICE_SECOND, CHOICE_UNSPECIFIED
from plainfit.v1.feedback_pb2_grpc import FeedbackServiceStub
from plainfit.v1.study_pb2_grpc import StudyServiceStub
from tests.support.simulated import eventually


def status(deployment, method, request, grant):
    return deployment.status("feedback", FeedbackServiceStub, method, request, grant)


def test_a_token_gives_its_role_and_a_wrong_one_nothing(deployment, owner, stranger):
    assert (owner.role, stranger.role) == (pb.ROLE_OWNER, pb.ROLE_PARTICIPANT)
    assert status(deployment, "Join", pb.JoinRequest(token="wrong"), None) == "UNAUTHENTICATED"


def test_a_repeated_start_gives_the_same_run(owner):
    request = pb.StartRunRequest(plan=owner.cheap_plan(), request_id=secrets.token_hex())
    first, second = (owner.feedback.StartRun(request).run.run_id for _ in range(2))
    assert first == second
    assert [run.run_id for run in owner.feedback.ListRuns(pb.ListRunsRequest()).runs].count(
        first
    ) == 1


def test_a_question_stands_until_it_gets_its_one_answer(deployment, owner):
    run_id = owner.start(owner.cheap_plan())
    question = owner.question(run_id)
    assert owner.question(run_id).pair == question.pair

    def give(choice):
        request = pb.GiveAnswerRequest(run_id=run_id, taste_version=0, choice=choice)
        return status(deployment, "GiveAnswer", request, owner.grant())

    choices = (CHOICE_UNSPECIFIED, CHOICE_FIRST, CHOICE_FIRST, CHOICE_SECOND)
    assert list(map(give, choices)) == ["INVALID_ARGUMENT", "OK", "OK", "ABORTED"]
    [answer] = owner.feedback.ListAnswers(pb.ListAnswersRequest(run_id=run_id)).answers
    assert (answer.version, answer.pair, answer.choice) == (1, question.pair, CHOICE_FIRST)
    assert owner.question(run_id).pair != question.pair


def test_a_repeated_undo_takes_back_one_answer_and_asks_it_again(owner):
    run_id = owner.start(owner.cheap_plan())
    owner.answer(run_id, 1)
    question = owner.question(run_id)
    run = owner.give(question, CHOICE_FIRST)
    assert [(r.answers, r.taste_version) for r in (owner.undo(run), owner.undo(run))] == [
        (1, 3)
    ] * 2
    assert owner.question(run_id).pair == question.pair


def test_a_run_with_a_front_is_finished(owner, finished):
    run_id = finished[0].run_id
    eventually(lambda: owner.run(run_id).state == pb.RUN_STATE_FINISHED)


def test_a_participant_reaches_no_other_run_and_no_organisers_call(deployment, stranger, finished):
    grant, run = stranger.grant(), finished[0]
    assert status(deployment, "GetRun", pb.GetRunRequest(run_id=run.run_id), grant) == "NOT_FOUND"
    assert (
        status(deployment, "StartRun", pb.StartRunRequest(plan=run.plan), grant)
        == "PERMISSION_DENIED"
    )
    listing = (StudyServiceStub, "ListStudies", study_pb2.ListStudiesRequest())
    assert deployment.status("feedback", *listing, grant) == "PERMISSION_DENIED"
    with pytest.raises(ForbiddenError):
        list(stranger.backups.BackUp(BackUpRequest()))


def test_a_study_from_invitation_to_export_and_erasure(owner, plan):
    study_id = owner.create_study([plan.task], name="Contract tests", answer_goal=2)
    [participant] = owner.invite(study_id, 1)
    participant.take_part()
    journey = participant.where()
    assert journey.stage == study_pb2.STAGE_DONE
    assert [p.answers for p in owner.dashboard(study_id).participants] == [2]
    assert len(owner.exported(study_id)) == 2

    owner.erase(journey.participant_id)
    assert owner.exported(study_id) == []
    with pytest.raises(RefusedError):
        owner.guest(participant.token).grant()
