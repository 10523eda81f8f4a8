"""However a file writes its cells, `predict` and every export read them as the fit did."""

import csv
import datetime
import io
import pickle
import runpy
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import sympy
from openpyxl.utils import get_column_letter

from plainfit import Formula, PlainfitError, PlainfitWarning, SymbolicRegressor, read_table
from plainfit.formula.effects import effect_curves
from plainfit.formula.exports import FORMATS
from plainfit.formula.exports.sympy_functions import Level
from plainfit.tables import split_target
from tests.cli.conftest import plainfit  # noqa: F401
from tests.exports.databases import columns_in

pytestmark = pytest.mark.filterwarnings("ignore::plainfit.PlainfitWarning")

YEARS = [24.5, 23 + 30 / 365, 365 / 366, 23 + 30 / 365]  # The gap takes the median.
DATES = [datetime.date(2024, 7, 2), datetime.date(2023, 1, 31), datetime.date(2000, 12, 31), None]
PARTS = (
    "({0}_weekday == 'Tuesday') + 2*({0}_month == 'July') + 4*({0}_season == 'Dec-Feb')"
    " + 8*missing({0}_day_of_year)"
)
# A column's cells in a text file and in a workbook, a formula, and its right values.
CASES = {
    "share": (
        ["18%", "7%", "0.5%", ""],
        [0.18, 0.07, 0.005, None],
        "share + (share > 7)",
        [19, 7, 0.5, 7],
    ),
    "cost": (
        ["$1,200.50", "($30)", "$4", "n/a"],
        [1200.5, -30, 4, "n/a"],
        "cost",
        [1200.5, -30, 4, 4],
    ),
    "euro": (
        ["1.200,5 €", "3.100 €", "-0,25 €", "7 €"],
        [1200.5, 3100, -0.25, 7],
        "euro",
        [1200.5, 3100, -0.25, 7],
    ),
    "comma": (
        ["1,5", "2", "#N/A", "-3,25"],
        [1.5, 2, "#N/A", -3.25],
        "comma + 9*missing(comma)",
        [1.5, 2, 10.5, -3.25],
    ),
    "mass": (["1 234 kg", "12- kg", "5 kg", "5 kg"], [1234, -12, 5, 5], "mass", [1234, -12, 5, 5]),
    "coded": (["-999", "3", "4", "5"], [-999, 3, 4, 5], "coded + missing(coded)", [5, 3, 4, 5]),
    "garden": (["TRUE", "FALSE", "true", ""], [True, False, True, None], "5*garden", [5, 0, 5, 5]),
    "grade": (
        ["I2 ", "I2", "i2", " "],
        ["I2 ", "I2", "i2", None],
        "(grade == 'I2') + 2*missing(grade)",
        [1, 1, 0, 2],
    ),
    "zone": (
        ["6", "007", "6", ""],
        [6, 7, 6, None],
        "(zone == '6') + 2*(zone == '007')",
        [1, 2, 1, 0],
    ),
}
for name, style in {
    "iso": "%Y-%m-%d",
    "dmy": "%d.%m.%Y",
    "mdy": "%m/%d/%Y 23:30",
    "named": "%b %d, %Y",
}.items():
    written = [day.strftime(style) if day else "" for day in DATES]
    values = np.add(YEARS, [3, 5, 4, 8])
    CASES[name] = (written, DATES, f"{name}_years_since_2000 + {PARTS.format(name)}", values)
STAMPS = [datetime.datetime(2024, 3, *at) for at in [(31, 14, 30), (5, 0, 0), (20, 9, 15, 36)]]
TIMES = [stamp.time() for stamp in STAMPS]
SPANS = [datetime.timedelta(hours=hours) for hours in (26.5, 0.2501, 48)]
for name, style in {"stamp": "%Y-%m-%dT%H:%M:%S", "us": "%m/%d/%Y %-I:%M:%S %p"}.items():
    CASES[name] = (
        [*(stamp.strftime(style) for stamp in STAMPS), ""],
        [*STAMPS, None],
        f"{name}_hour + 100*{name}_days_since_2024_03_01",
        [3014.5, 400, 1909.26, 1909.26],
    )
