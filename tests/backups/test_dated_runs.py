"""Plans, fronts and checkpoints of the second release, whose formulas read `sold_year`."""

import io
import json
from base64 import b64decode
from pathlib import Path

import pandas as pd
import pytest

from plainfit.runtime.store.tables import LoadedTable
from plainfit.v1.common_pb2 import RunPlan
from plainfit.v1.store_pb2 import SearchRecord
from plainfit.v1.table_pb2 import Table
from plainfit_search import problems, reports, results, turns
from plainfit_search.searches import unpack_front

STORED = json.loads(Path(__file__).with_name("store-2.dated-runs.json").read_text())


@pytest.fixture(scope="module", params=STORED["runs"], ids=["number", "classes", "holdout"])
def run(request):
    table = LoadedTable(Table(name="sales"), pd.read_csv(io.StringIO(STORED["table"])))
    plan = RunPlan.FromString(b64decode(request.param["plan"]))
    return request.param, problems._prepare(table, plan)


def test_its_front_is_described_as_it_was_scored(run):
    stored, prepared = run
    front, problem = unpack_front(b64decode(stored["front"])), prepared.problem
    assert problem.source.rows(problem.holdout).tolist() == stored["holdout"]
    found = results.result(prepared, front, entry := front.entries[front.recommended])
    assert "sold_year" in " ".join(found.sentences)
    assert ("earlier version" in found.method) == (not stored["holdout"])
    assert found.linear.validation_r2 == front.baseline.validation_r2
    assert found.boosting.validation_r2 == front.boosting.validation_r2
    report = results.export(prepared, front, entry, None, "html").decode()
    assert "fitted rows it finds" not in report
    assert ("held-out rows it finds" in report) == bool(entry.tally)
    assert results.export(prepared, front, entry, None, "xlsx")
    effects = reports.inspect(prepared, found.formula, None).effects
    assert "sold_year" in [effect.variable for effect in effects]


def test_its_search_goes_on_and_is_then_described_by_todays_method(run):
    stored, prepared = run
    record = SearchRecord(checkpoint=b64decode(stored["checkpoint"]))
    engine = turns.restore("default", prepared.analysis, record)
    assert engine.candidates >= 3000
    engine.advance(max_candidates=500)
    front = reports.describe_front(engine.front(), prepared.analysis)
    found = results.result(prepared, front, entry := front.entries[front.recommended])
    assert {"sold_year", "sold_years_since_2015"} & {*found.formula.variables}
    assert "earlier version" not in found.method
    counted = (
        "fitted rows it finds" in results.export(prepared, front, entry, None, "html").decode()
    )
    assert counted == (bool(entry.tally) and not stored["holdout"])
