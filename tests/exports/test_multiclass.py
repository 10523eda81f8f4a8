"""Every export of three classes gives the library's probabilities and class."""

import io
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook
from sklearn.metrics import confusion_matrix

from plainfit import Formula, SymbolicClassifier
from plainfit.formula.exports import FORMATS
from plainfit.formula.multiclass import ClassFormulas, read_multiclass
from plainfit.formula.outcome import Outcome
from plainfit.report.predictions import class_columns
from plainfit.report.workbook import to_workbook
from tests.report.conftest import described  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore::plainfit.errors.PlainfitWarning")
NAMES = ["<b>up</b>", "Left", 'it\'s "right"']


def points(count, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(count, 2)).round(3), columns=["a", "b"])
    scores = 2 * np.array([X.b, -X.a, X.a]) + rng.gumbel(size=(3, count))
    return X, pd.Series(np.array(NAMES)[scores.argmax(axis=0)], name="way")


@pytest.fixture(
    scope="module",
    params=[{}, {"points": True, "class_weight": {"Left": 3}}],
    ids=["formula", "weighted card"],
)
def model(request):
    return SymbolicClassifier(max_candidates=3000, **request.param).fit(*points(400, 0))


@pytest.fixture(scope="module")
def new():
    return points(30, 1)[0]


def check(model, new, chances, classes):
    np.testing.assert_allclose(np.array(chances, float), model.predict_proba(new), 1e-9, 1e-12)
    assert list(classes) == list(model.predict(new))
    assert set(classes) == set(NAMES)


def test_the_accuracy_shown_is_that_of_new_rows(model):
    X, y = points(400, 0)
    assert np.array_equal(model.confusion_.counts, confusion_matrix(y, model.predict(X)))
    assert model.confusion_.accuracy == pytest.approx(model.score(*points(5000, 2)), abs=0.05)


def test_a_pickle_keeps_the_formulas_and_no_row(model, new):
    again = pickle.loads(pickle.dumps(model))  # noqa: S301
    check(model, new, again.formula_.predict_proba(new), again.predict(new))
    assert all(part._analysis is None for part in (again, *again.estimators_.values()))


def test_python_and_sympy(model, new):
    exec(model.formula_.to_python(), code := {})  # noqa: S102
    rows = new.to_dict("records")
    chances = [[code["predict_probability"](row)[name] for name in NAMES] for row in rows]
    check(model, new, chances, list(map(code["predict_class"], rows)))
    exec(FORMATS["sympy"].render_multiclass([*model.formula_.values()]), code := {})  # noqa: S102
    computed = code["lambdify"](code["symbols"], code["probabilities"])
    chances = np.array(computed(*(new[str(symbol)] for symbol in code["symbols"]))).T
    check(
        model, new, chances, np.array(code["classes"])[(chances * code["weights"]).argmax(axis=1)]
    )


def test_sql(model, new, database):
    database.fill(dict.fromkeys(new, "DOUBLE PRECISION"), new.to_numpy().tolist())
    query = model.formula_.to_sql(database.dialect).replace("FROM your_table", "FROM t")
    rows = database.run(f"{query} ORDER BY line")
    check(model, new, [row[-4:-1] for row in rows], [row[-1] for row in rows])


def computed(book, calc, tmp_path):
    book.save(tmp_path / "filled.xlsx")
    return list(load_workbook(calc(tmp_path / "filled.xlsx"), data_only=True).active.values)


def test_the_workbook(model, new, calc, tmp_path):
    model.report(tmp_path / "empty.xlsx")
    book = load_workbook(tmp_path / "empty.xlsx")
    for column, head in enumerate(book.active[1][:2], 1):
        for row, value in enumerate(new[head.value].tolist(), 2):
            book.active.cell(row, column, value)
    _, *rows = computed(book, calc, tmp_path)
    check(model, new, [row[5:8] for row in rows[:30]], [row[8] for row in rows[:30]])
    assert not any(rows[30])


