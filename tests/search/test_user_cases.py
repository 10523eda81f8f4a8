"""What goes wrong for users of other engines, each with the right behaviour."""

import pickle
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.metrics import r2_score

from plainfit import Formula, SymbolicRegressor
from plainfit.errors import PlainfitError, PlainfitWarning
from plainfit.formula.constants import constant_places
from plainfit.formula.tree import Number, walk
from tests.support.tables import fitted, made_from, texts

CURVED = "3*log(dose)*age + 2/weight + sqrt(age)*weight"


@pytest.fixture(scope="module")
def noisy():
    return made_from(CURVED, rows=300, noise=0.5, idle=["shoe"])


@pytest.fixture(scope="module")
def model(noisy):
    return fitted(*noisy, 150_000)


def by_python(formula, table):
    namespace = {}
    exec(formula.to_python(), namespace)  # noqa: S102
    return [namespace["predict"](row) for row in table.to_dict("records")]


def by_sql(formula, table):
    with sqlite3.connect(":memory:") as database:
        table.to_sql("rows", database, index=False)
        return [row[0] for row in database.execute(f"SELECT {formula.to_sql()} FROM rows")]


@pytest.mark.parametrize(
    "names", [("N", "exec", "E", "gamma"), ("body mass", "fat_%", "lambda", "größe")]
)
def test_any_name_is_an_ordinary_variable(names):
    X, y = made_from("2*a + 3*b*c - d")
    X.columns = names
    formula = fitted(X, y).formula_
    assert set(formula.variables) == set(names)
    assert Formula.parse(str(formula)) == formula
    assert {symbol.name for symbol in formula.to_sympy().free_symbols} == set(names)
    for values in formula.predict(X[list(names[::-1])]), by_python(formula, X), by_sql(formula, X):
        assert values == pytest.approx(y.to_numpy())
    assert "fat_%" not in names or r"fat\_\%" in formula.to_latex()


def test_the_rounded_formula_is_the_one_that_is_scored():
    X, y = made_from("0.3188*a/(2.219*b + 1.628)")
    model = fitted(X, y, digits=2, validation_fraction=0.2)
    for formula in model.front_["formula"]:
        numbers = [node.value for node in walk(formula.tree) if isinstance(node, Number)]
        assert all(float(f"{number:.2g}") == number for number in numbers)
    held = model.validation_rows_
    best = model.front_.iloc[-1]
    reread = Formula.parse(str(best["formula"])).evaluate(X.iloc[held])
    assert 0.99 < best["validation_r2"] == pytest.approx(r2_score(y.iloc[held], reread), abs=1e-12)


def test_every_entry_is_a_whole_model_whose_scores_match_its_predictions(noisy):
    X, y = noisy
    model = fitted(X, y, validation_fraction=0.2)
    held = X.index.isin(model.validation_rows_)
    assert held.sum() == 60
    for entry in model.front_.itertuples():
        values = Formula.parse(str(entry.formula)).evaluate(X)
        assert entry.train_r2 == pytest.approx(r2_score(y[~held], values[~held]), abs=1e-9)
        assert entry.validation_r2 == pytest.approx(r2_score(y[held], values[held]), abs=1e-9)
        assert entry.size == entry.formula.size


def test_the_front_has_useful_formulas_of_several_sizes_and_none_twice_or_dominated(model):
    front = model.front_
    assert (front["train_r2"] > 0.5).sum() >= 5
    assert len(set(texts(model))) == len(front)
    assert (np.diff(front["readability"]) <= 0).all()
    plain = np.array([formula.plain for formula in front["formula"]])
    by_ease, by_size = (
        own["validation_r2"] == own["validation_r2"].cummax()
        for own in (front[plain], front[plain].sort_values(["size", "validation_r2"]))
    )
    assert (by_ease | by_size).all()
    assert (front["validation_r2"] == front["validation_r2"].cummax())[~plain].all()


def test_the_search_never_sees_the_validation_rows(noisy):
    X, y = noisy
    first = fitted(X, y, validation_fraction=0.2)
    changed = X.copy()
    changed.iloc[first.validation_rows_] *= 1.001
    second = fitted(changed, y, validation_fraction=0.2)
    assert np.array_equal(first.validation_rows_, second.validation_rows_)
    assert texts(first)[:4] == texts(second)[:4]
    assert first.front_["validation_r2"][3] != second.front_["validation_r2"][3]


def test_a_constant_predicts_every_row_and_exports():
    X, _ = made_from("a + b", rows=30)
    model = fitted(X, np.full(30, 2.5), 2000)
    assert str(model.formula_) == "2.5"
    for values in (
        model.predict(X[:5]),
        by_python(model.formula_, X[:5]),
        by_sql(model.formula_, X[:5]),
    ):
        assert list(values) == [2.5] * 5


