import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from plainfit import Formula, PlainfitError
from tests.cli.conftest import plainfit  # noqa: F401

SAVED = Path(__file__).parent / "saved"

VERSION_1 = {
    "format": "plainfit-formula",
    "version": 1,
    "formula": "2*`body mass` + (city == 'Oslo')",
    "columns": {
        "body mass": {"fill": 70.0, "low": 50.0, "high": 90.0, "levels": []},
        "city": {"fill": None, "low": None, "high": None, "levels": ["Bern", "Oslo"]},
    },
}


def test_round_trip(table, formulas):
    for formula in formulas:
        loaded = Formula.from_json(formula.to_json())
        assert (loaded.tree, loaded.columns) == (formula.tree, formula.columns)


def test_version_1_opens():
    formula = Formula.from_json(json.dumps(VERSION_1))
    assert formula.predict({"body mass": [None, 60], "city": ["Oslo", "Bern"]}).tolist() == [
        141,
        120,
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 4}, "upgrade Plainfit"),
        ({"version": "1"}, "damaged"),
        ({"format": "plainfit-taste"}, "not a saved formula"),
        ({"formula": "__import__('os')"}, "damaged"),
        ({"columns": []}, "damaged"),
        (
            {"columns": {"city": {**VERSION_1["columns"]["city"], "notation": {"order": "x"}}}},
            "damaged",
        ),
        ({"columns": {"city": {"fill": "1); --", "low": 0, "high": 1, "levels": []}}}, "damaged"),
    ],
)
def test_other_documents_are_refused(change, message):
    with pytest.raises(PlainfitError, match=message):
        Formula.from_json(json.dumps(VERSION_1 | change))


@pytest.mark.parametrize("text", ["", "a,b\n1,2", "[1]", "[" * 100_000], ids=len)
def test_other_files_are_refused(text):
    with pytest.raises(PlainfitError, match="not a saved formula"):
        Formula.from_json(text)


def test_a_saved_file_of_each_version_predicts(plainfit):  # noqa: F811
    def predict(version):
        return plainfit("predict", str(SAVED / f"format-{version}.json"), str(SAVED / "sales.csv"))

    def values(text):
        return pd.read_csv(io.StringIO(text))["prediction"]

    assert values(predict(1).out).equals(values((SAVED / "format-1.csv").read_text()))  # by 0.1.0
    Formula.load(SAVED / "format-1.json").save("again.json")
    assert plainfit("predict", "again.json", str(SAVED / "sales.csv")).out == predict(1).out
    first, second, third = (values(predict(version).out) for version in (1, 2, 3))
    assert (first - second).between(0, 20 / 365).all()  # Version 2 ignores the time of day.
    np.testing.assert_allclose(third, second)


def test_a_field_that_it_does_not_know_is_ignored():
    saved = json.loads((SAVED / "format-2.json").read_text())
    assert Formula.from_json(json.dumps(saved | {"later": 1})).sources["sold_year"] == "sold"
