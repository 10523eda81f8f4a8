"""Sharing a device, withdrawing, the order of a chart's axis and deleting, in real Chromium."""

import random
import re
import time

import pytest
from playwright.sync_api import expect

from plainfit.runtime.errors import NotFoundError
from plainfit.runtime.ids import link_id
from plainfit.v1.study_pb2 import CloseStudyRequest, RevokeLinkRequest
from plainfit.v1.table_pb2 import ListTablesRequest
from plainfit_ui.participant.device import token_for
from tests.support.failing import REASON, give_up
from tests.support.faults import down
from tests.support.simulated import cheap_arm, plants
from tests.ui.browsing import (
    PHONE,
    button,
    charts,
    choose,
    click,
    faults,
    fill,
    in_address,
    link,
    ready,
    settle,
    upload,
    vote,
)
from tests.ui.test_organiser import confirm, tab

AGREE, NEW = "I agree, and want to take part", "No, I am someone new"


def come_back(page, code):
    settle(page)
    page.get_by_label("Your code").fill(code)
    click(button(page, "Go back to my place"))


def test_two_people_share_a_phone_and_one_withdraws(device, stack, person):
    study = person.create_study(arms=[cheap_arm()], skip_survey=True)
    opened = person.open_link(study, 2)
    shared = link(stack, opened.token)
    page = device(viewport=PHONE)
    page.goto(shared)
    click(button(page, AGREE))
    expect(page.get_by_text("This table has a clock")).to_be_visible()
    first = person.guest(in_address(page, "token"))
    code = first.where().participant_id
    expect(page.get_by_text(f"Write down {code[:8]}")).to_be_visible()
    click(button(page, "Start"))
    ready(page, 0)
    expect(page.get_by_text(f"Your code: {code}")).to_be_visible()
    vote(page, "first").click()
    ready(page, 1)
    assert [row["screen_width"] for row in person.exported(study)] == ["360"]

    page.go_back()
    click(button(page, NEW))
    click(button(page, AGREE))
    expect(button(page, "Start")).to_be_visible()
    second = person.guest(in_address(page, "token"))
    assert second.token != first.token
    click(button(page, "Withdraw and be erased"))
    confirm(page, "Withdraw and be erased")
    expect(page.get_by_role("heading")).to_have_text("You have withdrawn")
    assert [each.participant_id for each in person.dashboard(study).participants] == [
        first.where().participant_id
    ]

    page.wait_for_function("JSON.parse(localStorage['plainfit-joined']).length == 1")
    page.goto(shared)
    come_back(page, link_id(second.token))
    expect(page.get_by_role("alert")).to_contain_text("Nobody has joined on this device with")
    within_reach = page.content() + page.evaluate("JSON.stringify(localStorage)")
    assert first.token not in within_reach and code[:8] not in within_reach
    come_back(page, f" {code[:8].upper()} ")
    ready(page, 1)
    assert in_address(page, "token") == first.token

    give_up(stack, first.where().tables[0].run.run_id)
    expect(page.get_by_role("alert")).to_have_text(REASON)
    click(button(page, "Try again"))
    ready(page, 1)

    # The place of the one who withdrew is free again.
    person.guest(opened.token).consent()
    late = device()
    late.goto(shared)
    expect(late.get_by_role("alert")).to_contain_text("places on this link are taken")
    expect(button(late, AGREE)).to_have_count(0)

    person.studies.CloseStudy(CloseStudyRequest(study_id=study))
    for revoked in False, True:
        if revoked:
            person.studies.RevokeLink(RevokeLinkRequest(link_id=opened.link.link_id))
        page.goto(shared)
        come_back(page, code)
        expect(page.get_by_text(f"Your code: {code}")).to_be_visible()


def test_a_token_that_an_earlier_version_left_in_a_browser_needs_its_code_too():
    token = "ab" * 24
    code = link_id(token)
    earlier = [{"token": token, "code": code}]
    found = [token_for(typed, earlier) for typed in ("", code[:7], f"{code[:23]}x", code)]
    assert found == [None, None, None, token]


