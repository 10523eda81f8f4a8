"""The page in real Chromium, on the real system."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from plainfit import Formula
from plainfit.formula.exports import FORMATS
from plainfit.formula.sums import effects
from plainfit.runtime.rpc.formulas import from_wire
from tests.report.test_roles import claims
from tests.support.simulated import plants, recommended
from tests.ui.browsing import (
    AWKWARD,
    PHONE,
    button,
    charts,
    choose,
    click,
    download,
    faults,
    fill,
    in_address,
    ready,
    settle,
    shown,
    typeset,
    upload,
    vote,
)

# The second half of a double press may come before the next pair, or just after it.
DOUBLE_PRESS = """() => new Promise((resolve) => {
    const press = () => document.querySelector('[data-choice="second"]').click();
    new MutationObserver((_, watch) => {
        watch.disconnect();
        press();
        resolve();
    }).observe(document.body, {attributeFilter: ["data-number"], subtree: true});
    press();
    press();
})"""
# As a chart does that loads late. The browser scrolls to keep what is in view in its place.
GROW_ABOVE = """() => new Promise((resolve) => {
    document.querySelector(".st-key-bar").style.paddingTop = "80px";
    requestAnimationFrame(() => requestAnimationFrame(resolve));
})"""


def test_a_visitor_without_the_token_sees_nothing(page, stack):
    for query in ("", "?token=wrong"):
        page.goto(f"http://{stack.addresses['ui']}/{query}")
        expect(page.get_by_role("alert")).to_contain_text("open the whole link")
        expect(page.get_by_role("button")).to_have_count(0)


def test_from_an_uploaded_file_to_a_downloaded_formula(page, stack, person):
    table = plants().assign(kind="fern").rename(columns={"height": AWKWARD, "dose": "dose_%"})
    table.loc[:1, AWKWARD] = None
    table.loc[5:9, "water"] = None
    page.goto(f"{stack.link}&page=start")
    expect(page.get_by_text("Diabetes progression: 442 rows")).to_be_visible()
    upload(page, "nothing.csv", "")
    expect(page.get_by_role("alert")).to_contain_text("nothing.csv is empty")
    upload(page, "plants.csv", table.to_csv(index=False))
    expect(page.get_by_text("plants.csv: 400 rows")).to_be_visible()

    choose(page, "Target", "kind")
    click(button(page, "Start"))
    expect(page.get_by_role("alert")).to_contain_text("only one class")
    choose(page, "Target", AWKWARD)
    expect(page.get_by_role("alert")).to_have_count(0)
    click(page.get_by_text("A formula", exact=True))
    click(page.get_by_text("Limits on the formulas"))
    fill(page, "Largest size", "17")
    choose(page, "Required variables", "water")
    click(page.get_by_text("A formula of my own"))
    fill(page, "My formula", "a*log(`dose_%`) + b*water")
    button(page, "Start").dblclick()

    ready(page, 0)
    expect(page.get_by_role("heading")).to_have_text(
        f"Which formula for {AWKWARD} is easier to read?"
    )
    assert "R²" not in page.inner_text("body")
    question = person.question(in_address(page, "run"))
    assert shown(page, "first") == typeset(from_wire(question.pair.first))
    assert question.run.plan.settings.max_size == 17
    assert question.run.plan.settings.required_variables == ["water"]
    expect(page.locator(".st-key-card-first")).to_contain_text("Gaps are filled")

    vote(page, "second").click()
    ready(page, 1)
    page.keyboard.press("ArrowLeft")
    ready(page, 2)
    vote(page, "skip").click()
    ready(page, 3)
    before = shown(page, "first")
    vote(page, "tie").click()
    ready(page, 4)
    expect(page.get_by_text("3 of 20 answers")).to_be_visible()
    vote(page, "undo").click()
    ready(page, 5)
    page.goto(stack.link)
    ready(page, 5)
    expect(page.get_by_text("2 of 20 answers")).to_be_visible()
    assert shown(page, "first") == before

    person.answer(in_address(page, "run"), 17)
    page.reload()
    ready(page, 22)
    page.keyboard.press("ArrowRight")
    expect(page.get_by_text("That makes 20 answers")).to_be_visible()
    click(button(page, "See my result"))

    expect(page.get_by_text("What each column does")).to_be_visible()
    front = person.front(in_address(page, "run"))
    assert shown(page, "picked") == typeset(recommended(front))
    expect(page.get_by_text("Dropped 2 of 400 rows")).to_be_visible()
    card, best = page.locator(".st-key-card-picked"), front.entries[front.recommended]
    for name, scored in ("This formula", best), ("Gradient boosting", front.boosting):
        cells = card.get_by_role("row", name=name).get_by_role("cell").all_inner_texts()
        figures = [float(each) for each in (cells[1], *cells[2].split(" to "))]
        exact = [scored.validation_r2, scored.validation_low, scored.validation_high]
        assert figures == pytest.approx(exact, abs=0.005)
    expect(card).to_contain_text(f"Predicted {AWKWARD}")
    expect(card).to_contain_text(front.validation_method)
    assert str(recommended(front).variables[0]) in download(page, "Report").read_text("utf-8")
    assert download(page, "Workbook").read_bytes().startswith(b"PK")
    click(page.get_by_text("Predict for new rows"))
    upload(page, "new.csv", "water\n1\n", to="A file of new rows")
    expect(page.get_by_role("alert")).to_contain_text("There is no column")
    new = table[:20].drop(columns=AWKWARD).assign(note="=1+1")
    new.loc[0, "water"] = 1e6
    upload(
        page, "newer.csv", new.to_csv(index=False, sep=";", decimal=","), to="A file of new rows"
    )
    expect(page.get_by_text("1 row: water is outside the range seen")).to_be_visible()
    predicted, formula = pd.read_csv(download(page, "Predictions")), recommended(front)
    ends = formula.spread.interval(formula.evaluate(new), 0.9, formula.widths(new))
    assert list(predicted["prediction"]) == pytest.approx(list(formula.evaluate(new)))
    assert predicted[["prediction_low", "prediction_high"]].to_numpy() == pytest.approx(ends)
    assert set(predicted["note"]) == {"'=1+1"}
    assert predicted["water"][0] == "1000000,0"  # As it was written.

    click(page.get_by_text("All the formulas"))
    expect(page.locator(".st-key-row-baseline")).to_contain_text(
        f"{front.baseline.validation_r2:.3f}"
    )
    expect(page.locator(".st-key-row-own")).to_contain_text("Your own")
    expect(charts(page)).to_have_count(3 + len(recommended(front).variables))

    other = 0 if front.recommended else 1
    picked = from_wire(front.entries[other].formula)
    click(page.locator(f".st-key-pick-{other} button").first)
    expect(page.locator(".st-key-card-picked")).to_contain_text(
        {at: name for name, at in front.choices.items()}.get(other, "Your pick")
    )
    expect(page.get_by_test_id("stCode")).to_have_text(str(picked))
    for form in FORMATS.values():
        assert download(page, form.label).read_text("utf-8") == form.render(picked)
    click(page.get_by_label("Database for the SQL"))
    page.evaluate(GROW_ABOVE)
    page.get_by_role("option", name="PostgreSQL").click()
    assert picked.to_sql("postgres") in download(page, "SQL for PostgreSQL").read_text("utf-8")

    click(page.locator(".st-key-pick-" + str(front.recommended) + " button").first)
    expect(page.get_by_test_id("stCode")).to_have_text(str(recommended(front)))
    shorter = recommended(front).without(effects(recommended(front).tree)[1][0][0])
    click(page.locator(".st-key-drop-0 button").first)
    expect(page.get_by_label("My formula", exact=True)).to_have_value(str(shorter))
    expect(page.get_by_text("Yours is less accurate.")).to_have_count(2)  # By the buttons too.

    wide = f"1/({' + '.join(f'{k}*water**{k}' for k in range(2, 18))})"
    fill(page, "My formula", wide)
    click(button(page, "Score it"))
    expect(page.get_by_test_id("stCode")).to_have_text(str(Formula.parse(wide).simplify()))
    own = page.locator(".st-key-card-own")
    expect(own).to_contain_text("On new rows, expect R²")
    expect(own).to_contain_text("With both refitted on the same folds, your R² less")
    assert shown(page, "own") == typeset(Formula.parse(wide).simplify())
    own.scroll_into_view_if_needed()
    expect(button(page, "Score it")).to_be_in_viewport()
    assert faults(page) == []

    expect(button(page, "Explain a model")).to_be_visible()
    click(button(page, "Explain a row"))
    expect(page.locator(".st-key-card-explanation")).to_contain_text("predicts")
    expect(page.locator(".katex-error")).to_have_count(0)
    click(button(page, "Result"))
    click(button(page, "Answer more questions"))
    ready(page, 23)


def test_a_held_key_and_a_double_press_vote_once(page, stack, person):
    run = person.start()
    page.goto(f"{stack.link}&page=questions&run={run}")
    ready(page, 0)
    for _ in range(40):
        page.keyboard.down("ArrowLeft")
        page.wait_for_timeout(30)
    page.keyboard.up("ArrowLeft")
    ready(page, 1)
    assert person.run(run).answers == 1

    page.evaluate(DOUBLE_PRESS)
    settle(page)
    ready(page, 2)
    assert person.run(run).answers == 2


def test_with_nothing_left_to_ask_the_result_can_still_be_opened(page, stack, person):
    run = person.start(person.plan(max_size=1))
    page.goto(f"{stack.link}&page=questions&run={run}")
    expect(page.get_by_text("There is nothing new to ask")).to_be_visible()
    button(page, "See my result").click()  # This page never rests: it watches for new formulas.
    expect(page.get_by_text("Predicted against actual")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_the_paper_preset_and_one_of_its_parts_can_be_chosen(page, stack, person):
    page.goto(f"{stack.link}&page=start")
    click(page.get_by_text("Method and saved taste"))
    click(page.get_by_text("ML-PIE as published"))
    expect(page.get_by_text("Limits on the formulas")).to_have_count(0)
    choose(page, "Learner", "Bayesian")
    click(button(page, "Start"))
    ready(page, 0)
    expect(page.get_by_text(re.compile(r"About \d+ minutes left"))).to_be_visible()
    run = person.run(in_address(page, "run"))
    assert (run.bare, run.duration_seconds, run.plan.taste.preset) == (True, 600, "default")

    click(button(page, "Result"))
    expect(page.get_by_text("End this search?")).to_be_visible()
    click(button(page, "Go on answering"))
    ready(page, 0)
    assert person.run(run.run_id).takes_answers
    click(button(page, "See my result"))
    click(button(page, "End it and see my result"))
    expect(page.get_by_text("Predicted against actual")).to_be_visible()
    click(button(page, "Questions"))
    expect(page.get_by_text("takes no more answers")).to_be_visible()


def test_groups_times_and_a_test_file_reach_the_result(page, stack, person):
    table = plants()[:150]
    table.insert(0, "plant_id", table.index // 3)
    table.insert(0, "day", pd.date_range("2024-01-01", periods=150))
    page.goto(f"{stack.link}&page=start")
    upload(page, "visits.csv", table.to_csv(index=False))
    expect(page.get_by_text("judged on groups of 'plant_id'")).to_contain_text("later by 'day'")
    click(page.get_by_text("How accuracy is checked"))
    choose(page, "Time", "None")
    file = {"name": "t.csv", "mimeType": "text/csv", "buffer": plants()[150:].to_csv().encode()}
    page.locator('[class*="test-file"] input[type=file]').set_input_files(file)
    expect(page.get_by_text("t.csv: 250 test rows")).to_be_visible()
    click(page.get_by_text("A formula", exact=True))
    click(button(page, "Start"))
    ready(page, 0)
    click(button(page, "Result"))
    expect(page.get_by_text("On the 250 test rows of t.csv, its R² is")).to_be_visible()
    expect(page.get_by_text("same 'plant_id'")).not_to_contain_text("'day'")
    front = person.front(in_address(page, "run"))
    name, other = next((name, at) for name, at in front.choices.items() if at != front.recommended)
    click(page.locator(f".st-key-choose-{other} button").first)
    expect(page.locator(".st-key-card-picked")).to_contain_text(name)
    assert shown(page, "picked") == typeset(from_wire(front.entries[other].formula))
    page.set_viewport_size(PHONE)
    assert faults(page) == []


def test_an_exposure_and_weights_reach_the_search(page, stack, person):
    page.goto(f"{stack.link}&page=start")
    upload(page, "claims.csv", claims().to_csv(index=False))
    click(page.get_by_text("Exposure and weights"))
    choose(page, "Exposure", "years")
    choose(page, "Weights", "policies")
    click(button(page, "Start"))
    ready(page, 0)
    click(button(page, "See my result"))
    card = page.locator(".st-key-card-picked")
    expect(card).to_contain_text("Mean Poisson deviance")
    expect(page.get_by_text("each row counts as that many rows")).to_be_visible()
    formula = recommended(person.front(in_address(page, "run")))
    assert formula.predict({"young": [0, 1], "years": 5}) == pytest.approx([5, 10], rel=0.1)
