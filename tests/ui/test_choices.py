"""What a person chose stays chosen until they change it, in real Chromium."""

from playwright.sync_api import expect

from plainfit import Taste
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.v1.feedback_pb2 import DeleteRunRequest, DownloadTasteRequest, UpdateRunViewRequest
from tests.support.simulated import plants
from tests.ui.browsing import (
    button,
    choose,
    click,
    fill,
    in_address,
    ready,
    settle,
    shown,
    typeset,
    upload,
)


def test_the_start_form_outlasts_reading_options_presets_tabs_and_a_reload(page, stack, person):
    table = plants().assign(zone=[1, 2, 3, 4] * 100, light=lambda t: t.shelf**2)
    page.goto(f"{stack.link}&page=start")
    expect(button(page, "Start")).to_be_visible()
    steps_back = page.evaluate("history.length")
    upload(page, "beds.csv", table.to_csv(index=False))
    expect(page.get_by_text("beds.csv: 400 rows")).to_be_visible()
    click(page.get_by_role("button", name="Remove shelf"))
    choose(page, "Target", "light")
    click(page.get_by_text("What you know"))
    fill(page, "It is never above", "3")
    choose(page, "Target", "height")
    for title in ("Limits on", "How accuracy is", "A formula of my own", "Method and saved"):
        click(page.get_by_text(title))
    numbers = {"Largest size": "21", "Most constants": "3", "Most digits in a constant": "2"}
    for label, text in (numbers | {"Share of the rows to keep from the search": "0.25"}).items():
        fill(page, label, text)
    choose(page, "Required variables", "water")
    click(page.get_by_text("Refit its numbers"))
    page.get_by_label("A saved taste to start from").locator("input[type=file]").set_input_files(
        {"name": "me.json", "mimeType": "text/json", "buffer": Taste(["dose"]).to_json().encode()}
    )
    expect(page.get_by_text("starts from the taste in me.json")).to_be_visible()

    click(page.get_by_text("ML-PIE as published"))
    expect(page.get_by_text("Limits on the formulas")).to_have_count(0)
    click(page.get_by_text("our best method"))
    click(page.get_by_text("How to read the file"))
    choose(page, "Text: columns", "zone")
    expect(page.get_by_role("cell", name="category")).to_be_visible()
    assert page.evaluate("history.length") == steps_back

    settle(page)
    # Typed, and left by the very click that leaves the page.
    page.get_by_label("My formula", exact=True).fill("2*log(dose) + water")
    button(page, "Studies").click()
    expect(button(page, "Start")).to_have_count(0)
    click(button(page, "New search"))
    expect(page.get_by_text("Uploaded: beds.csv")).to_be_visible()
    page.reload()
    expect(page.get_by_role("cell", name="category")).to_be_visible()
    for label, text in numbers.items():
        expect(page.get_by_label(label, exact=True)).to_have_value(text)

    fill(page, "Names: one for each column", "a,b,c,d,zone,f")
    expect(page.get_by_role("alert")).to_contain_text("no column 'height'")
    fill(page, "Names: one for each column", "")
    fill(page, "Most constants", "")
    fill(page, "Most variables", "3")
    click(page.get_by_text("A formula", exact=True))
    click(button(page, "Start"))
    ready(page, 1)  # The saved taste is the log's first entry.
    plan = person.run(in_address(page, "run")).plan
    assert (plan.task.target, plan.task.inputs) == ("height", ["dose", "water", "zone", "light"])
    assert (plan.own_formula.text, plan.own_formula.refit) == ("2*log(dose) + water", True)
    settings = plan.settings
    assert (settings.max_size, settings.max_variables, settings.digits) == (21, 3, 2)
    assert (settings.validation_fraction, settings.required_variables) == (0.25, ["water"])
    assert not settings.HasField("max_constants") and not settings.bounds


def test_a_pick_and_an_own_formula_stay_and_a_new_search_keeps_the_taste(page, stack, person):
    run = person.start()
    person.answer(run, 2)
    front = person.front(run)
    page.goto(f"{stack.link}&page=result&run={run}")
    fill(page, "My formula", "2*log(dose) + water")
    click(button(page, "Refit its numbers"))
    expect(page.locator(".st-key-card-own")).to_contain_text("Refitted")
    expect(page.locator(".st-key-card-picked")).to_contain_text("Your own")
    refitted = shown(page, "own")
    last = len(front.entries) - 1
    picked = from_wire(front.entries[last].formula)
    click(page.get_by_text("All the formulas"))
    click(page.locator(f".st-key-pick-{last} button").first)
    expect(page.get_by_test_id("stCode").first).to_have_text(str(picked))

    click(button(page, "Your taste"))
    expect(page.get_by_text("Your answers, the newest first")).to_be_visible()
    person.answer(run, 6, lambda formula: -formula.size - 30 * str(formula).count("log"))
    person.front(run)
    page.goto(f"{stack.link}&page=result&run={run}")  # As in a new tab, with nothing chosen.
    expect(page.get_by_text("8 answers ·")).to_be_visible()
    assert shown(page, "picked") == typeset(picked)
    assert shown(page, "own") == refitted

    click(button(page, "Start a new search from it"))
    ready(page, 1)
    new = in_address(page, "run")
    assert person.run(new).plan.settings.start_from == ["2*log(dose) + water"]
    saved = person.feedback.DownloadTaste(DownloadTasteRequest(run_id=new)).json
    assert len(Taste.from_json(saved).answers) == 8

    gone = UpdateRunViewRequest(run_id=run, view={"formula": "1.234*shelf"})
    person.feedback.UpdateRunView(gone)
    page.goto(f"{stack.link}&page=result&run={run}")
    expect(page.locator(".st-key-card-picked")).to_contain_text("Picked earlier")
    expect(page.get_by_test_id("stCode").first).to_have_text("1.234*shelf")

    click(button(page, "Your taste"))
    click(button(page, "Use it on another table"))
    click(button(page, "Studies"))
    click(button(page, "New search"))
    expect(page.get_by_label("Start from the taste of my earlier search")).to_be_checked()
    person.feedback.DeleteRun(DeleteRunRequest(run_id=run))
    page.reload()
    expect(page.get_by_text("The earlier search was deleted")).to_be_visible()
    expect(button(page, "Start")).to_be_visible()