def test_a_study_of_cards_from_its_form_to_a_phone(page, device, stack, person):
    consent = random.Random(0).randbytes(9000).hex(" ", 20)
    page.goto(f"{stack.link}&page=new-study")
    fill(page, "Name", "Cards")
    expect(page.get_by_text("What each column means")).to_be_visible()
    expect(page.get_by_text("A card of points")).to_have_count(0)
    choose(page, "Or try an example", "Breast tumours, benign or malignant")
    click(page.get_by_text("A card of points"))
    fill(page, "Consent text", consent)
    page.reload()
    expect(page.get_by_label("Consent text", exact=True)).to_have_value(consent)
    assert len(page.url) < 8000
    click(button(page, "Create the study"))
    expect(page.get_by_role("tab", name="Invite")).to_be_visible()
    [guest] = person.invite(in_address(page, "study"))
    assert (guest.where().study_name, guest.where().consent_text) == ("Cards", consent)

    phone = device(viewport={"width": 360, "height": 480})
    phone.goto(link(stack, guest.token))
    click(button(phone, AGREE))
    expect(phone.get_by_role("heading", level=2)).to_be_in_viewport()
    click(button(phone, "Start"))
    for number in range(2):
        ready(phone, number)
        assert faults(phone) == []
        # Its top is in view, and as much of the rest as the screen can hold.
        card = phone.locator(".st-key-card-first").bounding_box()
        assert -1 <= card["y"] <= max(480 - card["height"], 0) + 1
        vote(phone, "second").evaluate("(button) => button.scrollIntoView()")
        vote(phone, "second").click()
    expect(phone.get_by_role("heading")).to_contain_text("Which card")


def test_an_axis_keeps_its_order_and_a_newcomer_can_be_chosen_at_once(page, stack, person):
    study = person.create_study(arms=[cheap_arm()], answer_goal=4, may_stop_early=True)
    # Only the last point has enough people for an interval.
    for guest, count in zip(person.invite(study, ["same name"] * 4), (0, 3, 4, 4), strict=True):
        run_id = guest.consent().start_table()
        if count:
            guest.answer(run_id, count)
        guest.finish(run_id)
        guest.answer_survey(run_id)
    page.goto(f"{stack.link}&page=study&study={study}")
    expect(charts(page)).to_have_count(4)
    axis = page.get_by_label(re.compile("X-axis titled 'Answers given'"))
    expect(axis).to_have_attribute("aria-label", re.compile("values: 0\N{EN DASH}1, 3, 4$"))

    tab(page, "Participants")
    expect(page.get_by_text("Revoke or erase")).to_be_visible()
    code = person.invite(study, ["same name"])[0].where().participant_id
    expect(page.get_by_test_id("stDataFrame")).to_contain_text(code)
    choose(page, "Participant", f"same name ({code})")
    click(button(page, "Revoke their link"))
    confirm(page, "Revoke the link")
    assert person.dashboard(study).participants[-1].revoked

    tab(page, "Design and data")
    with down(stack, "search"):
        click(button(page, "Export the study"))
        expect(page.get_by_role("alert")).to_contain_text("search service is not answering")
    click(button(page, "Delete it"))
    confirm(page, "Delete for good")
    expect(button(page, "New study")).to_be_visible()
    with pytest.raises(NotFoundError):
        person.dashboard(study)


def test_a_failed_search_is_tried_again_and_its_table_deleted(page, device, stack, person):
    page.goto(f"{stack.link}&page=start")
    upload(page, "mistake.csv", plants().head(100).to_csv(index=False))
    expect(page.get_by_text("mistake.csv: 100 rows")).to_be_visible()
    settle(page)
    other_tab = device()
    other_tab.goto(older := page.url)
    click(other_tab.get_by_text("How to read the file"))
    click(button(page, "Start"))
    ready(page, 0)
    give_up(stack, in_address(page, "run"))
    page.reload()
    click(button(page, "Try again"))
    ready(page, 0)

    click(button(page, "Your data"))
    expect(page.get_by_text("The search for height in mistake.csv")).to_be_visible()
    tables = person.tables.ListTables(ListTablesRequest()).tables
    when = f"{tables[0].stored_time.ToDatetime():%d %b %Y, %H:%M:%S} UTC"
    assert time.time() - tables[0].stored_time.ToSeconds() < 600
    expect(page.get_by_text(f"mistake.csv · 100 rows, 4 columns · {when}")).to_be_visible()
    click(page.locator(f".st-key-delete-{tables[0].table_id} button"))
    expect(page.get_by_role("dialog")).to_contain_text("mistake.csv is deleted")
    confirm(page, "Delete for good")
    expect(page.get_by_text("mistake.csv")).to_have_count(0)
    fill(other_tab, "Names: one for each column", "a,b,c,d")
    expect(other_tab.get_by_role("alert")).to_contain_text("mistake.csv was deleted")
    other_tab.goto(older)
    expect(other_tab.get_by_role("alert")).to_contain_text("mistake.csv was deleted")
    assert list(person.tables.ListTables(ListTablesRequest()).tables) == tables[1:]
    click(button(page, "New search"))
    expect(button(page, "Start")).to_be_visible()
    expect(page.get_by_text("mistake.csv")).to_have_count(0)
