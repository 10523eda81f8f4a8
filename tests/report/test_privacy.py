"""What is handed on names no row. These tests look only at the bytes that are written."""

import io
import pickle
import struct
import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest

from plainfit import SymbolicClassifier, SymbolicRegressor, read_table

MISTYPED = 2759.6
SECRETS = [b"Surname", b"Hermitage", b"refused by Ann", b"2759.6", b"2,759"]


def patients():
    rng, n = np.random.default_rng(0), 240
    X = pd.DataFrame(
        {
            "name": [f"Surname{at % 236}" for at in range(n)],  # Four names come twice.
            "dose": rng.uniform(1, 9, n).round(5),
            "ward": ["Hermitage", *rng.choice(["north", "south"], n - 1)],
            "weight": [*rng.uniform(50, 90, n - 1).round(1), "refused by Ann"],
        }
    )
    y = (3 * X["dose"] + 8 * (X["ward"] == "north") + rng.normal(0, 1, n)).round(5)
    y[235] = MISTYPED
    X = read_table(io.BytesIO(X.to_csv(index=False).encode()))
    index = pd.Index([f"P{at:04}" for at in range(n)], name="patient")
    return X.set_axis(index), y.set_axis(index).rename("level")


def handed_on(model, folder):
    model.report(folder / "report.html")
    model.report(folder / "book.xlsx")
    model.formula_.save(folder / "formula.json")
    with zipfile.ZipFile(folder / "book.xlsx") as book:
        cells = b"".join(book.read(name) for name in book.namelist() if "theme" not in name)
    files = {name: (folder / name).read_bytes() for name in ("report.html", "formula.json")}
    return files | {"workbook": cells, "pickle": pickle.dumps(model)}


@pytest.mark.parametrize("kind", ["number", "two classes", "three classes"])
def test_nothing_that_is_handed_on_holds_an_identifier_or_a_row(kind, tmp_path):
    with warnings.catch_warnings(record=True, action="always") as told:
        X, y = patients()
        if kind == "number":
            model = SymbolicRegressor(max_candidates=2000).fit(X, y)
            assert any("P0235" in str(each.message) for each in told)
        else:
            labels = pd.qcut(y, 2 if kind == "two classes" else 3, labels=False).map("c{}".format)
            model = SymbolicClassifier(max_candidates=1500, cv=2).fit(X, labels)
    # A column's range and median are summaries, and may be kept.
    doses = np.delete(np.sort(X["dose"]), [0, 1, *range(117, 123), -2, -1])
    values = [*doses.tolist(), *y.tolist()]
    texts = [repr(value).encode() for value in values if len(repr(value)) > 6]
    packed = [struct.pack(f"{order}d", value) for value in values for order in "<>"]
    secrets = [*SECRETS, *texts, *packed, *(label.encode() for label in X.index)]
    for name, content in handed_on(model, tmp_path).items():
        assert not [secret for secret in secrets if secret in content], name
