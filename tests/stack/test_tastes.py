"""The estimator's tastes are the library's, whatever the options and however the log came about."""

import pytest

from benchmarks.stored import in_store
from plainfit import Formula, Taste
from plainfit.formula.operators import DEFAULT_OPERATORS
from plainfit.runtime.rpc.formulas import from_wire, to_wire
from plainfit.runtime.store import topics
from plainfit.runtime.store.answer_log import AnswerLog
from plainfit.v1 import common_pb2 as common
from plainfit.v1 import estimator_pb2 as pb
from plainfit.v1 import feedback_pb2
from plainfit.v1.events_pb2 import Answer, Population, Preference, RunRequested
from plainfit_estimator.replay import replay
from plainfit_estimator.replies import propose
from tests.support.services import as_service
from tests.support.simulated import choose

TEXTS = ("dose", "2*log(dose) + water", "sqrt(dose)*water - 1", "dose*water/shelf", "exp(shelf)")
PROBES = [Formula.parse(text) for text in TEXTS]
WORDS = {common.CHOICE_FIRST: "first", common.CHOICE_SECOND: "second", common.CHOICE_TIE: "tie"}


@pytest.fixture(scope="module")
def estimator(stack):
    return as_service(stack, "estimator")


def start(person, **taste):
    plan = person.plan()
    plan.taste.CopyFrom(common.TasteSettings(**taste))
    return person.start(plan)


def scores(estimator, run_id, cautious=False):
    request = pb.ScoreRequest(run_id=run_id, formulas=map(to_wire, PROBES), cautious=cautious)
    return list(estimator.Score(request).readabilities)


def untold(stack, run_id, **options):
    run = in_store(stack, lambda store: store.events.last(topics.RUN_REQUESTED, run_id)).message
    return Taste(run.variables, operators=DEFAULT_OPERATORS, random_state=run.seed, **options)


def standing(person, run_id):
    return person.feedback.ListAnswers(feedback_pb2.ListAnswersRequest(run_id=run_id)).answers


def tell(taste, answers):
    for answer in answers:
        taste.tell(
            from_wire(answer.pair.first), from_wire(answer.pair.second), WORDS[answer.choice]
        )
    return taste


@pytest.mark.parametrize(
    "options",
    [{}, {"preset": "paper", "encoding": "levels", "warm_up": "feynman"}],
    ids=["default", "network"],
)
def test_a_taste_is_the_replay_of_the_answers_that_stand(stack, person, estimator, options):
    run_id = start(person, **options)
    run = person.answer(run_id, 4)
    before = scores(estimator, run_id)
    undo = feedback_pb2.UndoAnswerRequest(
        run_id=run_id, taste_version=run.taste_version, answer_version=2
    )
    person.feedback.UndoAnswer(undo)
    assert scores(estimator, run_id) != before
    person.answer(run_id, 2, lambda formula: formula.size)

    expected = tell(untold(stack, run_id, **options), standing(person, run_id))
    assert expected.n_answers == 5
    assert scores(estimator, run_id) == pytest.approx(expected.score(PROBES))
    assert scores(estimator, run_id, True) == pytest.approx(expected.score(PROBES, cautious=True))
    exported = estimator.ExportTaste(pb.ExportTasteRequest(run_id=run_id))
    assert (exported.json, exported.taste_version) == (expected.to_json(), 7)


def test_a_saved_taste_is_carried_on_and_described(stack, person, estimator):
    saved = Taste(["x", "y"])
    for plain in ("x + y", "2*x*y + 1", "x*y - 3*x + 2", "x/y + 2*y - 4*x*y + 1"):
        saved.tell("log(x)", plain, "second")
    run_id = start(person, saved_json=saved.to_json())
    assert scores(estimator, run_id) == pytest.approx(saved.score(PROBES))

    foreseen = []
    for _ in range(3):
        question = person.question(run_id)
        pair = question.pair
        foreseen.append(choose(pair, lambda formula: saved.score([formula])[0]))
        person.give(question, common.CHOICE_FIRST)
        saved.tell(from_wire(pair.first), from_wire(pair.second), "first")

    assert [answer.predicted for answer in standing(person, run_id)] == foreseen
    described = estimator.DescribeTaste(pb.DescribeTasteRequest(run_id=run_id)).description
    assert (described.predictions, described.taste_version) == (3, 4)
    assert described.right_predictions == foreseen.count(common.CHOICE_FIRST)
    assert [f.sentence for f in described.findings] == [f.text for f in saved.summary().findings]
    assert described.findings


@pytest.mark.parametrize(
    ("answers", "finalists", "asked"),
    [(15, 2, False), (16, 2, True), (19, 2, True), (20, 2, False), (16, 1, False)],
)
def test_the_last_questions_compare_finalists_if_there_are_any(answers, finalists, asked):
    wires = [to_wire(formula) for formula in PROBES]
    given = Answer(pair={"first": wires[0], "second": wires[4]}, choice=common.CHOICE_TIE)
    log = AnswerLog(tuple(Preference(version=n + 1, given=given) for n in range(answers)))
    population = Population(formulas=wires[2:4], finalists=wires[:finalists])

    pair = propose(replay(RunRequested(), log), population, answer_goal=20).pair
    assert {from_wire(pair.first), from_wire(pair.second)} == set(
        PROBES[:2] if asked else PROBES[2:4]
    )
