"""The answer log under retries, races and second thoughts."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from plainfit import PlainfitError
from plainfit.runtime import topics
from plainfit.runtime.answer_log import AnswerLogs
from plainfit.runtime.errors import ConflictError, NotFoundError
from plainfit.v1 import feedback_pb2 as pb
from plainfit.v1.common_pb2 import CHOICE_FIRST, CHOICE_SECOND, CHOICE_SKIP, CHOICE_UNSPECIFIED
from plainfit.v1.events_pb2 import Answer, Preference
from tests.support.faults import in_store


@pytest.fixture
def question(person):
    return person.question(person.start())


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
    request = pb.StartRunRequest(plan=person.plan(), request_id="once")
    before = len(person.feedback.ListRuns(pb.ListRunsRequest()).runs)
    run = person.feedback.StartRun(request).run
    assert person.feedback.StartRun(request).run == run

    runs = person.feedback.ListRuns(pb.ListRunsRequest()).runs
    assert (len(runs), runs[0]) == (before + 1, run)
