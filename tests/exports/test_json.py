import json

import pytest

from plainfit import Formula, PlainfitError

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
        ({"version": 3}, "upgrade Plainfit"),
        ({"version": "1"}, "damaged"),
        ({"format": "plainfit-taste"}, "not a saved formula"),
        ({"formula": "__import__('os')"}, "damaged"),
        ({"columns": []}, "damaged"),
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
