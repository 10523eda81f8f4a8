"""A date's `_year` can always be read, and is an input where it is named."""

import json

import numpy as np
import pandas as pd
import pytest

from plainfit import Formula, SymbolicRegressor, Taste
from plainfit.problem.building import build_problem
from plainfit.problem.settings import SearchSettings
from plainfit.search.analysis import Analysis
from plainfit.search.evolution.checkpoint import Checkpoint
from plainfit.search.evolution.search import Search
from plainfit.tables import split_target
from tests.cli.conftest import plainfit  # noqa: F401

YEAR, TREND = "sold_year", "sold_years_since_2020"


@pytest.fixture(scope="module")
def table():
    rng, sold = np.random.default_rng(0), pd.date_range("2020-01-01", periods=60, freq="MS")
    area = rng.uniform(20, 90, 60).round()
    price = 2 * area + np.arange(60) + rng.normal(0, 1, 60)
    return pd.DataFrame({"sold": sold, "area": area, "price": price})


@pytest.fixture(params=["dates", "split_target"])
def rows(request, table):
    if request.param == "dates":
        return table[["sold", "area"]], table["price"]
    return split_target(table, "price", ["sold", "area"])


@pytest.mark.parametrize(
    ("options", "trends"),
    [
        ({}, {TREND}),
        ({"required_variables": [YEAR]}, {YEAR}),
        ({"increasing": [YEAR]}, {YEAR}),
        ({"decreasing": [YEAR]}, {YEAR}),
        ({"start_from": [f"a*{YEAR} + b"]}, {YEAR}),
        ({"template": f"f({YEAR}) + g(area)"}, {YEAR}),
        ({"start_from": [f"a*{TREND} + b"]}, {TREND}),
        ({"required_variables": [YEAR, TREND]}, {YEAR, TREND}),
        ({"excluded_variables": [YEAR]}, set()),
        ({"excluded_variables": [TREND]}, set()),
    ],
)
def test_the_trend_that_is_named_is_the_input(rows, options, trends):
    problem = Analysis(build_problem(*rows, SearchSettings(**options), seed=0)).problem
    assert {YEAR, TREND} & {*problem.variables} == trends


def test_a_fit_with_the_year_extrapolates_it(rows):
    model = SymbolicRegressor(max_candidates=500, increasing=[YEAR], required_variables=[YEAR])
    formula = model.fit(*rows).formula_
    assert {YEAR, TREND, "area"} & {*formula.variables} == {YEAR, "area"}
    assert formula.predict({"sold": "2030-01-01", "area": 50}) == pytest.approx(220, abs=3)


def test_a_formula_and_a_taste_may_name_it_though_it_is_no_input(rows):
    taste = Taste([YEAR, "area"])
    taste.tell(Formula.parse(YEAR), Formula.parse("area"), "first")
    model = SymbolicRegressor(max_candidates=500, taste=taste).fit(*rows)
    own = model.assess(f"a*({YEAR} - 2020) + b*area + c")
    assert own.constants["a"].value == pytest.approx(12, abs=0.3) and own.validation_r2 > 0.99
    assert own.formula.predict(rows[0]) == pytest.approx(rows[1], abs=4)
    assert YEAR in " ".join(model.describe(own.formula).sentences)


def test_a_checkpoint_that_read_the_year_keeps_its_programs(rows):
    def space(**options):
        return Analysis(build_problem(*rows, SearchSettings(**options), seed=0)).pipeline.space

    search = Search(space(increasing=[YEAR]), seed=0)
    search.advance(max_candidates=500)
    saved, later = Checkpoint.from_bytes(search.checkpoint().to_bytes()), space()
    assert YEAR in saved.leaves and YEAR not in later.texts
    assert len(Search(later, seed=0)._translated(saved, saved.programs)) == len(saved.programs)


def test_the_command_lists_and_uses_the_trend_that_is_named(plainfit, table):  # noqa: F811
    table.to_csv("sales.csv", index=False)
    fit = "fit", "sales.csv", "--target", "price", "--max-candidates", "500", "--json"
    usual, named = plainfit(*fit, "--keep", "sold"), plainfit(*fit, "--require", YEAR)
    assert TREND in usual.err and f"{YEAR}\n" not in usual.err
    assert YEAR in named.err and TREND not in named.err
    assert YEAR in Formula.parse(json.loads(named.out)["recommended"]["formula"]).variables