HOURS = [14.5, 0, 9.26, 9.26]
CASES |= {
    "start": (["14:30", "0:00", "09:15:36", ""], [*TIMES, None], "start_hour", HOURS),
    "noon": (["2:30 PM", "12:00 a.m.", "9:15:36am", ""], [*TIMES, None], "noon_hour", HOURS),
    "wait": (
        ["26:30:00", "0 days 00:15:00.36", "2 days", ""],
        [*SPANS, None],
        "wait_hours",
        [26.5, 0.2501, 48, 26.5],
    ),
    "season": (
        ["2024-07-02", "2023-01-31", "2000-12-31", ""],
        DATES,
        "season_day_of_year + lookup(season_month, {'July': 0.5, ('January', 'May'): 0.25}, 0.75)",
        [184.5, 31.25, 366.75, 184.75],
    ),
    "cut": (
        ["I2 ", "a b", "i2", " "],
        ["I2 ", "a b", "i2", None],
        "lookup(cut, {('I2', 'x'): 2, 'a b': -3}, 0.5)",
        [2, -3, 0.5, 0.5],
    ),
    "area": (
        ["6", "007", "true", ""],
        [6, 7, True, None],
        "lookup(area, {'6': 2, '007': 3, 'true': 4}, 1)",
        [2, 3, 4, 1],
    ),
}
OPTIONS = {"text": ["zone", "area"], "missing": ["-999"]}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("notations") / "sales.csv"
    with path.open("w", encoding="utf-8", newline="") as stream:
        rows = zip(*(case[0] for case in CASES.values()), "1234", strict=True)
        csv.writer(stream, delimiter=";").writerows([[*CASES, "y"], *rows])
    return path


@pytest.fixture(scope="module")
def fitted(file, fit_on):
    X, _ = split_target(read_table(file, **OPTIONS), "y", list(CASES))
    return {name: Formula.from_json(fit_on(X, case[2]).to_json()) for name, case in CASES.items()}


def workbook(place):
    book = openpyxl.Workbook()
    for row in [list(CASES), *zip(*(case[place] for case in CASES.values()), strict=True)]:
        book.active.append(row)
    return book


def check(name, values):
    np.testing.assert_allclose(np.array(values, float), CASES[name][3], 1e-12, err_msg=name)


def test_predict_from_the_file_its_raw_cells_and_a_workbook(file, fitted, tmp_path):
    workbook(1).save(tmp_path / "sales.xlsx")
    raw = pd.read_csv(file, sep=";", dtype=str, keep_default_na=False)
    for table in read_table(file, **OPTIONS), raw, read_table(tmp_path / "sales.xlsx"):
        for name, formula in fitted.items():
            check(name, formula.predict(table))


def test_the_command_needs_no_flags_again(file, fitted, plainfit, tmp_path):  # noqa: F811
    workbook(1).save("sales.xlsx")
    for name, formula in fitted.items():
        formula.save("f.json")
        for table in (str(file), "sales.xlsx"):
            done = plainfit("predict", "f.json", table)
            check(name, pd.read_csv(io.StringIO(done.out))["prediction"])


@pytest.mark.parametrize(
    ("name", "cell", "value"),
    [
        ("euro", "3.100", 3100),
        ("euro", "1.5", 1.5),
        ("cost", "1,200", 1200),
        ("dmy", "02.07.2024", 27.5),
    ],
)
def test_one_new_row_is_read_as_training_was(fitted, plainfit, name, cell, value):  # noqa: F811
    fitted[name].save("f.json")
    pd.DataFrame({name: [cell], "note": ["x"]}).to_csv("new.csv", index=False)
    assert plainfit("predict", "f.json", "new.csv").out.endswith(f",x,{float(value)}\n")


def test_a_formula_fitted_on_a_workbook_reads_the_text_file(file, fit_on, tmp_path):
    workbook(1).save(tmp_path / "sales.xlsx")
    formula = fit_on(
        read_table(tmp_path / "sales.xlsx")[["share", "dmy"]], "share + dmy_years_since_2000"
    )
    assert formula.predict(read_table(file)) == pytest.approx(
        np.add(YEARS, [0.18, 0.07, 0.005, 0.07])
    )


def test_fractions_for_a_percentage_are_doubted(fitted):
    with pytest.warns(PlainfitWarning, match="fitted in percent, so 0.9 is read as 0.9%"):
        fitted["share"].predict({"share": [0.9]})


