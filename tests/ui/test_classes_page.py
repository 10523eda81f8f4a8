"""A yes-or-no table, from the start page to a downloaded card."""

from playwright.sync_api import expect

from plainfit import Formula
from tests.ui.browsing import button, choose, download, faults, in_address, ready, settle, vote


def test_cards_are_compared_and_their_threshold_is_moved(page, stack):
    page.goto(f"{stack.link}&page=start")
    choose(page, "Or try an example", "Breast tumours, benign or malignant")
    expect(page.get_by_text("treated as classes: 'malignant' against the other")).to_be_visible()
    page.get_by_text("A card of points").click()
    settle(page)
    button(page, "Start").click()
    for number in (0, 1):
        ready(page, number)
        expect(page.locator(".st-key-card-first").get_by_text("Points", exact=True)).to_be_visible()
        vote(page, "first").click()
    ready(page, 2)
    button(page, "Result").click()
    expect(page.get_by_role("columnheader", name="Probability that diagnosis")).to_be_visible()
    expect(page.get_by_text("AUC on new rows").first).to_be_visible()
    expect(page.get_by_text("Called malignant").last).to_be_visible()
    assert "R²" not in page.locator("body").inner_text()
    page.get_by_role("slider").first.press("ArrowLeft")
    expect(page.get_by_text("49%", exact=True).first).to_be_visible()
    expect(page.get_by_text("if that is above 49%")).to_be_visible()
    settle(page)
    page.goto(f"{stack.link}&page=result&run={in_address(page, 'run')}")  # As in a new tab.
    expect(page.get_by_text("if that is above 49%")).to_be_visible()
    settle(page)
    card = Formula.from_json(download(page, "JSON").read_text())
    assert card.is_card and card.outcome.threshold == 0.49
    assert not faults(page)
