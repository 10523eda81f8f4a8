"""SearchService and TableService."""

import itertools

import numpy as np
import pandas as pd
import pytest

from plainfit.report.predictions import class_columns
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.v1 import search_pb2 as pb
from plainfit.v1 import table_pb2
from plainfit.v1.common_pb2 import OwnFormula, RunPlan
from plainfit.v1.estimator_pb2 import ScoreRequest
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.search_pb2_grpc import SearchServiceStub
from plainfit.v1.table_pb2_grpc import TableServiceStub
from tests.support.simulated import plants


def status(deployment, method, request, **more):
    return deployment.status("search", SearchServiceStub, method, request, **more)


def test_a_table_is_kept_and_adding_it_again_changes_nothing(owner):
    content = b"size,colour,price\n" + b"".join(b"%d,red,%d\n" % (i, 2 * i) for i in range(30))
    table = owner.add_table("prices.csv", content).table
    assert owner.add_table("prices.csv", content).table == table
    request = table_pb2.DescribeTableRequest(table_id=table.table_id, first_row=28, row_count=5)
    described = owner.tables.DescribeTable(request)
    assert [(c.name, c.numeric) for c in described.table.columns] == [
        ("size", True), ("colour", False), ("price", True)
    ]  # fmt: skip
    assert [list(row.cells) for row in described.rows] == [["28", "red", "56"], ["29", "red", "58"]]


def test_an_empty_file_is_an_invalid_argument(deployment):
    parts = iter([table_pb2.AddTableRequest(name="empty.csv")])
    assert deployment.status("search", TableServiceStub, "AddTable", parts) == "INVALID_ARGUMENT"


def test_a_plan_is_checked(deployment, plan):
    search = SearchServiceStub(deployment.channel("search"))
    checked = search.CheckPlan(pb.CheckPlanRequest(plan=plan))
    assert sorted(checked.variables) == ["dose", "shelf", "water"]
    assert search.CheckPlan(pb.CheckPlanRequest(plan=plan)) == checked
    wrong = RunPlan(task={"table_id": plan.task.table_id, "target": "no such column"})
    assert status(deployment, "CheckPlan", pb.CheckPlanRequest(plan=wrong)) == "INVALID_ARGUMENT"


def test_a_front_is_a_front_under_the_runs_taste(deployment, finished):
    run, front = finished
    assert front.taste_version == run.taste_version
    assert front.entries[front.recommended].validation_r2 > 0.8
    for easier, harder in itertools.pairwise(front.entries):
        assert easier.readability >= harder.readability
    tangled = [at for at, e in enumerate(front.entries) if not from_wire(e.formula).plain]
    scores = [entry.validation_r2 for entry in front.entries]
    assert all(scores[at] >= max(scores[: at + 1]) for at in tangled)
    request = ScoreRequest(run_id=run.run_id, formulas=[e.formula for e in front.entries])
    scores = EstimatorServiceStub(deployment.channel("estimator")).Score(request).readabilities
    assert [entry.readability for entry in front.entries] == pytest.approx(list(scores))
    assert [e.size for e in front.entries] == [from_wire(e.formula).size for e in front.entries]


def test_the_formula_that_is_sent_is_the_one_that_was_scored(owner, finished):
    run, front = finished
    entry = front.entries[front.recommended]
    request = pb.InspectFormulaRequest(run_id=run.run_id, formula=entry.formula)
    seen = owner.search.InspectFormula(request)
    assert sorted(seen.predicted) == pytest.approx(
        sorted(from_wire(entry.formula).predict(plants()))
    )
    fitted = ~np.array(seen.validation)
    actual, predicted = (np.array(v)[fitted] for v in (seen.actual, seen.predicted))
    assert 1 - np.mean((actual - predicted) ** 2) / actual.var() == pytest.approx(entry.train_r2)


