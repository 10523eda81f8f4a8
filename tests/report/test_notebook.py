"""Displays, `use`, `plot` and labels."""

import io
import json
import pickle
import re
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from jupyter_client.manager import start_new_kernel

from plainfit import Formula, PlainfitError, SymbolicClassifier, SymbolicRegressor
from plainfit.cli.intake import read_labels
from plainfit.formula import Column
from plainfit.formula.conditionals import numbered
from plainfit.formula.labels import read_label
from plainfit.report.sections import sections
from tests.cli.conftest import plainfit  # noqa: F401
from tests.ui.conftest import browser  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore::plainfit.errors.PlainfitWarning")

LABELS = {
    "age": {"meaning": "Age <b>", "unit": "years"},
    "thal": {"meaning": "Scan", "codes": {3: "normal", 6: "fixed defect", 7: "reversible defect"}},
    "cost": "Cost ($ of $)",
    "ill": "Diagnosis; 0=well; 1=disease",
    "unused": "A secret",
}


def reloaded(model):
    return pickle.loads(pickle.dumps(model))  # noqa: S301


def patients():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.uniform(30, 80, 240), "thal": rng.choice([3, 6, 7], 240)})
    cost = 2 * X["age"] + 50 * (X["thal"] == 6) + rng.normal(0, 4, 240)
    ill = (X["age"] - 60) / 6 + 3 * (X["thal"] == 7) + rng.logistic(size=240) > 0
    return X, cost.rename("cost"), ill.astype(int).rename("ill")


X, COST, ILL = patients()


@pytest.fixture(scope="module")
def fitted():
    return SymbolicRegressor(max_candidates=500, labels=LABELS, title="Costs").fit(X, COST)


@pytest.fixture
def model(fitted):
    yield fitted
    fitted.use(fitted.entries[fitted.choices_["Recommended"]])


@pytest.fixture(scope="module")
def card():
    return SymbolicClassifier(points=True, labels=LABELS, title="Triage", action="refer").fit(
        X, ILL
    )


@pytest.mark.parametrize(
    ("text", "meaning", "codes"),
    [
        ("Sex; 1=male; 2.0 = female", "Sex", {"1": "male", "2": "female"}),
        ("Sex (1 = male, 0 = female)", "Sex", {"1": "male", "0": "female"}),
        ("1=low, or none; 12=high", "", {"1": "low, or none", "12": "high"}),
        ("Port; S=Southampton", "Port", {"S": "Southampton"}),
        ("BMI = weight/height²; adults", "BMI = weight/height²; adults", {}),
    ],
)
def test_a_label_is_read_as_people_write_it(text, meaning, codes):
    assert read_label(text) == (meaning, codes)


def test_named_codes_make_a_category_and_reach_the_sentences(model):
    assert model.formula_.columns["thal"].levels == ("3", "6", "7") and model.score(X, COST) > 0.97
    said = " ".join(model.describe().sentences)
    assert "Age <b> (years) grows" in said and "when Scan is 'fixed defect'" in said


def test_a_name_for_one_value_does_not_make_a_measure_a_category():
    labels = {"age": "Age; 99=unknown", "Thal": "Scan"}
    model = SymbolicRegressor(max_candidates=100, labels=labels).fit(X, COST)
    assert model.formula_.columns["age"].low == X["age"].min()
    assert "stays a number" in str(model) and "is it for 'thal'?" in str(model)


@pytest.mark.parametrize("labels", [["age"], {"age": 3}, {"age": {"meaning": "a", "units": "m"}}])
def test_bad_labels_are_refused(labels):
    with pytest.raises(PlainfitError, match="labels"):
        SymbolicRegressor(labels=labels).fit(X, COST)


def test_labels_travel_with_the_saved_model(model, card, tmp_path):
    saved = Formula.from_json(card.formula_.with_threshold(0.4).to_json())
    assert saved.to_text().startswith("Triage") and "Scan is 'reversible defect'" in saved.to_text()
    assert "secret" not in saved.to_json() and str(reloaded(card)) == str(card)
    model.report(tmp_path / "r.html")
    html = (tmp_path / "r.html").read_text("utf-8")
    assert "<h2>Costs</h2>" in html and "Age &lt;b&gt; (years)" in html and "Age <b>" not in html
    model.report(tmp_path / "r.xlsx")
    book = openpyxl.load_workbook(tmp_path / "r.xlsx")
    assert book["About"]["A1"].value == "Costs"
    assert any("7=reversible defect" in cell.value for cell in book["Inputs"][2])


