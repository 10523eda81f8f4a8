import io
from datetime import date

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

from plainfit import read_table
from plainfit.report.document import to_html
from plainfit.report.workbook import to_workbook
from plainfit.runtime.rpc.reading import options_from_wire
from plainfit.tables import split_target
from plainfit.tables.new_rows import read_new_rows
from plainfit.v1.table_pb2 import ReadOptions
from tests.exports.conftest import calc  # noqa: F401
from tests.report.test_intervals import gauges

pytestmark = pytest.mark.filterwarnings("ignore::plainfit.errors.PlainfitWarning")


def test_libreoffice_recomputes_what_the_library_predicts(described, calc, tmp_path):  # noqa: F811
    rng = np.random.default_rng(0)
    area, rate = rng.uniform(20, 90, 400).round(1), rng.integers(1, 9, 400)
    city = rng.choice(["Oslo", "=1+1", 'B, "x"'], 400)
    sold = pd.Timestamp("2020-01-06") + pd.to_timedelta(7 * np.arange(400) + rate % 5, "D")
    price = (3 * area + 40 * (city == "=1+1")) * rng.normal(1, 0.1, 400)
    written = {"=area": area, "rate": [f"{r}%" for r in rate], "city": city, "sold": sold}
    text = pd.DataFrame(written | {"price": price}).to_csv(index=False)
    inputs = list(written)
    X, y = split_target(read_table(io.BytesIO(text.encode())), "price", inputs)
    form = "3*`=area` + 0.1*rate + 40*(city == '=1+1') + 2*(sold_weekday == 'Monday')"
    result = described(X, y, form, "=price")
    assert len(result.formula.spread.scales) > 2 or result.formula.width

    book = load_workbook(io.BytesIO(to_workbook(result)))
    sheet, monday, sunday = book["Predict"], date(2021, 3, 1), date(2021, 3, 7)
    (rule,) = (r for r in sheet.data_validations.dataValidation if r.type == "list")
    listed = book["Inputs"][rule.formula1.removeprefix("Inputs!")]
    assert "C2" in rule and [cell.value for (cell,) in listed] == sorted(set(city))
    cases = {
        "": (25, 0.05, "=1+1", monday),
        "=area is outside the range seen.": (200, 0.05, 'B, "x"', monday),
        "city is not among the values seen.": (60, 0.02, "oslo", monday),
        "=area is blank. sold is in a weekday not seen.": (None, 0.08, "Oslo", sunday),
        "=area cannot be read. The formula has no value here.": ("big", 0.05, "Oslo", monday),
    }
    for row, case in enumerate(cases.values(), 2):
        for column, value in enumerate(case, 1):
            cell = sheet.cell(row, column, value)
            cell.data_type = "s" if isinstance(value, str) else cell.data_type
    book.save(tmp_path / "filled.xlsx")

    computed = load_workbook(calc(tmp_path / "filled.xlsx"), data_only=True)
    head, *rows = computed["Predict"].iter_rows(max_col=8, values_only=True)
    assert head[:5] == (*inputs, "Predicted =price")
    assert [row[7] or "" for row in rows[:5]] == list(cases)
    new = pd.DataFrame(list(cases.values())[:4], columns=inputs)
    new = new.assign(rate=100 * new["rate"], sold=pd.to_datetime(new["sold"]))
    wanted = np.column_stack([result.formula.predict(new), result.formula.predict_interval(new)])
    np.testing.assert_allclose([row[4:7] for row in rows[:4]], wanted, rtol=1e-9)
    assert not any(cell for row in rows[5:] for cell in row)
    assert computed["About"]["A1"].value == f"=price = {result.formula}"


def test_each_lookup_has_a_table_that_the_predictions_follow(described, calc, tmp_path):  # noqa: F811
    rng = np.random.default_rng(0)
    towns = [f"=the town that is number {n}" for n in range(400)]
    X = pd.DataFrame({"town": towns * 2, "zone": rng.choice(["6", "007", "9"], 800)})
    X["area"] = rng.uniform(20, 90, 800).round()
    table = {town: n + 1 for n, town in enumerate(towns)}
    form = f"clip(area, 30, 80)*lookup(town, {table}, 0.5)"
    form += " + (lookup(zone, {'007': 7}, 2) if clip(area, 30, 80) > 35 else 0)"
    result = described(X, X["area"] + rng.normal(size=800), form, "price")
    book = load_workbook(io.BytesIO(to_workbook(result)))
    assert [cell.value for cell in book["Tables"][2]] == [towns[0], 1, None, "007", 7]
    book["Tables"]["B2"] = 10
    for row, case in enumerate([(99, towns[399], 7), (20, towns[0], 6), (40, "new", "6")], 2):
        for column, value in enumerate(case, 1):
            cell = book["Predict"].cell(row, column, value)
            cell.data_type = "s" if isinstance(value, str) else cell.data_type
    book.save(tmp_path / "filled.xlsx")
    computed = load_workbook(calc(tmp_path / "filled.xlsx"), data_only=True)
    assert [computed["Predict"][f"D{row}"].value for row in (2, 3, 4)] == [32007, 300, 22]
    html = to_html(result)
    assert "<th>f(town)</th>" in html and "within limits: area 30 to 80." in html


def test_its_interval_follows_a_column_that_the_formula_lacks(described, calc, tmp_path):  # noqa: F811
    X, y, _ = gauges(np.random.default_rng(0), 300)
    result = described(X, y.round().clip(0).mask(X["x"] < 1.5, 0), "3*x")
    book = load_workbook(io.BytesIO(to_workbook(result)))
    new = pd.DataFrame({"x": [1.2, 9.1, 9.1], "gauge": ["field", "field", "lab"]})
    for row, case in enumerate(new.itertuples(index=False), 2):
        book["Predict"][f"A{row}"], book["Predict"][f"B{row}"] = case
    book.save(tmp_path / "filled.xlsx")
    sheet = load_workbook(calc(tmp_path / "filled.xlsx"), data_only=True)["Predict"]
    ends = result.formula.predict_interval(new)
    assert np.ptp(ends[1]) > 3 * np.ptp(ends[2])
    np.testing.assert_allclose([[cell.value for cell in row] for row in sheet["D2:E4"]], ends)
    csv = io.BytesIO(new.to_csv(index=False).encode())
    inputs = read_new_rows(
        csv, options_from_wire("new.csv", ReadOptions()), [result.formula]
    ).inputs
    np.testing.assert_array_equal(result.formula.predict_interval(inputs), ends)
