import numpy as np
import pytest
import skops.io
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression

from plainfit import PlainfitError
from plainfit.explain import Explanation
from plainfit.runtime.errors import LimitError
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.v1 import explainer_pb2 as pb
from plainfit_explainer.servicer import MAX_MODEL_MIB
from tests.support.faults import down, replicas
from tests.support.simulated import eventually, plants

PATIENT = {"timeout": 180}


def request(person, recipe, **fields):
    added = person.explainer.AddBlackBox(pb.AddBlackBoxRequest(black_box=recipe), **PATIENT)
    asked = pb.RequestExplanationRequest(black_box_id=added.black_box_id, **fields)
    return person.explainer.RequestExplanation(asked).explanation_id


def result(person, key):
    def poll():
        reply = person.explainer.GetExplanation(pb.GetExplanationRequest(explanation_id=key))
        assert reply.HasField("explanation") or reply.progress.stage
        return reply.HasField("explanation") and reply.explanation

    return eventually(poll)


def upload(person, *parts):
    messages = (pb.UploadModelRequest(content=part) for part in parts)
    return person.explainer.UploadModel(messages, **PATIENT).model_id


def test_a_classifier_is_trained_scored_explained_and_exported(person):
    table = plants().assign(height=lambda t: np.where(t.dose > 5, "tall", "short"))
    recipe = pb.BlackBox(boosting=person.plan(table).task)
    key = request(person, recipe, row=1, options={"class_name": "tall"})
    found = result(person, key)
    assert list(found.black_box.classes) == ["short", "tall"]
    assert found.black_box.held_out_rows == 80
    assert found.black_box.held_out_score > 0.95
    assert found.subject == "the probability of class 'tall'"
    assert from_wire(found.formula).variables[0] == "dose"
    assert found.formula in [entry.formula for entry in found.front]

    changed = pb.WhatIfRequest(explanation_id=key, formula=found.formula, numbers={"dose": 8})
    moved = person.explainer.WhatIf(changed, **PATIENT)
    assert found.black_box_prediction < 0.1 < 0.9 < moved.black_box_prediction
    assert moved.curves[0].numbers[moved.curves[0].own] == table.dose[1]

    files = person.explainer.ExportExplanation(pb.ExportExplanationRequest(explanation_id=key))
    assert Explanation.from_json(files.json).to_html() == files.html

    with pytest.raises(PlainfitError, match="no class 'huge'"):
        result(person, request(person, recipe, options={"class_name": "huge"}))
    with pytest.raises(PlainfitError, match="neighbourhood"):
        request(person, recipe, options={"neighbourhood": "far"})


def test_an_uploaded_model_runs_apart_and_its_faults_stop_nothing(person, stack):
    table = plants()
    line = LinearRegression().fit(table[["water", "dose"]], 2 * table.dose - 3 * table.water)
    own = {"model_id": upload(person, skops.io.dumps(line)), "target": "height"}
    recipe = pb.BlackBox(own=own | {"table_id": person.plan().task.table_id})
    terms = result(person, request(person, recipe)).front[-1].terms
    assert {str(from_wire(term.formula)) for term in terms} == {"2*dose", "-3*water"}

    [service] = replicas(stack, "explainer")
    [sandbox] = service.children()
    assert not [name for name in sandbox.environ() if name.startswith("PLAINFIT")]
    sandbox.kill()
    with pytest.raises(PlainfitError, match="crashed"):
        result(person, request(person, recipe, row=1))
    assert result(person, request(person, recipe, row=1)).fidelity == pytest.approx(1)
    assert replicas(stack, "explainer") == [service]


def test_a_forged_or_oversized_upload_is_refused(person):
    table = plants()
    forest = RandomForestRegressor(1).fit(table[["dose"]], table.height)
    forest.estimators_[0].tree_.children_left[0] = 0
    with pytest.raises(PlainfitError, match="damaged"):
        upload(person, skops.io.dumps(forest))
    with pytest.raises(LimitError, match=f"above {MAX_MODEL_MIB} MiB"):
        upload(person, *[bytes(2**20)] * (MAX_MODEL_MIB + 1))


def test_without_the_estimator_it_says_so_and_makes_up_for_it_later(person, stack):
    plan = person.plan()
    recipe, run_id = pb.BlackBox(forest=plan.task), person.start(plan)
    with down(stack, "estimator"):
        plain = result(person, request(person, recipe, run_id=run_id))
    assert not plain.followed_taste
    assert "taste could not be reached" in plain.notes[-1]
    eventually(lambda: result(person, request(person, recipe, run_id=run_id)).followed_taste)