def test_the_report_has_each_class_and_the_whole(model, tmp_path):
    model.report(tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text("utf-8")
    assert (
        f"400 fitted rows, the model shown is right for {model.score(*points(400, 0)):.1%}" in text
    )
    assert f"on new rows is {model.confusion_.accuracy:.1%}" in text
    assert "threshold" not in text.lower() and "if that is above" not in text
    assert text.count("against the rest</h2>") == 3
    assert "<b>up" not in text


def test_a_saved_file_keeps_the_weights(model, new, tmp_path):
    model.formula_.save(tmp_path / "all.json")
    columns = class_columns(read_multiclass((tmp_path / "all.json").read_bytes()), new)
    assert list(columns["prediction"]) == list(model.predict(new))
    assert (
        model.predict(new) != model.classes_[model.predict_proba(new).argmax(axis=1)]
    ).any() == (model.class_weight is not None)


@pytest.mark.parametrize(("version", "expected"), [(1, "right"), (2, "up")])
def test_each_version_of_the_file_opens(version, expected):
    formulas = read_multiclass((Path(__file__).parent / f"classes-{version}.json").read_bytes())
    row = pd.DataFrame({"a": [2.0], "b": [0.0]})
    assert list(class_columns(formulas, row)["prediction"]) == [expected]


def test_weighted_cards_that_tie_give_the_first_class(database):
    X, card = pd.DataFrame({"a": [1.0]}), Formula.parse("(a > 0)")
    formulas = ClassFormulas(
        (
            name,
            Formula(card.tree, outcome=Outcome("y", name, "", 0.5, ((0, 0.01), (1, risk)), weight)),
        )
        for name, risk, weight in (("x", 0.3, 1), ("y", 0.1, 3), ("z", 0.2, 1))
    )
    exec(formulas.to_python(), code := {})  # noqa: S102
    database.fill({"a": "DOUBLE PRECISION"}, [[1.0]])
    [row] = database.run(formulas.to_sql(database.dialect).replace("FROM your_table", "FROM t"))
    found = class_columns([*formulas.values()], X)["prediction"][0]
    assert [found, code["predict_class"]({"a": 1.0}), row[-1]] == ["x"] * 3


def test_lookups_limits_and_conditionals(described, database, calc, tmp_path):  # noqa: F811
    X = points(60, 3)[0].assign(c=[*"xyz"] * 20)
    texts = [
        "lookup(c, {'x': 2}, -1)*clip(a, 0, 1)",
        "lookup(c, {'y': 1}, 0) + b",
        "1 if a < 0 else -1",
    ]
    results = []
    for text, name in zip(texts, NAMES, strict=True):
        result = described(X, X["a"], text)
        formula = Formula(
            result.formula.tree, result.formula.columns, outcome=Outcome("way", name, "")
        )
        results.append(replace(result, shown=replace(result.shown, formula=formula)))
    formulas = ClassFormulas(zip(NAMES, (each.formula for each in results), strict=True))
    expected, records = formulas.predict_proba(X), X.to_dict("records")
    exec(formulas.to_python(), code := {})  # noqa: S102
    found = [[[*code["predict_probability"](row).values()] for row in records]]
    database.fill(
        {"a": "DOUBLE PRECISION", "b": "DOUBLE PRECISION", "c": "TEXT"}, X.to_numpy().tolist()
    )
    query = formulas.to_sql(database.dialect).replace("FROM your_table", "FROM t")
    found.append([row[-4:-1] for row in database.run(f"{query} ORDER BY line")])
    if database.dialect == "sqlite":  # Once is enough.
        book = load_workbook(io.BytesIO(to_workbook(*results)))
        for column, head in enumerate(book.active[1][:3], 1):
            for row, value in enumerate(X[head.value].tolist(), 2):
                book.active.cell(row, column, value)
        found.append([row[6:9] for row in computed(book, calc, tmp_path)[1:61]])
    for chances in found:
        np.testing.assert_allclose(np.array(chances, float), expected, 1e-9)
