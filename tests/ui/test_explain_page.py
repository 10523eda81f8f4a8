from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from plainfit.explain import Explanation
from tests.support.simulated import plants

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
    page.locator("input[type=file]").set_input_files(tmp_path / "garden.csv")
    expect(page.get_by_text("Why the probability of class")).to_be_visible()
    return page


def test_a_classifier_is_explained_with_no_run(explained, tmp_path):
    page = explained
    card, what_if = page.locator(".st-key-card-explanation"), page.locator(".st-key-what-if")
    expect(card).to_contain_text("Near row 2")
    expect(page.get_by_text("it names the right class for")).to_be_visible()
    expect(page.locator(".pf-report")).to_contain_text(f"{NAME} is ")

    model = what_if.locator(".plain-figures dd").first
    expect(model).to_have_text(card.locator("dd").first.inner_text())
    before = model.inner_text()
    what_if.get_by_role("slider", name="water").press("Home")
    expect(model).not_to_have_text(before)
    assert page.get_by_test_id("stMain").evaluate("e => e.scrollWidth <= e.clientWidth")

    saved = {}
    for label in ("JSON", "a page"):
        with page.expect_download() as download:
            page.get_by_role("button", name=f"Explanation as {label}").click()
        saved[label] = Path(download.value.path()).read_text("utf-8")
    curve = Explanation.from_json(saved["JSON"]).curves[0]
    page.goto("about:blank")
    page.set_content(saved["a page"])
    page.get_by_role("slider").first.press("Home")
    reading = f"model {curve.black_box[0]:.4g}, formula {curve.formula[0]:z.4g}"
    expect(page.locator("output").first).to_contain_text(reading)
