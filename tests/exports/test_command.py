"""From a file to a search to an export, as a user of the command goes."""

import io
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from plainfit import Formula
from plainfit.formula.tree import Variable, walk
from tests.cli.conftest import plainfit  # noqa: F401


def test_codes_and_weekdays_are_found_and_exported(plainfit):  # noqa: F811
    rng = np.random.default_rng(0)
    days = pd.date_range("2023-01-01", periods=120, freq="3D")
    table = pd.DataFrame({"sold": days.strftime("%d/%m/%Y"), "zone": rng.choice([3, 6, 7], 120)})
    table["price"] = 80 * (table["zone"] == 6) + 30 * (days.day_of_week == 5) + 100
    table.to_csv("sales.csv", index=False)
    flags = "-t price --text zone --keep sold --max-candidates 30000 --dialect sqlite"
    done = plainfit("fit", "sales.csv", *flags.split(), "--save", "f.json", "--save", "f.sql")
    assert done.code == 0, done.err
    formula = Formula.load("f.json")
    assert set(formula.variables) == {"zone", "sold_weekday"}
    assert "'6'" in str(formula) and "'Saturday'" in str(formula)
    assert Variable("zone") not in walk(formula.tree)
    predicted = pd.read_csv(io.StringIO(plainfit("predict", "f.json", "sales.csv").out))
    assert predicted["prediction"].tolist() == pytest.approx(table["price"].tolist())
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("t", database)
        found = database.execute(f"SELECT {Path('f.sql').read_text()} FROM t").fetchall()
    assert np.ravel(found) == pytest.approx(table["price"])
