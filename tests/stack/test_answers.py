"""The answer log under retries, races and second thoughts."""

import math
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.stored import in_store
from plainfit import PlainfitError, Taste
from plainfit.runtime.errors import ConflictError, LimitError, NotFoundError
from plainfit.runtime.store import topics
from plainfit.runtime.store.answer_log import AnswerLog, AnswerLogs
from plainfit.runtime.store.runs import RequestedRuns
from plainfit.v1 import feedback_pb2 as pb
from plainfit.v1.common_pb2 import CHOICE_FIRST, CHOICE_SECOND, CHOICE_SKIP, CHOICE_UNSPECIFIED
from plainfit.v1.events_pb2 import Answer, Preference
from plainfit.v1.feedback_store_pb2 import Question
from plainfit_feedback.runs.runs import Runs
from plainfit_feedback.streams import QUESTION
from plainfit_feedback.studies.studies import Studies
from tests.support.simulated import eventually


@pytest.fixture
def question(person):
    return person.question(person.start(person.cheap_plan()))


def test_a_question_stays_until_it_is_answered(person, question):
    assert question.pair.first != question.pair.second
    assert person.question(question.run.run_id) == question


def test_a_retried_answer_counts_once_even_after_later_ones(person, question):
    assert person.give(question, CHOICE_FIRST).answers == 1
    assert person.give(question, CHOICE_FIRST).answers == 1
    person.answer(question.run.run_id, 1)
    assert person.give(question, CHOICE_FIRST).answers == 2


def test_of_concurrent_answers_one_stands_with_both_its_formulas(stack, person, question):
    def attempt(choice):
        try:
            person.give(question, choice)
        except ConflictError:
            return None
        return choice

    with ThreadPoolExecutor(12) as pool:
        accepted = [c for c in pool.map(attempt, [CHOICE_FIRST, CHOICE_SECOND] * 6) if c]

    log = in_store(stack, lambda store: AnswerLogs(store.events).read(question.run.run_id))
    assert [(a.pair, a.choice) for a in log.standing()] == [(question.pair, accepted[0])]
    assert accepted == [accepted[0]] * 6


def test_a_writer_with_an_old_view_of_the_log_adds_nothing(stack, person, question):
    run_id = question.run.run_id
    old = in_store(stack, lambda store: AnswerLogs(store.events).read(run_id))
    person.give(question, CHOICE_FIRST)

    late = Preference(taste_id=run_id, run_id=run_id, given=Answer(choice=CHOICE_SECOND))
    log = in_store(stack, lambda store: AnswerLogs(store.events).append(old, late))
    assert [answer.choice for answer in log.standing()] == [CHOICE_FIRST]


def test_undo_is_a_log_entry_and_brings_the_question_back(stack, person, question):
    run_id = question.run.run_id
    person.give(question, CHOICE_FIRST)
    second = person.question(run_id)
    run = person.give(second, CHOICE_SECOND)

    undone = person.undo(run)
    assert (undone.answers, undone.taste_version) == (1, 3)
    assert person.undo(run) == undone
    assert person.question(run_id).pair == second.pair
    assert in_store(stack, lambda s: s.events.last(topics.PREFERENCE, run_id)).message.HasField(
        "withdrawn"
    )

    empty = person.undo(undone)
    assert not empty.can_undo
    assert person.question(run_id).pair == question.pair
    with pytest.raises(PlainfitError, match="no answer to undo"):
        person.undo(empty)

    person.give(person.question(run_id), CHOICE_SECOND)
    again = person.question(run_id)
    assert again.pair == second.pair
    person.give(again, CHOICE_FIRST)
    assert person.question(run_id).pair not in (question.pair, second.pair)


def test_a_skip_is_not_counted_and_not_asked_again(person, question):
    pairs = set()
    for _ in range(6):
        pairs.add(frozenset([question.pair.first.json, question.pair.second.json]))
        run = person.give(question, CHOICE_SKIP)
        question = person.question(run.run_id)
    assert (run.answers, len(pairs), run.can_undo) == (0, 6, True)


def test_an_answer_needs_a_choice_and_a_question(person, question):
    with pytest.raises(PlainfitError, match="first, second, tie or skip"):
        person.give(question, CHOICE_UNSPECIFIED)
    question.run.taste_version = 5
    with pytest.raises(NotFoundError, match="never asked"):
        person.give(question, CHOICE_FIRST)


def test_a_retried_start_makes_one_run(person):
    request = pb.StartRunRequest(plan=person.cheap_plan(), request_id="once")
    before = len(person.feedback.ListRuns(pb.ListRunsRequest()).runs)
    run = person.feedback.StartRun(request).run
    assert person.feedback.StartRun(request).run == run

    runs = person.feedback.ListRuns(pb.ListRunsRequest()).runs
    assert (len(runs), runs[0]) == (before + 1, run)


