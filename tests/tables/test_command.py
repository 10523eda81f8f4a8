"""`plainfit fit` and `plainfit predict` on one table of sales, saved in many ways."""

import gzip
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from plainfit import Formula
from tests.cli.conftest import plainfit  # noqa: F401

rng = np.random.default_rng(0)
SALES = pd.DataFrame(
    {
        "id": np.arange(1, 41),
        "sold": pd.date_range("2021-01-13", periods=40, freq="17D").strftime("%Y-%m-%d"),
        "town": rng.choice(["Malmö", "None"], 40),
        "area": rng.uniform(20, 90, 40).round(1),
        "vat": 25,
        "remark": [f"seen by the buyer on visit {n}" for n in range(40)],
    }
)
SALES["price"] = (30 * SALES["area"] + 400 * (SALES["town"] == "None")).round(2) + 0.25
SALES.loc[3, "area"] = np.nan
CSV = SALES.to_csv(index=False)
HEADER, BODY = CSV.split("\n", 1)
EUROPEAN = SALES.assign(
    price=[f"{p:_.2f} €".replace(".", ",").replace("_", ".") for p in SALES["price"]]
).to_csv(index=False, sep=";", decimal=",", na_rep="-")
SALES.to_excel(WORKBOOK := io.BytesIO(), sheet_name="Sales", index=False, startrow=2, startcol=1)
FORMS = {
    "a European export": (f"Försäljning 2021\n\n{EUROPEAN}".encode("cp1252"),),
    "unicode text": (SALES.to_csv(index=False, sep="\t", na_rep="NA").encode("utf-16"),),
    "dollars": (SALES.assign(price=SALES["price"].map("${:,.2f}".format)).to_csv().encode(),),
    "units and two pages": (
        f"{HEADER}\n,,,m²,%,,kr\n{BODY}".replace("\n21,", f"\n\n{HEADER}\n21,").encode("utf-8-sig"),
    ),
    "spaces": (SALES.drop(columns="remark").to_string(index=False, na_rep="?").encode(),),
    "no header": (BODY.encode(), "--names", HEADER),
    "gzip": (gzip.compress(CSV.encode()),),
    "workbook": (WORKBOOK.getvalue(), "--sheet", "sales"),
    "parquet": (SALES.astype({"sold": "datetime64[s]"}).to_parquet(),),
}


@pytest.fixture
def fit(plainfit):  # noqa: F811
    def run(*flags, content=None):
        Path("sales").write_bytes(content or CSV.encode())
        return plainfit("fit", "sales", "-t", "PRICE", "--max-candidates", "300", "--json", *flags)

    return run


def lines(done):
    return [" ".join(line.split()) for line in done.err.splitlines()]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_result_of_the_clean_file(fit, form):
    content, *flags = FORMS[form]
    done = fit(*flags, content=content)
    assert done.code == 0, done.err
    results = json.loads(done.out), json.loads(fit().out)
    for row in (row for result in results for row in result["doubtful_rows"]):
        del row["name"]  # its place in the file, which the forms do not share
    assert results[0] == results[1]


def test_what_was_read_is_shown(fit):
    done = fit()
    assert json.loads(done.out)["target"] == "price"
    assert lines(done)[:10] == [
        "Read 40 rows and 7 columns from sales.",
        "column kind missing use",
        "id number 0 left out: identifier",
        "sold date 0 left out: date",
        "town category 0 input",
        "area number 1 input",
        "vat number 0 left out: constant",
        "remark category 0 left out: free text",
        "price number 0 target",
        "To use a column that is left out, name it in --keep.",
    ]


def test_each_choice_can_be_overruled(fit):
    shown = lines(fit("--keep", "ID", "--keep", "sold", "--exclude", "town", "--text", "vat"))
    assert "id number 0 input" in shown
    assert any(line.startswith("sold date 0 input, as sold_") for line in shown)
    assert "town left out: as you asked" in shown
    assert "vat category 0 left out: constant" in shown


def test_a_copy_of_the_target_is_warned_of_until_it_is_kept_or_excluded(fit):
    content = SALES.assign(gross=1.25 * SALES["price"]).to_csv(index=False).encode()
    assert "Warning: Column 'gross' all but equals the target" in fit(content=content).err
    for flag in ("--keep", "--exclude"):
        assert "Warning" not in fit(flag, "gross", content=content).err


def test_a_name_leaves_its_twin_in_another_case_alone(fit):
    content = SALES.assign(AREA=SALES["area"] % 7).to_csv(index=False).encode()
    assert "area number 1 input" in lines(fit("--exclude", "AREA", content=content))


def test_a_formula_cannot_read_an_excluded_column(fit):
    done = fit("--exclude", "id", "--formula", "id*area")
    assert (done.code, done.out) == (1, "")
    assert "'id' is both used and left out" in done.err


def test_a_spoilt_cell_names_its_place_and_the_flag_that_settles_it(fit):
    content = SALES.assign(area=SALES["area"].fillna(-1)).to_csv(index=False).encode()
    content = content.replace(b",-1.0,", b",ask,")
    done = fit(content=content)
    assert done.code == 0 and "area number 0 left out: stray cell" in lines(done)
    assert "Line 5 of sales has 'ask'" in done.err
    done = fit("--keep", "area", content=content)
    assert done.code == 1
    assert "Line 5 of sales has 'ask' in column 'area'" in done.err and "--missing" in done.err
    assert fit("--missing", "ask", content=content).out == fit().out


def test_predict_turns_dates_into_the_years_that_a_formula_reads(fit, plainfit):  # noqa: F811
    Formula.parse("sold_year + area").save("f.json")
    Path("new.csv").write_text("Sold,AREA\n2024-07-02,1\n")
    assert plainfit("predict", "f.json", "new.csv").out.endswith("2024-07-02,1,2025.5\n")