def test_required_variables_and_a_limit_on_constants_hold_for_every_result(noisy):
    front = fitted(*noisy, required_variables=["shoe"], max_constants=2).front_
    assert front["train_r2"].max() > 0.8
    for formula in front["formula"]:
        assert "shoe" in formula.variables
        assert len(constant_places(formula.tree)) <= 2
    with pytest.raises(PlainfitError, match="at most 1 are allowed"):
        fitted(*noisy, required_variables=["dose", "age"], max_variables=1)


def test_a_typed_formula_has_its_free_constants_fitted():
    X, y = made_from("12*dose/(1.5 + dose)", noise=0.001)
    entry = fitted(X, y, 2000).assess("v*dose/(k + dose)")
    assert entry.formula.predict(X) == pytest.approx(12 * X["dose"] / (1.5 + X["dose"]), rel=1e-3)
    assert entry.validation_r2 > 0.9999


def test_the_working_directory_may_vanish_during_a_fit(tmp_path, monkeypatch, noisy):
    (folder := tmp_path / "here").mkdir()
    monkeypatch.chdir(folder)
    model = SymbolicRegressor(max_candidates=40_000)
    model.fit(*noisy, progress=lambda _: folder.exists() and folder.rmdir())
    assert not folder.exists()
    monkeypatch.chdir(tmp_path)
    assert texts(model) == texts(fitted(*noisy))


def test_a_fit_starts_no_other_program_and_opens_no_socket():
    script = """
import sys
from sklearn.datasets import load_diabetes
from plainfit import SymbolicRegressor
def watch(event, _):
    assert event not in ("subprocess.Popen", "os.system", "os.fork", "socket.connect"), event
sys.addaudithook(watch)
SymbolicRegressor(max_candidates=2000).fit(*load_diabetes(return_X_y=True))
assert not {"torch", "streamlit", "grpc", "nats"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_nested_calls_come_out_as_readable_maths():
    formula = Formula.parse("((a*1 + (b - b)) + a) + -3*(1*b)/(b*b)").simplify()
    assert str(formula) == "2*a - 3/b"
    a, b = sorted(formula.to_sympy().free_symbols, key=str)
    assert sympy.simplify(formula.to_sympy() - (2 * a - 3 / b)) == 0
    assert r"\frac{3}{\text{b}}" in formula.to_latex()


@pytest.mark.parametrize("text", ["sqrt(x)", "log(x)"])
def test_no_operator_is_protected_in_secret(text):
    formula, table = Formula.parse(text), pd.DataFrame({"x": [-4.0]})
    with pytest.warns(PlainfitWarning, match="undefined"):
        assert np.isnan(formula.predict(table)).all()
    assert np.isnan(by_python(formula, table)).all()
    assert by_sql(formula, table) == [None]


def test_formulas_on_the_front_are_defined_where_inputs_cross_zero():
    X, y = made_from("sqrt(abs(x - 3)) + 1/w", noise=0.05)
    X["x"] -= 3
    for formula in fitted(X, y).front_["formula"]:
        assert np.isfinite(formula.evaluate(X)).all()


def test_coefficients_are_real_numbers():
    X, y = made_from("37*a - 0.02*b")
    X["b"], y = X["b"] * 1000, 37 * X["a"] - 20 * X["b"]
    assert str(fitted(X, y).formula_) == "37*a - 0.02*b"


def test_the_size_limit_holds_as_displayed(noisy):
    sizes = [Formula.parse(text).size for text in texts(fitted(*noisy, 300_000, max_size=15))]
    assert 11 <= max(sizes) <= 15


def test_a_saved_model_predicts_the_same_in_a_new_process(model, noisy, tmp_path):
    (tmp_path / "model").write_bytes(pickle.dumps((model, noisy[0])))
    script = "import pickle, sys; m, X = pickle.load(sys.stdin.buffer); print(list(m.predict(X)))"
    with (tmp_path / "model").open("rb") as saved:
        done = subprocess.run([sys.executable, "-c", script], stdin=saved, capture_output=True)
    assert done.stdout.decode().strip() == str(list(model.predict(noisy[0])))


def test_no_formula_is_paired_with_itself(noisy):
    pairs = []
    SymbolicRegressor(max_candidates=40_000, n_questions=8).fit(
        *noisy, chooser=lambda *pair: pairs.append(frozenset(pair)) or "first"
    )
    assert [len(pair) for pair in set(pairs)] == [2] * 8


def test_searches_side_by_side_equal_their_solo_runs(noisy):
    def search(seed):
        return texts(fitted(*noisy, 80_000, random_state=seed))

    with ThreadPoolExecutor(2) as threads:
        together = list(threads.map(search, (1, 2)))
    assert together == [search(1), search(2)]
    assert together[0] != together[1]