@pytest.mark.parametrize("given", [[0.05], [0.18, 0.07, np.nan, 0], ["0.18", "0.07"]])
def test_fractions_throughout_are_refused(fitted, given):
    with pytest.raises(PlainfitError, match=r"fitted in percent.* multiply it by 100"):
        fitted["share"].predict({"share": given})
    assert fitted["share"].predict({"share": ["0.05%", "0.1%"]}).tolist() == [0.05, 0.1]


@pytest.mark.parametrize(("fitted_on", "value"), [([0, 0.07, 0.3], 0.18), ([0, 7, 30], 18)])
def test_percentages_take_the_scale_of_the_bare_numbers_fitted(fit_on, fitted_on, value):
    formula = fit_on(pd.DataFrame({"share": [*fitted_on, 0]}), "share")
    assert formula.predict(read_table(io.BytesIO(b"share,b\n18%,1\n"))) == value


def test_predict_keeps_cells_as_written_and_tells_of_blanks(fitted, plainfit):  # noqa: F811
    fitted["share"].save("f.json")
    Path("new.csv").write_text("share,zip,note\n12%,007,=A1\n-5%,N/A,x\nn/a,008,x\n")
    done = plainfit("predict", "f.json", "new.csv")
    assert done.out.splitlines()[1:] == ["12%,007,'=A1,13.0", "-5%,N/A,x,-5.0", "n/a,008,x,7.0"]
    assert "'share' is blank in 1 of 3 rows (first at row 3)" in done.err
    assert "share = 7" in done.err


def test_a_cell_in_another_notation_is_refused(fitted):
    with pytest.raises(PlainfitError, match=r"must hold numbers, but holds '1\.5'"):
        fitted["euro"].predict({"euro": "1.5"})
    with pytest.raises(PlainfitError, match=r"'31\.02\.2024' in row 1, which cannot be read"):
        fitted["dmy"].predict({"dmy": "31.02.2024"})


def test_python_and_sympy(fitted, tmp_path):
    for name, formula in fitted.items():
        cells = CASES[name][0]
        for form in ("python", "sympy"):
            (tmp_path / f"{form}_.py").write_text(FORMATS[form].render(formula), encoding="utf-8")
        predict = runpy.run_path(tmp_path / "python_.py")["predict"]
        check(name, [predict({name: cell}) for cell in cells])
        script = runpy.run_path(tmp_path / "sympy_.py")
        function = sympy.lambdify(script["symbols"], script["expression"], "numpy")
        check(name, function(np.array(cells, object)))
        check(name, [formula.to_sympy().subs(sympy.Symbol(name), Level(cell)) for cell in cells])


def test_libreoffice_on_values_and_on_text(fitted, calc, tmp_path):
    book = workbook(1)
    for row in zip(*(case[0] for case in CASES.values()), strict=True):
        book.active.append(row)
    for line in range(2, 10):
        places = {name: f"{get_column_letter(at)}{line}" for at, name in enumerate(CASES, 1)}
        for at, formula in enumerate(fitted.values(), len(CASES) + 1):
            book.active.cell(line, at, formula.to_excel(places))
    book.save(tmp_path / "book.xlsx")
    sheet = openpyxl.load_workbook(calc(tmp_path / "book.xlsx"), data_only=True).active
    results = sheet.iter_cols(min_col=len(CASES) + 1, min_row=2, values_only=True)
    for name, values in zip(CASES, results, strict=True):
        check(name, values[:4])
        check(name, values[4:])


def test_sql_on_the_imported_file(database, file, fitted):
    database.load(file, ";")
    for name, formula in fitted.items():
        check(name, database.select(formula.to_sql(database.dialect)))
        if database.dialect == "sqlite":
            check(name, database.select(FORMATS["sql"].render(formula)))


def test_sql_on_stored_numbers(database, fitted):
    database.fill(
        {"euro": "DECIMAL(9, 2)", "zone": "INTEGER"},
        zip(CASES["euro"][1], CASES["zone"][1], strict=True),
    )
    for name in ("euro", "zone"):
        check(name, database.select(fitted[name].to_sql(database.dialect)))


def test_the_other_dialects_parse(fitted):
    for name, formula in fitted.items():
        assert columns_in(formula.to_sql("sqlserver"), "tsql") == {name}
        assert columns_in(formula.to_sql("bigquery"), "bigquery") == {name}


