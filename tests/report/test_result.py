import io
import json
import re
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from plainfit import Formula, SymbolicRegressor
from plainfit.report.document import to_html
from tests.cli.conftest import plainfit  # noqa: F401
from tests.ui.conftest import browser  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore::plainfit.errors.PlainfitWarning")

FIT = ("fit", "flats.csv", "-t", "price", "--max-candidates", "3000")


@pytest.fixture(scope="module")
def table():
    rng, x = np.random.default_rng(0), np.linspace(1, 9, 81)
    columns = {"x": x, "kg": 500 * x + rng.uniform(0, 90, 81), "smokes": np.arange(81) % 2}
    return pd.DataFrame(columns).assign(sex=1 + np.arange(81) % 3 // 2), rng.normal(0, 1, 81)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("1 - 2.5*x", "falls by 2.5 for each unit that x grows"),
        ("0.007*kg", "rises by 7 for each 1,000 that kg grows"),
        ("2*min(kg, 600)", "rises by 2 for each unit that kg grows up to 600"),
        ("1 - 3*smokes", "falls by 3 when smokes is 1 rather than 0"),
        ("9 - 20*sex", "falls by 20 when sex is 2 rather than 1"),
        (
            "1 + 2*x*smokes",
            "rises by 2 for each unit that x grows, if smokes is 1; and does not change with x, "
            "if smokes is 0",
        ),
        ("10*log(x)", "rises by 6.93 each time that x doubles"),
        ("1 - 9/x", "rises by 8 as x goes from 1 to 9, ever more slowly"),
        ("x**2 - 8*x", "falls by 9 as x goes from 1 to 4, and rises by 25 as x goes from 4 to 9"),
        ("x + 2*(x > 5)", "rises by 1 for each unit that x grows, and rises by 2 as x passes 5"),
        ("3*x**0.75", "rises by 68.2% each time that x doubles"),
        ("exp(0.002*x)", "rises by 0.2% for each unit that x grows"),
        (
            "2*clip(x, 2, 8)**2*1.5**smokes",
            "rises by 300% each time that x doubles between 2 and 8",
        ),
        ("(1 - 0.4*smokes)/kg", "falls by 40% when smokes is 1 rather than 0"),
        (
            "max(x - 3*smokes, 0)",
            "rises by 1 for each unit that x grows, until the prediction reaches 0",
        ),
    ],
)
def test_sentences(described, table, text, said):
    assert f"Predicted y {said}." in described(*table, text).sentences


def test_a_term_that_another_outweighs_does_not_have_the_last_word(described, table):
    first, _ = described(*table, "0.1*x - x*kg").sentences
    assert first.startswith("On average, predicted y falls by 2,5")
    assert first.endswith("for each unit that x grows; the size depends on kg.")


def test_doubtful_rows_are_named_as_their_owner_knows_them(described):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(1, 9, 60)}, pd.Index(np.arange(100, 160), name="patient"))
    y = 2 * X["x"].to_numpy() + rng.normal(0, 0.3, 60)
    assert not described(X, y, "a*x + b").doubtful
    X.iloc[7, 0], y[7] = 9.5, 20.6
    (row,) = described(X, y, "a*x + b + c*(x > 9.2)").doubtful
    assert (row.number, row.name) == (8, "patient 107") and "without it" in row.reason


@pytest.mark.parametrize("y", [[5.0], [1.0, 2.0, 3.0], [4.0] * 9, list(range(30))])
def test_tiny_constant_and_exact_tables_get_a_report(y, tmp_path):
    X = pd.DataFrame({"x": np.arange(len(y)) + 0.0})
    model = SymbolicRegressor(max_candidates=300).fit(X, y)
    model.report(tmp_path / "r.html")
    text = (tmp_path / "r.html").read_text("utf-8")
    assert str(model.formula_) in text and not re.search(r"\bnan\b|undefined|Rows to check", text)


def test_the_report_fits_a_phone_and_keeps_text_as_text(described, table, browser):  # noqa: F811
    name = "<img src=x> a*b " + "long_" * 12
    X = table[0].rename(columns={"x": name}).assign(city=["<b>Oslo", "Bern", "Rome"] * 27)
    text = f"a*`{name}`/sqrt(kg + 3*smokes) + b*(city == '<b>Oslo') + c"
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.set_content(to_html(described(X, table[1], text, "<script>y")))
    assert name in page.inner_text(".pf-formula") and "<script>y" in page.inner_text("h2")
    assert not page.locator("img, script, link, [src], [href]").count()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    sizes = "all => all.map(each => parseFloat(getComputedStyle(each).fontSize))"
    assert min(page.eval_on_selector_all(".pf-lines *, code", sizes)) >= 14
    page.close()


def test_the_command_names_a_mistyped_row_by_its_line(plainfit):  # noqa: F811
    lines = Path("flats.csv").read_text().splitlines()
    lines[20] = lines[20].rpartition(",")[0] + ",99999"
    Path("flats.csv").write_text("\n".join(["Flats sold", "", *lines]))
    done = plainfit(*FIT, "--report", "r.html", "--save", "f.xlsx")
    assert done.out.startswith("Recommended: price = ") and Path("f.xlsx").read_bytes()[:2] == b"PK"
    assert "Line 23 has 99" in done.out and "Line 23 (target" in done.out
    report = Path("r.html").read_text("utf-8")
    assert "One row lies so far" in report and not re.search("Line 23|99,?999", report)


def test_the_command_reports_a_pick_and_predicts_its_interval(plainfit):  # noqa: F811
    files = ("--save", "f.json", "--report", "r.html", "--pick", "2", "--test", "flats.csv")
    found = json.loads(plainfit(*FIT, "--json", *files).out, parse_constant=pytest.fail)
    assert found["choices"]["Recommended"] == found["recommended"]["number"]
    assert found["recommended"]["typical_error"] < found["boosting"]["typical_error"]
    formula, html = Formula.load("f.json"), Path("r.html").read_text("utf-8")
    assert f"<code>{escape(str(formula))}</code>" in html and "100 test rows" in html
    out = plainfit("predict", "f.json", "flats.csv", "--interval", "--level", "0.8").out
    table = pd.read_csv(io.StringIO(out))
    ends = table[["prediction_low", "prediction_high"]]
    np.testing.assert_allclose(ends, formula.predict_interval(table, 0.8))
    assert "name it r.html" in plainfit(*FIT, "--report", "r.pdf").err
