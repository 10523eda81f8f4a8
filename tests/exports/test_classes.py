"""Every export of a classifier gives the library's probability and class."""

import io

import numpy as np
import pytest
from openpyxl import load_workbook

from plainfit import SymbolicClassifier
from plainfit.formula.exports import FORMATS
from tests.support.tables import patients

pytestmark = pytest.mark.filterwarnings("ignore::plainfit.errors.PlainfitWarning")
ILL = 'it\'s "bad"'


@pytest.fixture(scope="module", params=[False, True], ids=["formula", "card"])
def model(request):
    X, y = patients(300)
    options = {"max_candidates": 2000, "positive": ILL, "threshold": 0.3}
    return SymbolicClassifier(points=request.param, **options).fit(X, y.replace("present", ILL))


@pytest.fixture(scope="module")
def new():
    X, _ = patients(30, seed=1)
    X.loc[:1, "pulse"] = [-1e6, 1e6]
    return X


def check(model, new, chances, classes):
    expected = model.predict_proba(new)[:, list(model.classes_).index(ILL)]
    np.testing.assert_allclose(np.array(chances, float), expected, 1e-9, 1e-12)
    assert list(classes) == list(model.predict(new))
    assert len(set(classes)) == 2


def test_python_and_sympy(model, new):
    code, rows = {}, new.to_dict("records")
    exec(FORMATS["python"].render(model.formula_), code)  # noqa: S102
    check(model, new, *([code[f"predict_{x}"](r) for r in rows] for x in ("probability", "class")))
    exec(FORMATS["sympy"].render(model.formula_), code := {})  # noqa: S102
    chances, places = (
        code["lambdify"](code["symbols"], code[name])(*(new[str(s)][2:] for s in code["symbols"]))
        for name in ("probability", "class_index")
    )
    check(model, new[2:], chances, [code["classes"][int(place)] for place in places])


def test_sql(model, new, database):
    types = dict.fromkeys(new, "DOUBLE PRECISION") | {"thal": "TEXT"}
    database.fill(types, new.astype(object).to_numpy().tolist())
    outputs = (model.formula_.to_sql(database.dialect, x) for x in ("probability", "class"))
    check(model, new, *map(database.select, outputs))


def test_the_workbook(model, new, calc, tmp_path):
    model.report(tmp_path / "empty.xlsx")
    book = load_workbook(io.BytesIO((tmp_path / "empty.xlsx").read_bytes()))
    names = list(model.formula_.variables)
    for row, cells in enumerate(new[names].astype(object).to_numpy().tolist(), 2):
        for column, cell in enumerate(cells, 1):
            book["Predict"].cell(row, column, cell)
    book.save(tmp_path / "filled.xlsx")
    sheet = load_workbook(calc(tmp_path / "filled.xlsx"), data_only=True)["Predict"]
    outputs = sheet.iter_cols(len(names) + 2, len(names) + 3, 2, len(new) + 1, values_only=True)
    check(model, new, *outputs)
