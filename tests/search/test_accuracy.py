"""A result that can be signed: as accurate as it says, plain, and not decided by one row."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from plainfit import Formula, PlainfitError, PlainfitWarning, SymbolicRegressor
from plainfit.fitting.brackets import with_positive_brackets
from plainfit.fitting.knots import with_steps
from plainfit.formula.tree import Number, walk
from plainfit.problem.building import build_problem
from plainfit.problem.settings import SearchSettings
from plainfit.search.analysis import Analysis
from plainfit.search.evolution.encoding import encode
from plainfit.search.evolution.engine import ValidatedSearch
from plainfit.search.evolution.members import read_members
from plainfit.search.evolution.space import Space
from plainfit.search.evolution.worker import Worker
from plainfit.search.pipeline import Pipeline
from plainfit.selection.pareto import pareto
from tests.support.tables import fitted, made_from

IDLE = list("pqrstuvw")


def posed(X, y, **settings):
    return build_problem(X, y, SearchSettings(**settings), seed=0)


def recommended(model):
    return model.front_.iloc[model.choices_["Recommended"]]


def test_the_shown_score_is_what_new_rows_deliver():
    fresh = made_from("a + 0.5*b", rows=4000, noise=1.5, seed=99, idle=IDLE)
    gaps, covered = [], 0
    for seed in range(8):
        model = fitted(*made_from("a + 0.5*b", rows=60, noise=1.5, seed=seed, idle=IDLE))
        shown, delivered = recommended(model), r2_score(fresh[1], model.formula_.evaluate(fresh[0]))
        gaps.append(shown["validation_r2"] - delivered)
        covered += shown["validation_low"] < delivered < shown["validation_high"]
        assert shown["typical_error"] == pytest.approx(1.6, rel=0.3)
        assert model.formula_.plain and not len(model.validation_rows_)
    assert abs(np.mean(gaps)) < 0.06 and covered >= 7


def test_noise_is_not_sold_as_a_formula():
    X, _ = made_from("a", rows=50, idle=IDLE)
    model = fitted(X, np.random.default_rng(5).normal(size=50), 100_000)
    assert model.front_["validation_r2"].max() < 0.1


def test_a_fold_never_sees_the_rows_that_judge_it():
    X, y = made_from("3*log(a)*b", rows=80, noise=0.5)
    splits = [(np.arange(40), np.arange(40, 80)), (np.arange(40, 80), np.arange(40))]

    def first_hall(table):
        search = ValidatedSearch(Analysis(posed(table, y, cv=splits)), seed=0)
        for _ in range(3):
            search.advance(max_candidates=5000)
        return search._folds.halls[0]

    changed = X.copy()
    changed.iloc[40:] = X.iloc[40:].to_numpy()[::-1]
    assert first_hall(changed) == first_hall(X)


def test_a_personal_search_takes_over_the_folds_and_does_not_repeat_them():
    analysis = Analysis(posed(*made_from("3*log(a)*b", rows=40, noise=0.5)))
    shared = ValidatedSearch(analysis, seed=0)
    shared.advance(max_candidates=5000)
    shared._folds.slices = 18
    personal = ValidatedSearch(analysis, seed=1, checkpoint=shared.checkpoint())
    personal.advance(max_candidates=5000)
    assert personal._folds.halls == shared._folds.halls
    other = Analysis(posed(*made_from("3*log(a)*b", rows=40, noise=0.5, seed=1)))
    assert not any(ValidatedSearch(other, seed=1, checkpoint=shared.checkpoint())._folds.halls)


def test_seeds_agree_on_a_noisy_table():
    X, y = made_from("a + 0.7*b - 0.5*c", rows=90, noise=1.2, idle=IDLE)
    assert len({fitted(X, y, random_state=seed).formula_ for seed in range(3)}) == 1


def test_a_tangled_law_is_recommended_with_the_best_plain_formula_beside_it():
    model = fitted(*made_from("c/(a + b)", noise=0.005), 100_000, max_size=13)
    formulas = model.front_["formula"]
    assert model.formula_.variables and not model.formula_.plain
    assert formulas[model.choices_["Best plain"]].plain


def test_a_cost_is_said_in_the_error_that_chose():
    X, y = made_from("3*log(a) + b", rows=400, noise=1)
    options = {"operators": "+ - * log", "max_size": 12, "loss": "absolute"}
    model = fitted(X, y, taste=lambda f: -f.size - 40 * ("log" in f.operators), **options)
    said = re.fullmatch(
        r"Avoiding logarithms costs (.*)% more mean absolute error.", model.notes_[-1]
    )
    usual, own = (np.abs(m.predict(X) - y).mean() for m in (fitted(X, y, **options), model))
    assert float(said[1]) == pytest.approx(100 * (own / usual - 1), abs=2)


def test_a_strong_dislike_is_worth_more_than_the_tolerance_and_its_cost_is_said():
    X, y = made_from("3*log(a) + b", rows=400, noise=0.6)
    options = {"operators": "+ - * log", "max_size": 12}
    assert "log" in fitted(X, y, **options).formula_.operators
    for dislike, avoids in ((1, False), (40, True)):
        model = fitted(
            X, y, taste=lambda f, d=dislike: -f.size - d * ("log" in f.operators), **options
        )
        assert ("log" not in model.formula_.operators) == avoids
    cost = model.front_["validation_r2"].max() - recommended(model)["validation_r2"]
    assert cost > 0.01 and model.notes_[-1] == f"Avoiding logarithms costs {cost:.3f} of R2."
    assert "models of this complexity" in model.notes_[-2]


@pytest.mark.parametrize(
    ("column", "rows", "factor"),
    [("y", [12], 100), ("y", [0], -30), ("y", [5, 150], 1000), ("a", [70], 100)],
)
def test_mistyped_rows_do_not_decide_the_formula(column, rows, factor):
    X, y = made_from("2*a + 1", noise=0.2)
    table = X.assign(y=y)
    table.loc[rows, column] *= factor
    with pytest.warns(PlainfitWarning, match=rf"Rows? {rows[0] + 1} \(target .* mistyped"):
        model = fitted(table[["a"]], table["y"], 5000)
    assert model.formula_.evaluate(X) == pytest.approx(2 * X["a"].to_numpy() + 1, abs=0.15)


@pytest.mark.parametrize("seed", range(5))
def test_a_long_tail_or_a_rare_event_is_no_mistake(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.lognormal(0, 1.5, 200), "b": rng.normal(size=200)})
    skewed = np.exp(X["b"] + rng.normal(size=200))
    for y in skewed, X["a"] ** 2, np.log(X["a"]), skewed * (rng.random(200) < 0.1):
        assert not len(Pipeline(posed(X, y)).outliers)


def test_a_disguised_step_is_written_as_a_step():
    rain = np.append(np.zeros(30), np.linspace(0.1, 9, 30))
    problem = posed(pd.DataFrame({"rain": rain}), 3500.0 * (rain > 0) + np.arange(60) % 3)
    stepped = with_steps(Formula.parse("1000000*min(rain, 0.0035)").tree, problem, problem.train)
    assert str(Formula(stepped)) == "3500*(rain > 0)"
    stepped = with_steps(Formula.parse("3500*(sqrt(rain) > 0.1)").tree, problem, problem.train)
    assert str(Formula(stepped)) == "3500*(rain > 0)"
    ramp = Formula.parse("min(rain, 4)").tree
    assert with_steps(ramp, problem, problem.train) == ramp


@pytest.mark.parametrize(("pole", "kept"), [(7.00000006, False), (8.0, True)])
def test_a_pole_just_beyond_a_columns_few_values_is_refused(pole, kept):
    X = pd.DataFrame({"height": np.tile([3.5, 7.0], 40), "area": np.linspace(1, 9, 80)})
    problem = posed(X, X["area"] * (X["height"] > 5) + np.arange(80) % 3)
    program = encode(Formula.parse(f"area/({pole} - height)").tree, problem.inputs.leaves)
    assert len(Worker(Space(problem)).judge([program])) == kept


@pytest.mark.parametrize("law", ["3/dilution", "3/dilution + 2*z"])
def test_a_law_on_a_dilution_series_is_not_taken_for_a_step(law):
    z = np.random.default_rng(0).uniform(1, 3, 60)
    X = pd.DataFrame({"dilution": np.repeat([1.0, 100, 1000, 10_000], 15), "z": z})
    model = SymbolicRegressor(max_candidates=30_000).fit(X, Formula.parse(law).evaluate(X))
    assert str(model.formula_) == law


@pytest.mark.parametrize(
    ("disguise", "step"),
    [
        ("1000*max(min(a + b, 0.001), 0)", "(a + b >"),
        ("0.00001*a/(max(b, 0.50001) - 0.5)", "(b >"),
        ("a*sqrt(4*(b > 0.5))", "(b >"),
    ],
)
def test_a_step_is_seen_in_a_clip_a_divisor_or_a_root(disguise, step):
    X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (200, 2)), columns=["a", "b"]).round(1)
    problem = build_problem(X, Formula.parse(disguise).evaluate(X), SearchSettings(), seed=0)
    stepped = Formula(with_steps(Formula.parse(disguise).tree, problem, problem.train))
    assert step in str(stepped)
    assert not stepped.operators & {"max", "min", "sqrt", "/"}


def test_a_steps_edge_stays_on_its_row():
    X = pd.DataFrame({"a": np.arange(60) / 100})
    problem = posed(X, 5.0 * (X["a"] > 0.28) + np.arange(60) % 3)
    program = encode(Formula.parse("5*(a > 0.28) + 1").tree, problem.inputs.leaves)
    (member,) = read_members(space := Space(problem), Worker(space).judge([program]))
    assert Number(0.28) in walk(member.individual.tree)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("b - 2*b*(a - 95)", "b + 2*b*(95 - a)"),
        ("-3*b/(0.5 - a)", "3*b/(a - 0.5)"),
        ("9 - 2*b*(a - 3)", "9 - 2*b*(a - 3)"),
    ],
)
def test_a_bracket_is_turned_to_be_positive(text, shown):
    problem = posed(*made_from("a*b"))
    turned = with_positive_brackets(Formula.parse(text).tree, problem, problem.train)
    assert str(Formula(turned)) == shown


def test_a_formula_from_the_front_keeps_its_score_when_typed():
    X, y = made_from("3*log(a)*b", rows=60, noise=1.5, idle=IDLE)
    model = fitted(X, y)
    shown = recommended(model)
    assert model.assess(str(model.formula_)).validation_r2 == shown["validation_r2"]
    padded = model.assess(" + ".join(f"k{at}*{name}" for at, name in enumerate(X)) + " + k")
    assert padded.validation_r2 < padded.train_r2 - 0.05


def test_the_baselines_are_judged_on_the_same_rows():
    model = fitted(*made_from("(a - 3)*(b - 3)", noise=0.1), 5000)
    assert model.baseline_.validation_r2 < 0.1 < 0.4 < model.boosting_.validation_r2 < 0.99


def test_a_target_too_small_to_square_is_refused():
    X, y = made_from("2*a")
    with pytest.raises(PlainfitError, match="smaller unit"):
        SymbolicRegressor().fit(X, y * 1e-200)
    assert str(fitted(X, y * 1e-90, 2000).formula_) == "2e-90*a"


def test_pareto():
    points = [(3, 1.0), (1, 5.0), (2, 5.5), (2, 4.9), (4, 1.0)]
    assert pareto(points, tuple) == [(1, 5.0), (2, 4.9), (3, 1.0)]
    assert pareto(points, tuple, gain=0.5) == [(1, 5.0), (3, 1.0)]
    assert pareto(points, tuple, depth=2) == [(1, 5.0), (2, 4.9), (3, 1.0), (4, 1.0)]


@pytest.mark.parametrize("seed", range(3))
def test_a_few_extreme_rows_buy_no_term_of_their_own(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(1, 5, (2090, 6)), columns=[*"abcdef"])
    y = pd.Series(X["a"] * rng.exponential(size=len(X)) ** 1.3, name="days")
    model = SymbolicRegressor(max_candidates=200_000, random_state=seed).fit(X[:90], y[:90])
    shown = model.entries[model.choices_["Recommended"]].validation_r2
    assert model.formula_.plain
    assert shown - r2_score(y[90:], model.formula_.evaluate(X[90:])) < 0.2