def test_a_card_says_what_it_decides_and_prints_on_one_sheet(card, browser, tmp_path):  # noqa: F811
    least = int(re.search(r"(-?\d+) points? or more: refer\.", str(card))[1])
    assert ((card.formula_.predict(X) >= least) == card.predict(X)).all()
    card.report(tmp_path / "r.html")
    page = browser.new_page()
    page.set_content((tmp_path / "r.html").read_text("utf-8"))
    assert "or more: refer" in page.inner_text(".pf-card")
    page.eval_on_selector_all(".pf-card ~ *", "all => all.forEach(each => each.remove())")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 1
    page.close()


def test_the_text_the_report_and_the_notebook_have_the_same_sections(card, tmp_path):
    result = card.describe()
    card.report(tmp_path / "r.html")
    titles = [each.title for each in sections(result) if each.role != "detail"]
    assert re.findall(r"^(\w.*):$", str(result), re.M) == titles
    assert re.findall("<h3>(.*?)</h3>", result._repr_html_()) == titles
    report = re.findall("<h3>(.*?)</h3>", (tmp_path / "r.html").read_text("utf-8"))
    assert report == [*(each.title for each in sections(result)), "As text"]


def test_use_replaces_what_predicts_and_is_reported(model):
    assert model.use("2*age + 17") is model
    np.testing.assert_allclose(model.predict(X), 2 * X["age"] + 17)
    assert model.describe().formula == model.formula_ and not model.describe().frequency
    assert "cost = 2*age + 17" in str(reloaded(model))
    assert model.predict_interval(X).shape == (240, 2)
    assert model.use(model.entries[0]).formula_ == model.entries[0].formula


def test_use_keeps_a_threshold_and_refuses_another_target(model, card):
    saved = reloaded(card)
    saved.use(saved.formula_.with_threshold(0.1))
    assert (saved.predict(X) == (saved.predict_proba(X)[:, 1] > 0.1)).all()
    with pytest.raises(PlainfitError, match="another target"):
        model.use(card.entries[0])


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("2*a - 3*b + b**2 + 1", "2*a + 1"),
        ("max(2*b - 3*a, 0)", "max(0.5 - 3*a, 0)"),
        ("4*b**2/a", "4/a"),
        ("2*a*b + b + 1", "2*a*b + 1"),
    ],
)
def test_an_effect_is_dropped_whole(text, left):
    assert str(Formula.parse(text).without(["b"])) == left


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("1 if a > 0 else 2", {}),
        (
            "1 if a > 0 and b > 0 else 2 if b > 5 else 3",
            {"rule 1": "2 if b > 5 else 3", "rule 2": "1 if a > 0 and b > 0 else 3"},
        ),
        (
            "(1 if b > 0 else 2) if a > 0 else (3 if b > 0 else 5)",
            {
                "the split on b > 0 (1 of 2)": "1.5 if a > 0 else (3 if b > 0 else 5)",
                "the split on b > 0 (2 of 2)": "(1 if b > 0 else 2) if a > 0 else 4",
            },
        ),
    ],
)
def test_a_rule_or_a_last_split_can_be_dropped(text, left):
    whole = Formula.parse(text)
    assert dict(whole.kind.shorter(whole)) == {k: Formula.parse(v).tree for k, v in left.items()}


def test_a_refit_changes_the_leaves_of_a_tree_and_never_its_splits(model):
    text = "(1 if age > 61 else 2) if age > 43 else (3 if age > 33 else 4)"
    tree = model.assess(text, refit=True).formula
    assert numbered(tree.tree) == numbered(Formula.parse(text).tree)
    assert tree.predict({"age": [70]})[0] == pytest.approx(COST[X["age"] > 61].mean(), rel=0.02)


def test_a_formula_is_not_made_from_its_text():
    with pytest.raises(PlainfitError, match=r"call Formula\.parse"):
        Formula("2*age")


def test_use_replaces_the_models_of_some_classes():
    kinds = pd.qcut(COST, 3, ["low", "mid", "top"]).astype(str)
    model = SymbolicClassifier(max_candidates=1).fit(X[["age"]], kinds)
    before, confusion = dict(model.formula_), model.confusion_
    with pytest.raises(PlainfitError):
        model.use({"low": "2*age", "mid": "age +"})
    with pytest.raises(PlainfitError, match="dict from class to text"):
        model.use("2*age")
    assert model.formula_ == before and model.estimators_["low"].formula_ == before["low"]

    model.use({"top": "age - 30"})
    assert [str(each) for each in model.formula_.values()][1:] == [str(before["mid"]), "age - 30"]
    counts = pd.crosstab(kinds, model.predict(X)).reindex(columns=model.classes_, fill_value=0)
    assert np.array_equal(model.confusion_.counts, counts) and model.confusion_ != confusion
    assert "accuracy to expect" not in str(model) and "age - 30" in str(reloaded(model))
    assert model._reported(None)[0][2].formula == model.formula_["top"]
    assert model.use(before["top"]).confusion_ == confusion
    entry = model.estimators_["mid"].entries[0]
    assert model.use(entry).formula_["mid"] == entry.formula


