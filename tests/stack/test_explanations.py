import io

import lightgbm
import numpy as np
import pandas as pd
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


def reply(person, key):
    return person.explainer.GetExplanation(pb.GetExplanationRequest(explanation_id=key))


def test_reasons_changes_and_any_of_the_formulas_cross_the_wire(person):
    table = plants()[["dose", "water", "height"]]
    booster = lightgbm.train(
        {"verbose": -1, "num_threads": 1}, lightgbm.Dataset(table.iloc[:, :2], table.height), 20
    )
    model_id = upload(person, booster.model_to_string().encode())
    own = {"model_id": model_id, "table_id": person.plan().task.table_id, "name": "trees.txt"}
    recipe, predictions = pb.BlackBox(own=own), booster.predict(table.iloc[:, :2])
    row = int(np.argsort(predictions)[100])
    wish = {"vary": [{"feature": "dose"}], "to_range": {"low": predictions[row] + 0.1}}
    key = request(person, recipe, row=row, options=wish)
    found = result(person, key)
    total = found.base_value + sum(share.amount for share in found.contributions)
    assert total == pytest.approx(predictions[row])
    assert {name for change in found.changes for name in change.values} == {"dose"}
    assert found.about.endswith(f", row {row + 1}, trees.txt")

    simpler = pb.ExportExplanationRequest(explanation_id=key, formula=found.front[1].formula)
    saved = Explanation.from_json(person.explainer.ExportExplanation(simpler, **PATIENT).json)
    assert saved.formula == from_wire(found.front[1].formula) != from_wire(found.formula)
    assert tuple(curve.feature for curve in saved.curves) == saved.features

    rows, whole = (
        request(person, recipe, row=398, row_count=5),
        request(person, recipe, whole_model=True),
    )
    reasons = pd.read_csv(io.StringIO(eventually(lambda: reply(person, rows).rows.csv)))
    assert list(reasons.row) == [399, 400]
    assert list(reasons.prediction) == pytest.approx(predictions[398:])
    assert eventually(lambda: reply(person, whole).model.fidelity) > 0.9


def test_a_light_job_passes_heavy_ones_and_a_job_can_be_cancelled(person):
    recipe = pb.BlackBox(forest=person.plan().task)
    heavy = [request(person, recipe, row=at, options={"preset": "paper"}) for at in (0, 1)]
    assert result(person, request(person, recipe, row=9)).fidelity > 0.5
    for key in heavy:
        assert reply(person, key).HasField("progress")
        person.explainer.CancelExplanation(pb.CancelExplanationRequest(explanation_id=key))
        with pytest.raises(PlainfitError, match="cancelled"):
            reply(person, key)
    # It needs the one place for heavy jobs.
    after = request(person, recipe, row_count=1)
    assert eventually(lambda: reply(person, after).rows.csv)
