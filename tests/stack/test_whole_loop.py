"""From a table to a formula, over gRPC."""

import numpy as np
import pytest
from sklearn.metrics import r2_score

from plainfit import PlainfitError
from plainfit.formula.tree import Number, walk
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.v1 import feedback_pb2, search_pb2
from plainfit.v1.common_pb2 import OwnFormula
from tests.support.simulated import plants, recommended


def minding_log(weight):
    return lambda formula: weight * ("log" in formula.operators) - formula.size


@pytest.fixture(scope="module")
def finished(person):
    run_id = person.start()
    person.answer(run_id, 20, minding_log(-40))
    return run_id


def test_opposite_tastes_end_with_different_formulas(person, finished):
    other = person.start()
    person.answer(other, 20, minding_log(+40))
    fronts = person.front(finished), person.front(other)

    assert "log" not in recommended(fronts[0]).operators
    assert "log" in recommended(fronts[1]).operators
    for front in fronts:
        assert front.taste_version == 20
        assert front.entries[front.recommended].validation_r2 > 0.85


def test_the_scores_are_those_of_the_formula_shown(person, finished):
    front = person.front(finished)
    readabilities = [entry.readability for entry in front.entries]
    assert readabilities == sorted(readabilities, reverse=True)

    entry = front.entries[front.recommended]
    request = search_pb2.InspectFormulaRequest(run_id=finished, formula=entry.formula)
    seen = person.search.InspectFormula(request)
    actual, predicted, held = map(np.array, (seen.actual, seen.predicted, seen.validation))
    formula = from_wire(entry.formula)
    assert sorted(predicted) == pytest.approx(sorted(formula.evaluate(plants())))
    assert not held.any() and entry.validation_low < entry.validation_r2 < entry.validation_high
    assert r2_score(actual, predicted) == pytest.approx(entry.train_r2)
    assert [curve.variable for curve in seen.effects] == list(formula.variables)


def test_a_typed_formula_is_scored_or_refitted(person, finished):
    def assess(refit):
        own = OwnFormula(text="2*log(dose) + 0.5*water", refit=refit)
        request = search_pb2.AssessFormulaRequest(run_id=finished, formula=own)
        return person.search.AssessFormula(request).entry

    assert assess(refit=False).validation_r2 < 0
    assert assess(refit=True).validation_r2 > 0.85


def test_the_goal_starts_the_last_pass_and_more_answers_reopen_the_run(person):
    run_id = person.start()
    assert person.answer(run_id, 19).state == feedback_pb2.RUN_STATE_ASKING
    assert person.answer(run_id, 1).state == feedback_pb2.RUN_STATE_FINISHING
    first = person.front(run_id)

    run = person.answer(run_id, 2)
    assert (run.answers, run.state) == (22, feedback_pb2.RUN_STATE_ASKING)
    second = person.front(run_id)
    assert (first.taste_version, second.taste_version) == (20, 22)
    assert second.candidates > first.candidates


def test_limits_hold_and_gaps_are_reported_with_no_answers_at_all(person):
    table = plants()
    table.loc[:2, "height"] = np.nan
    table.loc[10:20, "shelf"] = np.nan
    limits = {"max_size": 11, "max_variables": 2, "operators": ["+", "*", "sqrt"]}
    limits |= {"max_constants": 2, "digits": 2, "cv": 3}
    plan = person.plan(table, required_variables=["shelf"], excluded_variables=["water"], **limits)
    front = person.front(person.start(plan))

    assert any("3" in note for note in front.notes)
    for formula in (from_wire(entry.formula) for entry in front.entries):
        assert formula.size <= 11
        assert formula.operators <= {"+", "-", "*", "sqrt"}
        assert {"shelf"} <= set(formula.variables) <= {"shelf", "dose"}
        numbers = [node.value for node in walk(formula.tree) if isinstance(node, Number)]
        assert len(numbers) <= 2 and all(float(f"{number:.2g}") == number for number in numbers)
    assert "3 folds" in front.validation_method


def test_limits_that_no_formula_can_meet_are_refused_at_the_start(person):
    table = plants().assign(pot=np.resize(["clay", "tin"], 400))
    with pytest.raises(PlainfitError, match="has a size of at least 5"):
        person.start(person.plan(table, required_variables=["pot", "dose"], max_size=4))


def test_a_forest_is_explained_near_one_row(person, finished):
    task = person.plan().task
    explanation = person.explain(task, 7, finished)

    row = plants().iloc[[7]]
    assert from_wire(explanation.formula).evaluate(row)[0] == pytest.approx(
        explanation.formula_prediction
    )
    assert explanation.black_box_prediction == pytest.approx(row.height.item(), abs=2)
    assert explanation.fidelity > 0.7
    assert person.explain(task, 7, finished) == explanation
    with pytest.raises(PlainfitError, match="has 400 rows"):
        person.explain(task, 400)