def test_groups_dates_and_test_rows_are_respected(deployment, owner):
    days = pd.date_range("2024-01-01", periods=len(table := plants())).strftime("%d/%m/%Y")
    table = table.assign(pot_id=np.arange(len(table)) // 5, day=days)
    plan, test = owner.plan(table), plants()[:30].assign(height=lambda rows: rows["height"] + 1)
    plan.task.test_table_id = owner.add_table("few.csv", b"dose,height\n1,2\n2,3\n").table.table_id
    assert status(deployment, "CheckPlan", pb.CheckPlanRequest(plan=plan)) == "INVALID_ARGUMENT"
    plan.task.test_table_id = owner.plan(test).task.table_id
    front = owner.front(run_id := owner.start(plan))
    assert "same 'pot_id'" in str(list(front.notes)) and "order of 'day'" in str(list(front.notes))
    formula = front.entries[front.recommended].formula
    seen = owner.search.InspectFormula(pb.InspectFormulaRequest(run_id=run_id, formula=formula))
    errors = from_wire(formula).evaluate(test) - test["height"]
    assert seen.test.rows == 30
    assert seen.test.r2 == pytest.approx(1 - np.mean(errors**2) / test["height"].var(ddof=0))
    request = pb.ExportFormulaRequest(run_id=run_id, entry=front.entries[0], format="html")
    assert b"On the 30 test rows" in owner.search.ExportFormula(request).content


def test_three_classes_have_a_front_each_and_one_confusion_matrix(deployment, owner):
    table = plants()
    table["height"] = pd.qcut(table["height"], 3, labels=["low", "mid", "top"]).astype(str)
    plan = owner.plan(table)
    plan.task.multiclass = plan.settings.points = True
    plan.task.test_table_id = owner.plan(table.replace({"mid": "medium"})).task.table_id
    assert status(deployment, "CheckPlan", pb.CheckPlanRequest(plan=plan)) == "INVALID_ARGUMENT"
    plan.task.test_table_id = owner.plan(table[:30]).task.table_id
    front = owner.front(run_id := owner.start(plan))
    cards = [from_wire(each.entries[each.recommended].formula) for each in front.classes]
    counts = pd.crosstab(table["height"], class_columns(cards, table)["prediction"])
    assert list(front.confusion.counts) == counts.to_numpy().ravel().tolist()
    assert 0.5 < front.confusion.accuracy < front.confusion.accuracy_high
    said = owner.search.DescribeFormula(pb.DescribeFormulaRequest(run_id=run_id))
    assert said.sections[1].text.startswith("On these 30 test rows")
    request = pb.ExportFormulaRequest(run_id=run_id, format="xlsx")
    assert owner.search.ExportFormula(request).content.startswith(b"PK")
    request = pb.AssessFormulaRequest(run_id=run_id, formula=OwnFormula(text="dose"))
    assert status(deployment, "AssessFormula", request) == "INVALID_ARGUMENT"


def test_a_typed_formula_is_assessed(deployment, owner, finished):
    def request(text):
        return pb.AssessFormulaRequest(run_id=finished[0].run_id, formula=OwnFormula(text=text))

    assert owner.search.AssessFormula(request("6*log(dose) + 0.9*water")).entry.train_r2 > 0.85
    assert status(deployment, "AssessFormula", request("6*log(")) == "INVALID_ARGUMENT"


def test_a_finished_run_sleeps(owner, finished):
    progress = owner.search.GetProgress(pb.GetProgressRequest(run_id=finished[0].run_id))
    assert progress.asleep and progress.turns > 0


def test_a_participant_reaches_no_other_run_and_no_surveys_key(deployment, stranger, finished):
    run_id, grant = finished[0].run_id, stranger.grant()
    assert (
        status(deployment, "GetFront", pb.GetFrontRequest(run_id=run_id), grant=grant)
        == "NOT_FOUND"
    )
    pairs = pb.GetSurveyPairsRequest(run_id=run_id)
    assert status(deployment, "GetSurveyPairs", pairs, grant=grant) == "PERMISSION_DENIED"
