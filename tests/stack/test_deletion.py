"""The owner's deleting, a participant's withdrawing and an organiser's trial, down to the disk."""

import struct
import time

import pytest
import skops.io
from sklearn.linear_model import LinearRegression

from benchmarks.stored import in_store
from plainfit import PlainfitError
from plainfit.runtime.errors import ConflictError, NotFoundError, RefusedError
from plainfit.runtime.store.runs import RequestedRuns
from plainfit.v1 import explainer_pb2, feedback_pb2, journey_pb2, study_pb2, table_pb2
from plainfit.v1.common_pb2 import CHOICE_FIRST
from plainfit_feedback.erasing import Erasures
from plainfit_feedback.runs.runs import Runs
from plainfit_feedback.studies.studies import Studies
from tests.stack.test_explanations import request, result
from tests.support.disk import holders
from tests.support.simulated import cheap_arm, eventually, plants


def delete(call, asked):
    eventually(lambda: call(asked).deletion.complete)


def answer(who, run_id, seconds):
    """With a response time that occurs nowhere else. Returns its bytes."""
    version = who.question(run_id).run.taste_version
    given = {"taste_version": version, "choice": CHOICE_FIRST, "response_seconds": seconds}
    who.feedback.GiveAnswer(feedback_pb2.GiveAnswerRequest(run_id=run_id, **given))
    return struct.pack("<d", seconds)


def table_ids(person):
    return [t.table_id for t in person.tables.ListTables(table_pb2.ListTablesRequest()).tables]


def explanation_ids(person):
    listed = person.explainer.ListExplanations(explainer_pb2.ListExplanationsRequest())
    return [each.explanation_id for each in listed.explanations]


def test_a_table_goes_with_all_that_was_made_of_it_and_can_be_added_again(stack, person):
    table = plants().rename(columns={"dose": "secret_dose"})
    plan, kept = person.plan(table), person.start(person.cheap_plan())
    run_id, table_id = person.start(plan), plan.task.table_id
    traces = b"secret_dose", answer(person, run_id, 2.3456789), b"hunch"
    for view in {"own_text": "hunch*water", "own": True}, {"threshold": 0.2}, {"formula": "water"}:
        person.feedback.UpdateRunView(feedback_pb2.UpdateRunViewRequest(run_id=run_id, view=view))
    view = person.feedback.GetRunView(feedback_pb2.GetRunViewRequest(run_id=run_id)).view
    assert view == feedback_pb2.RunView(own_text="hunch*water", threshold=0.2, formula="water")
    person.answer(run_id, 2)
    person.front(run_id)
    key = request(person, explainer_pb2.BlackBox(forest=plan.task))
    result(person, key)
    study_id = person.create_study([plan.task], name="Secret", arms=[cheap_arm()])
    person.invite(study_id)[0].consent().start_table()
    assert all(holders(stack, trace) for trace in traces)
    assert table_id in table_ids(person)
    listed = person.explainer.ListExplanations(explainer_pb2.ListExplanationsRequest())
    newest = listed.explanations[0]
    assert (newest.explanation_id, newest.under_way, newest.failure) == (key, False, "")
    assert time.time() - newest.stored_time.ToSeconds() < 600

    asked = feedback_pb2.DeleteTableRequest(table_id=table_id)
    with pytest.raises(PlainfitError, match="each study that uses it: 'Secret'"):
        person.feedback.DeleteTable(asked)
    person.studies.DeleteStudy(study_pb2.DeleteStudyRequest(study_id=study_id))
    person.feedback.DeleteTable(asked)
    with pytest.raises(ConflictError, match="still being deleted"):
        person.plan(table)
    delete(person.feedback.DeleteTable, asked)

    assert [holders(stack, trace) for trace in traces] == [set()] * 3
    assert table_id not in table_ids(person)
    assert key not in explanation_ids(person)
    for call, argument in (person.run, run_id), (person.start, plan):
        with pytest.raises(NotFoundError):
            call(argument)
    assert person.answer(kept, 1).answers == 1

    assert person.plan(table) == plan
    assert person.question(person.start(plan))
    delete(person.feedback.DeleteTable, asked)
    assert table_id not in table_ids(person)


def test_a_run_goes_and_leaves_its_table_and_the_search_that_it_shared(stack, person):
    plan = person.plan()
    run_id, kept = person.start(plan), person.start(plan)
    trace = answer(person, run_id, 3.4567891)
    delete(person.feedback.DeleteRun, feedback_pb2.DeleteRunRequest(run_id=run_id))

    assert not holders(stack, trace)
    listed = [r.run_id for r in person.feedback.ListRuns(feedback_pb2.ListRunsRequest()).runs]
    assert (run_id in listed, kept in listed) == (False, True)
    assert person.answer(kept, 1).answers == 1