def test_dropping_a_real_effect_costs_accuracy(model):
    assert model.compare(model.formula_.without(["thal"]), model.formula_).high < -0.2


def test_a_card_without_a_column_is_still_a_card(card):
    shorter = card.assess(str(card.formula_.without(["age"])), refit=True).formula
    assert shorter.is_card and shorter.variables == ("thal",)


def test_plot_draws_the_effects_and_the_fit(model, card):
    *effects, residuals = model.plot().axes
    assert {axes.get_xlabel() for axes in effects} == {"Age <b> (years)", "Scan"}
    misses = np.sort(residuals.lines[1].get_ydata())
    np.testing.assert_allclose(misses, np.sort(COST - model.predict(X)), atol=1e-9)
    assert card.plot().axes[-1].get_title() == "Calibration"


def test_medians_and_years_are_written_for_reading(described):
    fitted = Formula(Formula.parse("x").tree, {"x": Column(828.7398250307367, 3.0, 2000.0)})
    assert fitted.fill_note().endswith("x = 828.7.")
    years = pd.DataFrame({"t": np.linspace(2001, 2021, 60)})
    (said,) = described(years, (years["t"] - 2000) ** 2, "(t - 2000)**2").sentences
    assert "from 2001 to 2021" in said


def test_questions_are_asked_in_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("1\nwhat\n2\n"))
    SymbolicRegressor(max_candidates=500, n_questions=2, labels=LABELS).fit(X, COST, chooser="ask")
    asked = capsys.readouterr().err
    assert re.findall(r"Question (\d) of 2", asked) == ["1", "2"] and "Cost ($ of $)" in asked


def test_the_command_reads_labels(plainfit):  # noqa: F811
    X.assign(cost=COST).to_csv("p.csv", index=False)
    rows = "Column,Meaning,Unit,Codes\nage,Age,years,\nthal,Scan,,3=normal; 6=fixed; 7=other\n"
    Path("l.csv").write_text(rows)
    Path("l.json").write_text(json.dumps({"age": "Age (years)", "thal": "Scan; 3=normal; 6=fixed"}))
    fit = ("fit", "p.csv", "-t", "cost", "--max-candidates", "300", "--title", "Costs", "--labels")
    for file in "l.csv", "l.json":
        out = plainfit(*fit, file).out
        assert out.startswith("Costs\n") and "Age (years) grows" in out and "Scan is fixed" in out
    assert "needs the heading 'column'" in plainfit(*fit, "p.csv").err


def test_a_file_of_labels_may_have_blank_rows_and_names_like_numbers(tmp_path):
    rows = "column,meaning,unit\nage,Age,years\n\nchol,Cholesterol,mg\n,,\nsex,Sex,\nbp,Pulse,bpm\n"
    (file := tmp_path / "l.csv").write_text(rows)
    assert list(read_labels(file)) == ["age", "bp", "chol", "sex"]
    file.write_text("column,meaning\n01,First\n2.50,Second\n")
    assert read_labels(file) == {"01": "First", "2.50": "Second"}


def test_a_jupyter_kernel_asks_and_displays(tmp_path):
    X.assign(cost=COST).to_csv(tmp_path / "p.csv", index=False)
    manager, client = start_new_kernel()

    def run(code):
        seen = []
        reply = client.execute_interactive(
            code, output_hook=seen.append, stdin_hook=lambda _: client.input("1"), allow_stdin=True
        )
        assert reply["content"]["status"] == "ok", reply["content"]
        return [each["content"]["data"] for each in seen if "data" in each["content"]]

    try:
        asked = run(
            "import pandas as pd, plainfit\n"
            f"X = pd.read_csv({str(tmp_path / 'p.csv')!r}); y = X.pop('cost')\n"
            "model = plainfit.SymbolicRegressor(max_candidates=300, n_questions=2)\n"
            "model.fit(X, y, chooser='ask');"
        )
        assert [each["text/plain"][:15] for each in asked] == ["Question 1 of 2", "Question 2 of 2"]
        for code in "model", "model.describe()", "model.assess('a*age + b')":
            (shown,) = run(code)
            assert re.search("On new rows(, expect |</th><th>)R²", shown["text/html"])
            assert "expect R²" in shown["text/plain"]
        (tree,) = run("plainfit.Formula.parse('1 if age > 50 else 2 if age > 40 else 3')")
        assert "age &gt; 50" in tree["text/html"] and "Formula(" not in tree["text/plain"]
        assert "image/png" in run("model.plot()")[0]
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
