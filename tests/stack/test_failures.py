"""What counts against a run, and trying a failed one again."""

import pytest

from benchmarks.stored import in_store
from plainfit import PlainfitError
from plainfit.runtime.errors import ConflictError
from plainfit.runtime.store import topics
from plainfit.v1 import feedback_pb2 as pb
from plainfit.v1.search_pb2 import GetFrontRequest, GetProgressRequest
from plainfit.v1.study_pb2 import STAGE_DONE, STAGE_QUESTIONS, STAGE_READY
from tests.support.failing import REASON, give_up
from tests.support.simulated import cheap_arm, eventually


def retry(who, run_id):
    return who.feedback.RetryRun(pb.RetryRunRequest(run_id=run_id)).run


def test_only_a_job_that_got_nowhere_fails_its_run_which_can_be_tried_again(stack, person):
    run_id = person.start()
    person.answer(run_id, 2)
    eventually(lambda: person.search.GetProgress(GetProgressRequest(run_id=run_id)).turns)
    give_up(stack, run_id, step=0)
    assert person.run(run_id).state == pb.RUN_STATE_ASKING

    person.finish(run_id)
    give_up(stack, run_id)
    assert (person.run(run_id).state, person.run(run_id).failure) == (pb.RUN_STATE_FAILED, REASON)
    with pytest.raises(PlainfitError, match=REASON):
        person.search.GetFront(GetFrontRequest(run_id=run_id))

    again = retry(person, run_id)
    assert (again.state, again.answers) == (pb.RUN_STATE_FINISHING, 2)
    eventually(lambda: person.run(run_id).state == pb.RUN_STATE_FINISHED)
    front = person.front(run_id)
    assert front.taste_version == 2
    assert retry(person, run_id).state == pb.RUN_STATE_FINISHED
    assert person.front(run_id) == front


def test_a_participant_can_try_a_table_again_until_they_start_the_next(stack, person):
    tasks = [person.plan().task, person.plan(target="water").task]
    study_id = person.create_study(tasks, arms=[cheap_arm()], skip_survey=True)
    guest = person.invite(study_id)[0].consent()
    run_id = guest.start_table()
    give_up(stack, run_id)
    assert guest.where().stage == STAGE_READY
    retry(guest, run_id)
    assert (guest.where().stage, guest.where().current) == (STAGE_QUESTIONS, 0)

    give_up(stack, run_id)
    last = guest.start_table(1)
    with pytest.raises(ConflictError, match="later table"):
        retry(guest, run_id)
    give_up(stack, last)
    assert person.dashboard(study_id).participants[0].stage == STAGE_DONE
    retry(person, last)
    assert person.dashboard(study_id).participants[0].stage == STAGE_QUESTIONS


def test_a_rival_that_is_given_up_leaves_the_participants_run_alone(stack, person):
    task = person.plan(target="shelf").task
    study_id = person.create_study([task], arms=[cheap_arm()], skip_survey=True)
    guest = person.invite(study_id)[0].consent()
    run_id = guest.start_table()
    give_up(stack, run_id, rivals=True)
    assert guest.answer(run_id, 1).state == pb.RUN_STATE_ASKING
    assert not in_store(stack, lambda store: store.events.last(topics.RUN_FINISHED, run_id))
