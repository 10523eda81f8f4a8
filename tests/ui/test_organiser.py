"""A study as its organiser sees it, in real Chromium."""

import csv
import gzip
from zipfile import ZipFile
from zlib import crc32

import pytest
from playwright.sync_api import expect

from plainfit.runtime.errors import RefusedError
from plainfit.v1.study_pb2 import GetStudyRequest, RevokeLinkRequest
from tests.support.simulated import plants
from tests.ui.browsing import (
    AWKWARD,
    button,
    charts,
    choose,
    click,
    download,
    fill,
    in_address,
    upload,
)


def tab(page, name):
    click(page.get_by_role("tab", name=name))


def confirm(page, label):
    click(button(page.get_by_role("dialog"), label))
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_creating_a_study_and_inviting_people(page, stack, person):
    page.goto(f"{stack.link}&page=studies")
    click(button(page, "New study"))
    expect(button(page, "Create the study")).to_be_visible()
    upload(page, "plants.csv", plants().rename(columns={"height": AWKWARD}).to_csv(index=False))
    expect(page.get_by_text("plants.csv: 400 rows")).to_be_visible()
    fill(page, "Consent text", " ")
    click(button(page, "Create the study"))
    expect(page.get_by_role("alert")).to_contain_text("Give the study a consent text")
    fill(page, "Consent text", "You agree.")
    page.get_by_role("textbox", name=AWKWARD).fill("How tall it grew")
    expect(page.get_by_test_id("stWidgetLabel").get_by_text(AWKWARD, exact=True)).to_be_visible()
    click(button(page, "Add an arm"))
    fill(page, "Minutes for its 50 generations", "2")
    click(page.get_by_text("Estimator options").first)
    choose(page, "Questions", "At random")
    fill(page, "Answers for each table", "7")
    click(button(page, "Create the study"))
    expect(page.get_by_role("alert")).to_contain_text("name")
    fill(page, "Name", AWKWARD)
    page.go_back()
    click(button(page, "New study"))
    expect(page.get_by_label("Name", exact=True)).to_have_value(AWKWARD)
    click(button(page, "Try the arm paper"))
    with page.context.expect_page() as opened:
        click(page.get_by_role("link", name="Open the trial"))
    trial = opened.value
    button(trial, "I agree, and want to take part").click()
    expect(trial.get_by_text("its questions end after 2 min")).to_be_visible()
    button(trial, "End the trial").click()
    expect(trial.get_by_role("heading")).to_have_text("The trial has ended")
    trial.close()
    button(page, "Create the study").dblclick()

    expect(page.get_by_role("heading", name=AWKWARD)).to_be_visible()
    expect(page.get_by_text("Personal links", exact=True)).to_be_visible()
    request = GetStudyRequest(study_id=in_address(page, "study"))
    design = person.studies.GetStudy(request).study.design
    assert (design.consent_text, design.answer_goal) == ("You agree.", 7)
    assert [(c.name, c.meaning) for c in design.tables[0].legend] == [(AWKWARD, "How tall it grew")]
    assert [arm.name for arm in design.arms] == ["default", "paper"]
    assert design.arms[0].taste.question_rule == "random"
    assert design.arms[1].search.duration_seconds == 120

    fill(page, "Names, one on each line", "=simulated\n\nsimulated two")
    button(page, "Make personal links").dblclick()
    rows = list(csv.DictReader(download(page, "Download the links").read_text().splitlines()))
    assert [row["name"] for row in rows] == ["'=simulated", "simulated two"]
    assert len(person.dashboard(request.study_id).participants) == 2
    address, token = rows[0]["link"].split("?token=")
    assert stack.link.startswith(address)
    assert person.guest(token).where().study_name == AWKWARD

    person.studies.RevokeLink(RevokeLinkRequest(link_id=rows[1]["participant_id"]))
    click(button(page, "Make an open link"))
    expect(page.get_by_test_id("stCode").first).to_contain_text("revoked")
    expect(page.get_by_text("0 of 30 places taken")).to_be_visible()
    expect(page.get_by_test_id("stCode")).to_have_count(2)
    token = page.get_by_test_id("stCode").last.inner_text().strip().split("token=")[1]
    assert person.guest(token).where().consent_text == "You agree."
    click(button(page, "Revoke"))
    confirm(page, "Revoke the link")
    with pytest.raises(RefusedError):
        person.guest(token).where()
    click(button(page, "Studies"))
    expect(page.get_by_role("button", name=AWKWARD).first).to_be_visible()


def test_watching_exporting_erasing_and_closing(page, stack, person):
    study = person.create_study(arms=[{"name": AWKWARD}], answer_goal=3)
    stays, leaves = person.invite(study, ["simulated stayer", "simulated leaver"])
    page.goto(f"{stack.link}&page=study&study={study}")
    expect(page.get_by_text("Nobody has joined yet")).to_be_visible()
    # They never call a tie, so there is a misprediction rate to draw.
    leaves.answer(leaves.consent().start_table(), 2, lambda formula: crc32(str(formula).encode()))
    stays.take_part()
    survey = person.dashboard(study).arms[0].survey
    row = page.locator(".plain-table tr").last
    expect(row).to_contain_text(f"{AWKWARD}1 of 2")
    expect(row).to_contain_text(f"{survey.wins}, {survey.ties}, {survey.losses}{survey.same}")
    expect(charts(page)).to_have_count(4)

    tab(page, "Participants")
    expect(page.get_by_test_id("stDataFrame")).to_contain_text("Finished")
    choose(page, "Participant", f"simulated leaver ({leaves.where().participant_id})")
    click(button(page, "Erase them"))
    expect(page.get_by_role("dialog")).to_contain_text("2 answers")
    confirm(page, "Cancel")
    assert len(person.exported(study)) == 5
    click(button(page, "Erase them"))
    confirm(page, "Erase for good")
    expect(page.get_by_text("1 participant erased by every service")).to_be_visible()
    assert "leaver" not in page.content()

    tab(page, "Design and data")
    click(button(page, "Export the study"))
    with ZipFile(download(page, "Download study-")) as archive:
        assert archive.read("answers.csv") == person.export(study)["answers.csv"]
    assert len(person.exported(study)) == 3
    click(button(page, "Close it"))
    confirm(page, "Close the study")
    assert stays.where().closed

    click(button(page, "Studies"))
    click(button(page, "Back up everything"))
    _, packed = download(page, ".plainfit-backup").read_bytes().split(b"\n", 1)
    assert b"simulated stayer" in gzip.decompress(packed)
    assert b"simulated leaver" not in gzip.decompress(packed)