def test_an_answer_can_bring_the_next_question_and_its_own_time(stack, person, question):
    run_id = question.run.run_id
    request = pb.GiveAnswerRequest(run_id=run_id, choice=CHOICE_FIRST, with_next=True)
    for seconds in (-1, math.nan, 1e300):
        request.response_seconds = seconds
        with pytest.raises(PlainfitError, match="response time"):
            person.feedback.GiveAnswer(request)
    request.response_seconds = 2.5
    reply = eventually(lambda: (r := person.feedback.GiveAnswer(request)).HasField("next") and r)
    assert reply.next == person.question(run_id).pair != question.pair

    log = in_store(stack, lambda store: AnswerLogs(store.events).read(run_id))
    assert [answer.response_seconds for answer in log.standing()] == [2.5]


def test_any_listed_answer_can_be_undone(person, question):
    run_id = question.run.run_id
    run = person.answer(run_id, 3)
    request = pb.UndoAnswerRequest(run_id=run_id, taste_version=run.taste_version, answer_version=1)
    for _ in range(2):
        assert person.feedback.UndoAnswer(request).next == question.pair
    listed = person.feedback.ListAnswers(pb.ListAnswersRequest(run_id=run_id))
    assert [answer.version for answer in listed.answers] == [2, 3]

    request.answer_version = 2
    with pytest.raises(ConflictError):
        person.feedback.UndoAnswer(request)
    request.taste_version, request.answer_version = 4, 1
    with pytest.raises(NotFoundError, match="does not stand"):
        person.feedback.UndoAnswer(request)


def test_copies_and_junk_in_a_log_are_passed_over(stack, person, question):
    run_id = question.run.run_id
    person.give(question, CHOICE_FIRST)

    async def spoil(store):
        copy = (await store.events.last(topics.PREFERENCE, run_id)).message.SerializeToString()
        hollow = Preference(version=2, given={"choice": CHOICE_FIRST}).SerializeToString()
        for data in (copy, hollow, b"\xff\xff"):
            await store.jetstream.publish(topics.PREFERENCE.subject(run_id), data)

    in_store(stack, spoil)
    assert person.run(run_id).answers == 1
    assert person.answer(run_id, 1).taste_version == 2


def test_a_run_ends_even_if_a_replica_died_right_after_its_last_answer(stack, person):
    [guest] = person.invite(person.create_study(answer_goal=1, skip_survey=True))
    run_id = guest.consent().start_table()
    answer = Answer(pair=guest.question(run_id).pair, choice=CHOICE_FIRST)
    entry = Preference(taste_id=run_id, run_id=run_id, given=answer)
    in_store(stack, lambda store: AnswerLogs(store.events).append(AnswerLog(), entry))

    assert not guest.run(run_id).takes_answers
    wanted = in_store(stack, lambda store: store.events.last(topics.FINISH_REQUESTED, run_id))
    assert wanted.message.taste_version == 1


def test_a_saved_taste_is_a_log_entry_that_is_no_answer(person):
    taste = Taste(["rooms"])
    taste.tell("log(rooms)", "rooms + 1", "first")
    plan = person.cheap_plan()
    plan.taste.saved_json = taste.to_json()
    run = person.run(person.start(plan))
    assert (run.taste_version, run.answers, run.can_undo) == (1, 0, False)

    person.give(person.question(run.run_id), CHOICE_FIRST)
    saved = person.feedback.DownloadTaste(pb.DownloadTasteRequest(run_id=run.run_id)).json
    assert Taste.from_json(saved).n_answers == 2
    described = person.feedback.GetTaste(pb.GetTasteRequest(run_id=run.run_id)).description
    assert described.taste_version == 2


def test_the_owners_runs_are_limited(stack, person, question):
    def check(run_id):
        return in_store(
            stack, lambda s: Runs(s.events, RequestedRuns(s.events), 1).check_room(run_id)
        )

    check(question.run.run_id)
    with pytest.raises(LimitError, match="PLAINFIT_MAX_RUNS"):
        check("another")


@pytest.mark.parametrize("goal", [1, 2])
def test_a_replica_that_missed_an_answer_takes_its_repeat_as_success(stack, person, goal):
    [guest] = person.invite(person.create_study(answer_goal=goal, skip_survey=True))
    run_id = guest.consent().start_table()
    question = guest.question(run_id)

    async def answer_elsewhere(store):
        requested = RequestedRuns(store.events)
        request, runs = await requested.get(run_id), Runs(store.events, requested, 1)
        history = await runs.history(request, await Studies(store.events).get(request.study_id))
        await runs.give(history, 0, Answer(pair=question.pair, choice=CHOICE_FIRST))

    in_store(stack, answer_elsewhere)
    run = guest.give(question, CHOICE_FIRST)
    assert (run.answers, run.takes_answers) == (1, goal == 2)
    with pytest.raises(ConflictError, match="settled elsewhere"):
        guest.give(question, CHOICE_SECOND)


def test_a_question_that_outlived_the_answers_before_it_is_replaced(stack, person):
    run_id = person.start(person.cheap_plan())
    orphan = Question(taste_version=3, pair={"first": {"json": "lost"}})
    in_store(stack, lambda store: store.events.append(QUESTION, run_id, orphan, after=0))
    assert person.answer(run_id, 4).answers == 4
