import re
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from plainfit.explain import Explanation
from plainfit.report.sentences import figure
from tests.support.simulated import plants
from tests.ui.browsing import button, choose, click, settle

NAME = "<b>soil</b> :red[x]"


@pytest.fixture
def explained(device, stack, tmp_path):
    """On a phone, from an uploaded table with a text target and no run."""
    table = plants().drop(columns="height")
    table[NAME] = np.where(table.pop("shelf") > 5, "clay", "sand")
    table["growth"] = np.where(
        table.dose + table.water + 3 * (table[NAME] == "clay") > 12, "good", "poor"
    )
    table.to_csv(tmp_path / "garden.csv", index=False)
    page = device(viewport={"width": 390, "height": 800}, color_scheme="dark")
    page.goto(f"{stack.link}&page=explain&row=2")
    click(page.get_by_text("Choose the table and the model"))
    page.locator("input[type=file]").set_input_files(tmp_path / "garden.csv")
    expect(page.get_by_text("Why the probability of class")).to_be_visible()
    settle(page)
    return page


def test_a_classifier_is_explained_with_no_run(explained, tmp_path):
    page = explained
    card, what_if = page.locator(".st-key-card-explanation"), page.locator(".st-key-what-if")
    expect(card).to_contain_text("Near row 2")
    expect(page.get_by_text("it names the right class for")).to_be_visible()
    expect(page.locator(".pf-bar").filter(has_text=NAME)).to_contain_text(f"{NAME} is ")

    model = what_if.locator(".plain-figures dd").first
    expect(model).to_have_text(card.locator("dd").first.inner_text())
    before = model.inner_text()
    click(button(page, "Try it").first)
    expect(what_if).to_contain_text(re.compile(r"Its decision\s*\w+ \(was \w+\)"))
    expect(page.get_by_text(f"would be {model.inner_text()}, and").first).to_be_visible()
    click(button(page, "Back to the row's own values"))
    expect(model).to_have_text(before)
    settle(page)
    assert page.get_by_test_id("stMain").evaluate("e => e.scrollWidth <= e.clientWidth")

    choose(page, "Formula", re.compile(r"^Simpler.*size \d+, water$"))
    expect(page.get_by_role("combobox", name="Formula")).to_have_value(re.compile("^Simpler"))
    saved = {}
    for label in ("JSON", "a page"):
        with page.expect_download() as download:
            click(page.get_by_role("button", name=f"Explanation as {label}"))
        assert "garden-csv-row-2-random-forest" in download.value.suggested_filename
        saved[label] = Path(download.value.path()).read_text("utf-8")
    simpler = Explanation.from_json(saved["JSON"])
    assert simpler.formula.variables == ("water",)
    assert saved["a page"] == simpler.to_html()
    expect(page.locator(".plain-trouble")).to_have_count(0)
    expect(page.get_by_text(simpler.changes[0].sentence)).to_be_visible()

    water = what_if.get_by_role("textbox", name="water")
    water.fill("lots")
    water.press("Enter")
    expect(page.get_by_text("Give 'water' a number, not 'lots'.")).to_be_visible()
    settle(page)
    water.fill("0.125")
    water.press("Enter")
    expect(model).not_to_have_text(before)
    settle(page)
    moved = model.inner_text()
    page.reload()
    expect(page.get_by_role("combobox", name="Formula")).to_have_value(re.compile("^Simpler"))
    expect(model).to_have_text(moved)

    click(page.get_by_text("Choose the table and the model"))
    click(page.get_by_text("Gradient boosting"))
    expect(page.get_by_text("garden.csv, row 2, gradient boosting")).to_be_visible()
    page.reload()
    expect(page.get_by_text("garden.csv, row 2, gradient boosting")).to_be_visible()
    click(page.get_by_text("Many rows"))
    button(page, "Cancel").click()
    expect(page.get_by_text("You cancelled")).to_be_visible()
    settle(page)
    page.reload()
    expect(page.get_by_text("You cancelled")).to_be_visible()
    click(page.get_by_text("The whole model"))
    expect(page.get_by_text("makes its decision on")).to_be_visible()

    curve = simpler.curves[0]
    page.goto("about:blank")
    page.set_content(saved["a page"])
    assert simpler.fidelity < 0.5
    expect(page.locator(".pf-formula")).to_be_hidden()
    page.get_by_text("(a poor fit)").click()
    page.get_by_role("slider").first.press("Home")
    reading = f"model {figure(curve.black_box[0])}, formula {figure(curve.formula[0])}"
    expect(page.locator("output").first).to_contain_text(reading)