def test_a_table_may_hold_the_parts_in_place_of_the_dates(file, fitted):
    X, _ = split_target(read_table(file), "y", ["iso"])
    assert list(X) == [
        f"iso_{part}"
        for part in ("years_since_2000", "year", "day_of_year", "season", "month", "weekday")
    ]
    check("iso", fitted["iso"].predict(X))
    curves = effect_curves(fitted["iso"], read_table(file))
    assert [curve.variable for curve in curves] == list(fitted["iso"].variables)
    assert "A2+0" in fitted["iso"].to_excel(dict.fromkeys(X, "A2"))


def test_monthly_dates_offer_no_weekday():
    table = pd.DataFrame({"at": pd.date_range("2020-01-01", periods=30, freq="ME"), "y": 1})
    assert list(split_target(table, "y", ["at"])[0]) == [
        f"at_{part}" for part in ("years_since_2020", "year", "day_of_year", "season", "month")
    ]


def test_times_and_durations_are_inputs_by_default_and_know_their_period(fit_on):
    at = pd.date_range("2021-01-01", periods=400, freq="25h")
    table = pd.DataFrame({"at": at, "start": at.time, "wait": (at - at[0]) / 999, "y": 1})
    table["dilution"] = ["1:10", "1:20"] * 200
    assert list(split_target(table, "y")[0]) == ["start_hour", "wait_hours", "dilution"]
    periods = {"at_hour": 24, "start_hour": 24, "at_day_of_year": 365.25, "wait_hours": None}
    formula = fit_on(table.drop(columns="y"), " + ".join([*periods, "at_years_since_2021"]))
    assert {name: formula.notation(name).period for name in periods} == periods
    row = {
        "at": "2022-01-01 06:00",
        "start": datetime.time(1),
        "wait": -datetime.timedelta(hours=2),
    }
    assert formula.predict(row).tolist() == [6 + 1 + 1 - 2 + 1]
    with pytest.raises(PlainfitError, match="'soon' in row 1, which is no time"):
        formula.predict(row | {"start": "soon"})


def test_a_trend_from_another_origin_is_no_constant():
    X = pd.DataFrame({"at": pd.date_range("2021-01-01", periods=40, freq="ME")})
    model = SymbolicRegressor(max_candidates=100).fit(X, np.arange(40.0))
    with pytest.raises(PlainfitError, match="the trend of its dates is 'at_years_since_2021'"):
        model.assess("a*at_years_since_2020 + b")


def test_codes_stay_categories_through_parquet(file, fit_on):
    stored = pd.read_parquet(io.BytesIO(read_table(file, **OPTIONS).to_parquet()))
    for X in stored[["zone"]], pd.DataFrame({"zone": list("6363")}):
        assert fit_on(X, "missing(zone)").columns["zone"].fill is None


def test_a_formula_names_no_one_off_and_no_long_list(fit_on):
    X = pd.DataFrame(
        {"few": ["a", "b"] * 299 + ["a", "Private"], "many": [f"n{i % 300}" for i in range(600)]}
    )
    formula = fit_on(X, "(few == 'a') + (many == 'n1')")
    assert b"Private" not in pickle.dumps(formula) and "n2" not in formula.to_json()
    with pytest.warns(PlainfitWarning, match="2 of 2 rows are outside .* of 'few' "):
        formula.predict({"few": ["A", "c"], "many": ["n2", "new"]})


@pytest.mark.filterwarnings("error")
def test_the_training_rows_need_no_warning(fit_on):
    X = pd.DataFrame({"few": [*"aabbc"]})
    assert fit_on(X, "(few == 'a')").predict(X).tolist() == [1, 1, 0, 0, 0]


def test_a_column_that_is_asked_for_as_text_is_no_time():
    text = b"shift,y\n" + b"08:00,1\n16:00,2\n" * 3
    for options, name in ({}, "shift_hour"), ({"text": ["shift"]}, "shift"):
        assert list(split_target(read_table(io.BytesIO(text), **options), "y")[0]) == [name]


@pytest.mark.parametrize("kind", [object, "boolean"])
def test_a_flag_with_gaps_is_a_bare_column(fit_on, kind):
    table = pd.DataFrame({"smoker": pd.array([True, False, True, None] * 2, kind), "y": 1})
    formula = fit_on(split_target(table, "y")[0], "2*smoker")
    assert formula.notation("smoker").kind == "truth"
    assert formula.predict(table)[:4].tolist() == [2, 0, 2, 2]
