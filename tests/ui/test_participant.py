"""A study as its participants see it, in real Chromium."""

import re

from playwright.sync_api import expect

from plainfit.runtime.rpc.formulas import from_wire
from plainfit.v1.study_pb2 import CloseStudyRequest, RevokeLinkRequest
from tests.support.simulated import plants, recommended
from tests.support.surveys import set_survey
from tests.ui.browsing import (
    AWKWARD,
    PHONE,
    button,
    click,
    faults,
    in_address,
    link,
    press,
    ready,
    shown,
    typeset,
)
from tests.ui.test_organiser import confirm

CONSENT = "# Not a heading\n<img src=x> [nor a link](x) $x^2$"


def test_a_whole_study_by_keyboard_on_two_phones(device, stack, person):
    task = person.plan(plants().rename(columns={"height": AWKWARD}), AWKWARD).task
    legend = [{"name": name, "meaning": f"<i>{name}</i>"} for name in (AWKWARD, "dose", "water")]
    tables = [{"task": task, "title": f"*{n}*", "legend": legend} for n in ("Ferns", "Palms")]
    study = person.create_study(name=AWKWARD, consent_text=CONSENT, tables=tables, answer_goal=2)
    shared = person.open_link(study, 1).token

    page = device(viewport=PHONE, color_scheme="dark")
    page.goto(link(stack, shared))
    expect(page.get_by_role("heading", level=1)).to_have_text(AWKWARD)
    expect(page.get_by_text(CONSENT)).to_be_visible()
    assert person.dashboard(study).study.participants == 0
    press(page, "I agree")
    expect(page.get_by_text("Table 1 of 2")).to_be_visible()
    assert in_address(page, "token") != shared
    me = person.guest(in_address(page, "token"))
    titles = [each.table.title for each in me.where().tables]
    expect(page.get_by_role("heading")).to_have_text(titles[0])
    press(page, "Start")
    ready(page, 0)
    expect(page.locator(".plain-legend")).to_contain_text(f"<i>{AWKWARD}</i>")
    assert faults(page) == []
    press(page, "This one, the second")
    ready(page, 1)
    expect(button(page, "This one, the second")).to_be_focused()
    left_at = shown(page, "first")

    other = device(viewport=PHONE)
    received = []
    other.on("websocket", lambda ws: ws.on("framereceived", lambda frame: received.append(frame)))
    other.goto(page.url)
    page.goto(link(stack, shared))
    press(page, "No, I am someone new")
    expect(page.get_by_role("alert")).to_contain_text("places on this link are taken")
    page = other
    ready(page, 1)
    assert shown(page, "first") == left_at
    run = me.where().tables[0].run.run_id
    set_survey(stack, run)
    page.keyboard.press("ArrowLeft")

    for index, key in enumerate(["ArrowLeft", "t", "ArrowRight"]):
        expect(page.get_by_text(f"Comparison {index + 1} of 3")).to_be_visible()
        ready(page, index)
        assert shown(page, "second") == typeset(from_wire(me.survey(run).pair.second))
        expect(page.get_by_role("button", name=re.compile("Skip|Undo|taste"))).to_have_count(0)
        assert faults(page) == []
        page.keyboard.press(key)
    expect(page.get_by_role("heading")).to_have_text(titles[1])
    everything = b"".join(received)
    assert b"Comparison 3 of 3" in everything
    assert not re.search(rb"\b(phi|tau|rival|own formula|learned)\b|R\xc2\xb2", everything)

    second = me.start_table(1)
    me.answer_all(second)
    me.answer_survey(second)
    page.reload()
    expect(page.get_by_text("Predicted against actual")).to_be_visible()
    assert shown(page, "picked") == typeset(recommended(me.front(run)))
    expect(page.get_by_role("radiogroup")).to_contain_text(titles[1])
    assert faults(page) == []
    press(page, re.compile("^Your taste"))
    expect(page.get_by_text("You chose the second")).to_be_visible()
    expect(button(page, "Undo")).to_have_count(0)
    press(page, "Next: explain a row")
    expect(page.locator(".st-key-card-explanation")).to_contain_text("predicts")
    page.locator(".st-key-next button").press("Enter")
    expect(page.get_by_text("Thank you for taking part")).to_be_visible()
    expect(page.get_by_text(me.where().participant_id)).to_be_visible()
    answers = [row for row in person.exported(study) if row["run_id"] == run]
    assert [row["choice"] for row in answers] == ["second", "first"]
    assert all(float(row["response_seconds"]) >= 0.3 for row in answers)


def test_a_paper_run_shows_bare_trees_and_its_time(page, stack, person):
    arm = {"name": "secret arm", "search": {"preset": "paper"}, "taste": {"preset": "default"}}
    study = person.create_study(arms=[arm], may_stop_early=True, skip_survey=True)
    [me] = person.invite(study)
    run = me.consent().start_table()
    page.goto(link(stack, me.token))
    ready(page, 0)
    assert shown(page, "first") == typeset(from_wire(me.question(run).pair.first))
    expect(page.get_by_text("Each variable is scaled")).to_be_visible()
    expect(page.get_by_text(re.compile(r"About \d+ minutes left"))).to_be_visible()
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_text("1 answer so far")).to_be_visible()
    assert "secret arm" not in page.content()
    click(page.get_by_role("button", name="Stop early"))
    click(button(page, "End these questions"))
    expect(page.get_by_text("Predicted against actual")).to_be_visible()


def test_a_revoked_link_and_a_closed_study_say_so(page, stack, person):
    study = person.create_study()
    revoked, late = person.invite(study, 2)
    person.studies.RevokeLink(RevokeLinkRequest(link_id=revoked.where().participant_id))
    page.goto(link(stack, revoked.token))
    expect(page.get_by_role("alert")).to_contain_text("organiser")
    click(button(page, "Withdraw and be erased"))
    confirm(page, "Withdraw and be erased")
    expect(page.get_by_role("heading")).to_have_text("You have withdrawn")
    assert len(person.dashboard(study).participants) == 1
    late.consent().start_table()
    page.goto(f"{link(stack, late.token)}&page=studies")
    ready(page, 0)
    person.studies.CloseStudy(CloseStudyRequest(study_id=study))
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("heading")).to_have_text("This study has closed")
    assert person.exported(study) == []
