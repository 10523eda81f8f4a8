"""ExplainerService."""

import pytest

from plainfit.runtime.rpc.formulas import from_wire
from plainfit.v1 import explainer_pb2 as pb
from plainfit.v1.explainer_pb2_grpc import ExplainerServiceStub
from tests.support.deployment import NO_ID
from tests.support.simulated import plants


def status(deployment, request, **more):
    return deployment.status(
        "explainer", ExplainerServiceStub, "RequestExplanation", request, **more
    )


@pytest.fixture(scope="module")
def black_box_id(owner, plan):
    request = pb.AddBlackBoxRequest(black_box=pb.BlackBox(forest=plan.task))
    first, second = (owner.explainer.AddBlackBox(request).black_box_id for _ in range(2))
    assert first == second
    return first


def test_an_explanation_is_a_formula_that_mimics_the_black_box(owner, plan, finished):
    explanation = owner.explain(plan.task, 7, finished[0].run_id)
    [predicted] = from_wire(explanation.formula).predict(plants().iloc[[7]])
    assert explanation.formula_prediction == pytest.approx(predicted)
    assert explanation.black_box_prediction == pytest.approx(predicted, abs=2)
    assert 0.5 < explanation.fidelity <= 1
    assert owner.explain(plan.task, 7, finished[0].run_id) == explanation


def test_what_cannot_be_explained_is_refused_at_once(deployment, black_box_id):
    assert status(deployment, pb.RequestExplanationRequest(black_box_id=NO_ID)) == "NOT_FOUND"
    beyond = pb.RequestExplanationRequest(black_box_id=black_box_id, row=len(plants()))
    assert status(deployment, beyond) == "INVALID_ARGUMENT"


def test_a_participant_cannot_use_anothers_taste(deployment, stranger, finished, black_box_id):
    request = pb.RequestExplanationRequest(black_box_id=black_box_id, run_id=finished[0].run_id)
    assert status(deployment, request, grant=stranger.grant()) in ("NOT_FOUND", "PERMISSION_DENIED")
