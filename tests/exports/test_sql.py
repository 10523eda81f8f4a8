"""SQL in real databases: the formula's numbers, no row that aborts, and no quiet failure."""

import datetime
from itertools import product

import numpy as np
import pandas as pd
import pytest

from plainfit import Formula, PlainfitError, read_table
from plainfit.formula.exports.dialects import DIALECTS
from tests.exports.databases import columns_in

EXTREMES = [0, 1, -1, 40, -40, 0.5, 700, -720, 1e-200, -1e-300, 1e160, -1e300, None]
HAZARDS = [
    *("exp(-x**2)", "x**-1", "x**y", "x*y", "x/y", "x**3*y", "2e9*x + y", "x**0.5", "x**-1.5"),
    *("3*exp(x) + exp(y)", "1e-30*x", "log(x*y)", "sqrt(x - y)", "tanh(x)", "2**x", "x/0"),
    *("min(exp(x), 5)", "(exp(x) > y)", "exp(x)/exp(y)", "x + log(-1)", "cos(exp(-x**2))"),
]


def rows(table):
    return table.astype(object).where(table.notna(), None).values.tolist()


def double(database):
    return "DOUBLE PRECISION" if database.dialect == "postgres" else "DOUBLE"


def test_every_formula_gives_its_numbers(database, table, formulas, agree):
    types = dict.fromkeys(table, double(database)) | {table.columns[-1]: "TEXT"}
    database.fill(types, rows(table))
    for formula in formulas:
        agree(formula, database.select(formula.to_sql(database.dialect)))


def test_no_row_aborts_a_query(database):
    table = pd.DataFrame(product(EXTREMES, repeat=2), columns=["x", "y"], dtype=float)
    database.fill(dict.fromkeys(table, double(database)), rows(table))
    for formula in map(Formula.parse, HAZARDS):
        values = np.array(database.select(formula.to_sql(database.dialect)), float)
        expected = formula.evaluate(table)
        np.testing.assert_allclose(values, expected, 1e-9, 1e-15, err_msg=str(formula))


def test_text_that_is_no_number_is_null(database):
    cells = ["2", " 2.5 ", "ask", "1-2", "-", "", "1e999", "1e-999x", "Infinity", "3 kg"]
    database.fill({"x": "TEXT"}, [[cell] for cell in cells])
    assert database.select(Formula.parse("2*x").to_sql(database.dialect)) == [4, 5, *[None] * 8]


def test_whole_numbers_and_booleans(database):
    database.fill({"rooms": "INTEGER", "garden": "BOOLEAN"}, [[3, True], [1, False]])
    formula = Formula.parse("10/rooms + 5*garden + (rooms == '3')/3")
    for dialect in [database.dialect] + [None] * (database.dialect != "mysql"):
        assert database.select(formula.to_sql(dialect)) == pytest.approx([26 / 3, 10], 1e-12)


def test_stored_and_impossible_dates(database, fit_on):
    table = pd.DataFrame({"sold": ["31/01/2023", "02/07/2024", "05/07/2024"] * 2})
    formula = fit_on(table, "sold_years_since_2023 + (sold_weekday == 'Tuesday')")
    database.fill({"sold": "DATE"}, [[str(datetime.date(2024, 7, 2))]])
    assert database.select(formula.to_sql(database.dialect)) == [2.5]
    cells = ["2/7/2024 10:30", "31/02/2024", "soon", "2/7/24", "0000-00-00"]
    database.fill({"sold": "TEXT"}, [[cell] for cell in cells])
    assert database.select(formula.to_sql(database.dialect)) == [2.5, *[None] * 4]


def test_stored_times_and_durations(database, fit_on):
    at = pd.to_datetime(["2024-03-05 14:30", "2024-03-06 09:00"])
    table = pd.DataFrame({"at": at, "start": at.time, "wait": pd.to_timedelta(["3h", "26h"])})
    formula = fit_on(table, "at_hour + 100*start_hour + 10000*wait_hours")
    stamp, span = ("DATETIME", "TIME") if database.dialect == "mysql" else ("TIMESTAMP", "INTERVAL")
    rows = [["2024-03-05 14:30:00", "09:15:00", wait] for wait in ("26:30:00", "-01:30:00")]
    database.fill({"at": stamp, "start": "TIME", "wait": span}, rows)
    assert database.select(formula.to_sql(database.dialect)) == [265939.5, -14060.5]
    rows = [["soon", "09:15", "1:00:00"], [":", ":", ":"], ["2024-03-05", "9:15", "9e300 days"]]
    database.fill(dict.fromkeys(table, "TEXT"), [*rows, ["2024-03-05", "9:15", "1 day, 1:00:00"]])
    assert database.select(formula.to_sql(database.dialect)) == [None, None, None, 250925]


@pytest.mark.filterwarnings("ignore::plainfit.PlainfitWarning")
def test_a_tangled_formula_over_dates_and_units(database, fit_on, tmp_path):
    (tmp_path / "t.csv").write_text('on,cost\n"Jan 31, 2023","$1,200"\n"Jul 2, 2024",$5\n')
    table = read_table(tmp_path / "t.csv")
    formula = fit_on(table, "3*log(1 + exp(sqrt(abs(log(cost**1.5/on_years_since_2023)))))")
    database.load(tmp_path / "t.csv", ",")
    values = database.select(formula.to_sql(database.dialect))
    assert values == pytest.approx(formula.predict(table), 1e-12)


@pytest.mark.parametrize("text", ["10*rooms + 5*garden", "(garden == 'yes')", "missing(garden)"])
def test_the_wrong_database_or_an_absent_column_fails_loudly(database, text):
    formula = Formula.parse(text)
    database.fill({"rooms": "INTEGER", "garden": "INTEGER"}, [[3, 1]])
    for dialect in {*DIALECTS, *[None] * (database.dialect == "mysql")} - {database.dialect}:
        with pytest.raises(database.error):
            print(dialect, database.select(formula.to_sql(dialect)))
    database.fill({"rooms": "INTEGER"}, [[3]])
    for dialect in (database.dialect, None):
        with pytest.raises(database.error):
            print(dialect, database.select(formula.to_sql(dialect)))


@pytest.mark.parametrize(("dialect", "grammar"), [("sqlserver", "tsql"), ("bigquery", "bigquery")])
def test_the_other_dialects_parse_and_name_their_columns(formulas, dialect, grammar):
    for formula in formulas[:60]:
        assert columns_in(formula.to_sql(dialect), grammar) == set(formula.variables)


def test_dialects_go_by_their_usual_names():
    formula = Formula.parse("a")
    assert formula.to_sql("SQL Server") == formula.to_sql("tsql") == formula.to_sql("sqlserver")
    with pytest.raises(PlainfitError, match="choose among postgres, mysql"):
        formula.to_sql("oracle")
