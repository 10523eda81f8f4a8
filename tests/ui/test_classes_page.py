"""Tables of classes, from the start page to a download."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from plainfit import Formula
from plainfit.formula.conditionals import numbered
from plainfit.formula.multiclass import read_multiclass
from plainfit.report.predictions import class_columns
from tests.ui.browsing import (
    button,
    choose,
    click,
    download,
    faults,
    in_address,
    ready,
    settle,
    upload,
    vote,
)


def test_cards_are_compared_and_their_threshold_is_moved(page, stack):
    page.goto(f"{stack.link}&page=start")
    choose(page, "Or try an example", "Breast tumours, benign or malignant")
    expect(page.get_by_text("treated as classes: 'malignant' against the other")).to_be_visible()
    click(page.get_by_text("A card of points"))
    click(button(page, "Start"))
    for number in (0, 1):
        ready(page, number)
        expect(page.locator(".st-key-card-first").get_by_text("Points", exact=True)).to_be_visible()
        vote(page, "first").click()
    ready(page, 2)
    click(button(page, "Result"))
    expect(page.get_by_role("columnheader", name="Probability that diagnosis")).to_be_visible()
    expect(page.get_by_role("columnheader", name="AUC", exact=True)).to_be_visible()
    expect(page.get_by_text("Called malignant").last).to_be_visible()
    settle(page)
    assert "R²" not in page.locator("body").inner_text()
    page.get_by_role("slider").first.press("ArrowLeft")
    expect(page.get_by_text("49%", exact=True).first).to_be_visible()
    expect(page.get_by_text("The probability is then above 49%")).to_be_visible()
    settle(page)
    page.goto(f"{stack.link}&page=result&run={in_address(page, 'run')}")  # As in a new tab.
    expect(page.get_by_text("The probability is then above 49%")).to_be_visible()
    card = Formula.from_json(download(page, "JSON").read_text())
    assert card.is_card and card.outcome.threshold == 0.49
    assert not faults(page)


def test_three_classes_are_predicted_together(page, stack):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(240, 2)).round(2), columns=["width", "height"])
    scores = 2 * np.array([table.height, -table.width, table.width]) + rng.gumbel(size=(3, 240))
    table["way"] = np.array(["<b>up</b>", "left", "right"])[scores.argmax(axis=0)]
    page.goto(f"{stack.link}&page=start")
    upload(page, "ways.csv", table.to_csv(index=False))
    expect(page.get_by_text("ways.csv: 240 rows")).to_be_visible()
    choose(page, "Target: the column to predict", "way")
    expect(page.get_by_role("checkbox", name="which of the 3 classes")).to_be_checked()
    click(button(page, "Start"))
    ready(page, 0)
    vote(page, "first").click()
    ready(page, 1)
    click(button(page, "Result"))
    expect(page.get_by_text("The accuracy to expect on new rows is")).to_be_visible()
    expect(page.get_by_role("columnheader", name="AUC", exact=True)).to_be_visible()
    called = class_columns(read_multiclass(download(page, "JSON").read_bytes()), table)
    counts = pd.crosstab(table["way"], called["prediction"]).to_numpy()
    cells = page.get_by_role("row", name="Actually").get_by_role("cell").all_inner_texts()
    assert np.array_equal(np.reshape(cells, (3, 4))[:, 1:].astype(int), counts)
    assert "On these 240 fitted rows" in download(page, "Report").read_text("utf-8")
    click(page.get_by_text("Predict for new rows"))
    upload(page, "new.csv", "width,height\n3,0\n", "A file of new rows")
    expect(page.get_by_role("columnheader", name="Probability of <b>up</b>")).to_be_visible()
    assert not faults(page)


def test_a_tree_is_drawn_and_reaches_a_sensitivity(page, stack):
    page.goto(f"{stack.link}&page=start")
    choose(page, "Or try an example", "Breast tumours, benign or malignant")
    click(page.get_by_text("A decision tree"))
    settle(page)
    settle(page)
    page.get_by_role("spinbutton", name="Sensitivity to reach").fill("98")
    page.keyboard.press("Enter")
    click(button(page, "Start"))
    ready(page, 0)
    expect(page.locator(".st-key-card-first .pf-leaf").first).to_be_visible()
    click(button(page, "Result"))
    expect(page.get_by_text("held-out rows got a sensitivity").first).to_be_visible()
    tree = Formula.from_json(download(page, "JSON").read_text())
    assert tree.form == "tree" and tree.outcome.threshold != 0.5
    expect(page.get_by_text("Best formula")).to_have_count(0)  # Here only a constant is one.
    leaves = page.locator(".st-key-card-picked .pf-leaf")
    expect(leaves).to_have_count(tree.terms)
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 1900})
        settle(page)
        boxes = [leaf.bounding_box() for leaf in leaves.all()]
        assert all(0 <= box["x"] <= width - box["width"] for box in boxes)
    assert not faults(page)
    click(page.get_by_role("button", name="Drop the split on").first)
    expect(page.locator(".st-key-card-picked")).to_contain_text("Your own")
    settle(page)
    _, rest = tree.kind.shorter(tree)[0]
    assert numbered(Formula.from_json(download(page, "JSON").read_text()).tree) == numbered(rest)
