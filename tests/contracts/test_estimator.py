"""EstimatorService: any model of taste will do, as long as it follows the answer log."""

import math

import pytest

from plainfit import Formula
from plainfit.runtime.rpc.formulas import from_wire, to_wire
from plainfit.v1 import estimator_pb2 as pb
from plainfit.v1.common_pb2 import CHOICE_FIRST, CHOICE_SECOND, CHOICE_SKIP
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from tests.support.simulated import eventually

TEXTS = ["dose", "2*log(dose) + water", "sqrt(dose*water)/(shelf + 1)", "dose**2 - exp(water)"]
FORMULAS = [to_wire(Formula.parse(text)) for text in TEXTS]


@pytest.fixture(scope="module")
def estimator(deployment):
    return EstimatorServiceStub(deployment.channel("estimator"))


def score(estimator, run, formulas=FORMULAS, **more):
    request = pb.ScoreRequest(
        run_id=run.run_id, min_taste_version=run.taste_version, formulas=formulas, **more
    )
    reply = estimator.Score(request)
    assert reply.taste_version == run.taste_version
    return list(reply.readabilities)


def status(deployment, method, request, **more):
    return deployment.status("estimator", EstimatorServiceStub, method, request, **more)


def test_a_score_depends_on_the_formula_and_the_version_alone(estimator, finished):
    run, _ = finished
    scores = score(estimator, run)
    assert len(scores) == len(FORMULAS) and all(map(math.isfinite, scores))
    assert score(estimator, run, FORMULAS[::-1]) == pytest.approx(scores[::-1])
    assert score(estimator, run, FORMULAS[2:3]) == pytest.approx(scores[2:3])
    assert score(estimator, run, []) == []
    assert len(score(estimator, run, cautious=True)) == len(FORMULAS)


def test_it_learns_from_an_answer_and_forgets_it_after_an_undo(estimator, owner):
    question = owner.question(owner.start(owner.cheap_plan()))
    sides = [question.pair.first, question.pair.second]
    before = score(estimator, question.run, sides)
    # Against what it expects, so that there is something to learn.
    surprise, sign = (CHOICE_FIRST, 1) if before[0] < before[1] else (CHOICE_SECOND, -1)
    run = owner.give(question, surprise)
    after = score(estimator, run, sides)
    assert sign * (after[0] - after[1]) > sign * (before[0] - before[1])
    assert score(estimator, owner.undo(run), sides) == pytest.approx(before)


def test_it_never_answers_with_an_older_version_than_was_asked_for(deployment, finished):
    run, _ = finished
    ahead = {"run_id": run.run_id, "min_taste_version": run.taste_version + 1}
    assert status(deployment, "Score", pb.ScoreRequest(**ahead)) == "UNAVAILABLE"
    assert status(deployment, "Propose", pb.ProposeRequest(**ahead)) == "UNAVAILABLE"


def test_it_proposes_two_of_the_runs_formulas_and_no_pair_twice(estimator, owner, plan):
    run, asked = owner.run(owner.start(plan)), []
    for choice in (CHOICE_FIRST, CHOICE_SKIP, CHOICE_SECOND, CHOICE_SKIP):
        question = owner.question(run.run_id)
        asked.append({from_wire(question.pair.first), from_wire(question.pair.second)})
        run = owner.give(question, choice)
        request = pb.ProposeRequest(run_id=run.run_id, min_taste_version=run.taste_version)
        pair = eventually(lambda r=request: (p := estimator.Propose(r)).HasField("pair") and p.pair)
        proposed = {from_wire(pair.first), from_wire(pair.second)}
        assert len(proposed) == 2 and proposed not in asked
        assert all(set(f.variables) <= {"dose", "water", "shelf"} for f in proposed)


def test_only_services_may_call_it(deployment, owner, stranger, finished):
    run_id = finished[0].run_id
    for grant in (owner.grant(), stranger.grant()):
        for method, kind in (("Score", pb.ScoreRequest), ("Propose", pb.ProposeRequest)):
            assert (
                status(deployment, method, kind(run_id=run_id), grant=grant) == "PERMISSION_DENIED"
            )


@pytest.mark.parametrize("method", ["DescribeTaste", "ExportTaste"])
def test_an_optional_call_works_or_is_unimplemented(deployment, finished, method):
    request = getattr(pb, f"{method}Request")(run_id=finished[0].run_id)
    assert status(deployment, method, request) in ("OK", "UNIMPLEMENTED")