def test_a_model_and_an_explanation_go(stack, person):
    line = LinearRegression().fit(plants()[["dose"]], 7 * plants().dose)
    content = skops.io.dumps(line)
    part = explainer_pb2.UploadModelRequest(content=content, name="secret.skops")
    model_id = person.explainer.UploadModel(iter([part]), timeout=180).model_id
    own = {"model_id": model_id, "table_id": person.plan().task.table_id, "target": "height"}
    first, second = (request(person, explainer_pb2.BlackBox(own=own), row=row) for row in (0, 1))
    result(person, second)

    def models():
        listed = person.explainer.ListModels(explainer_pb2.ListModelsRequest()).models
        return [(model.name, model.bytes) for model in listed if model.model_id == model_id]

    assert models() == [("secret.skops", len(content))]
    one = explainer_pb2.DeleteExplanationRequest(explanation_id=first)
    delete(person.explainer.DeleteExplanation, one)
    assert {first, second} & set(explanation_ids(person)) == {second}

    delete(person.explainer.DeleteModel, explainer_pb2.DeleteModelRequest(model_id=model_id))
    assert (models(), holders(stack, content[:2000])) == ([], set())
    with pytest.raises(NotFoundError):
        result(person, second)
    with pytest.raises(NotFoundError, match="no such model"):
        request(person, explainer_pb2.BlackBox(own=own))


def test_a_participant_withdraws_and_a_study_goes(stack, person):
    study_id = person.create_study(name="A secret study", arms=[cheap_arm()])
    leaver, stayer = (each.consent() for each in person.invite(study_id, ["", "secret label"]))
    visitor = person.guest(person.open_link(study_id, 1).token)
    left = answer(leaver, leaver.start_table(), 4.5678912)
    run_id = stayer.start_table()
    traces = b"A secret study", b"secret label", answer(stayer, run_id, 5.6789123)
    with pytest.raises(PlainfitError, match="a participant's"):
        person.feedback.DeleteRun(feedback_pb2.DeleteRunRequest(run_id=run_id))

    for _ in range(2):
        leaver.journey.Withdraw(journey_pb2.WithdrawRequest())
    eventually(lambda: person.dashboard(study_id).erasures[0].complete)
    assert not holders(stack, left)
    assert all(holders(stack, trace) for trace in traces)

    delete(person.studies.DeleteStudy, study_pb2.DeleteStudyRequest(study_id=study_id))
    assert [holders(stack, trace) for trace in traces] == [set()] * 3
    for who in leaver, stayer, visitor:
        with pytest.raises(RefusedError):
            who.where()
    with pytest.raises(NotFoundError):
        person.dashboard(study_id)


def test_a_trial_is_unlisted_and_leaves_nothing(stack, person):
    arms = [{"name": "default"}, cheap_arm()]
    design = {"name": "A trial", "consent_text": "Yes.", "tables": [{"task": person.plan().task}]}
    asked = study_pb2.TryStudyRequest(design=design | {"arms": arms}, arm=1)
    tried, abandoned = (person.guest(person.studies.TryStudy(asked).token) for _ in range(2))
    trace = answer(tried, tried.consent().start_table(), 6.7891234)
    assert (tried.where().trial, tried.where().tables[0].duration_seconds) == (True, 3600)
    listed = person.studies.ListStudies(study_pb2.ListStudiesRequest()).studies
    assert "A trial" not in [study.design.name for study in listed]

    async def sweep(store, begun_before):
        runs = Runs(store.events, RequestedRuns(store.events), 1)
        await Erasures(store.events, Studies(store.events), runs, None).end_trials(begun_before)

    tried.journey.Withdraw(journey_pb2.WithdrawRequest())
    in_store(stack, lambda store: sweep(store, time.time() - 3600))
    assert abandoned.where().trial
    in_store(stack, lambda store: sweep(store, time.time()))
    eventually(lambda: not holders(stack, trace) and not holders(stack, b"A trial"))


def test_what_is_not_there_or_not_the_owners_cannot_be_deleted(person):
    for key in "", "*", "0" * 24:
        for call, asked in [
            (person.feedback.DeleteRun, feedback_pb2.DeleteRunRequest(run_id=key)),
            (person.feedback.DeleteTable, feedback_pb2.DeleteTableRequest(table_id=key)),
            (person.studies.DeleteStudy, study_pb2.DeleteStudyRequest(study_id=key)),
            (person.explainer.DeleteModel, explainer_pb2.DeleteModelRequest(model_id=key)),
            (
                person.explainer.DeleteExplanation,
                explainer_pb2.DeleteExplanationRequest(explanation_id=key),
            ),
        ]:
            with pytest.raises(NotFoundError):
                call(asked)
    example = person.tables.ListBuiltinTables(table_pb2.ListBuiltinTablesRequest()).tables[0]
    assert example.table_id not in table_ids(person)
    with pytest.raises(PlainfitError, match="comes with Plainfit"):
        person.feedback.DeleteTable(feedback_pb2.DeleteTableRequest(table_id=example.table_id))
