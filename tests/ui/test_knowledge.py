"""Saying what one knows, on the start page and in a study's design, in real Chromium."""

import math

import pandas as pd
import pytest
from playwright.sync_api import expect

from plainfit.runtime.rpc.formulas import from_wire
from plainfit.v1.study_pb2 import GetStudyRequest
from tests.ui.browsing import (
    PHONE,
    button,
    choose,
    click,
    faults,
    fill,
    in_address,
    ready,
    upload,
)

BEAMS = "load,span,sag\nkN,m,mm\n" + "".join(
    f"{load},{span},{load * (span**3 + math.sin(7 * load * span)) / 9:.3f}\n"
    for load in range(1, 10)
    for span in (2, 2.5, 3, 4, 4.5, 6)
)


def say_what_is_known(page):
    upload(page, "beams.csv", BEAMS)
    expect(page.get_by_text("The file gives units.")).to_be_visible()
    click(page.get_by_text("What you know: shape"))
    choose(page, "The target rises with", "span")
    fill(page, "It is never below", "0")
    click(page.get_by_text("Use the units that the file gives"))
    expect(page.get_by_label("Unit of ` sag `")).to_have_value("mm")
    fill(page, "Template", "load*f(span)")


def assert_known(settings):
    assert dict(settings.units) == {"load": "kN", "span": "m", "sag": "mm"}
    assert (settings.increasing, settings.template) == (["span"], "load*f(span)")
    assert settings.bounds[0] == 0 and math.isnan(settings.bounds[1])


def test_a_run_obeys_what_was_said(page, stack, person):
    page.set_viewport_size(PHONE)
    page.goto(f"{stack.link}&page=start")
    expect(button(page, "Start")).to_be_visible()
    say_what_is_known(page)
    fill(page, "Unit of ` span `", "metr")
    click(button(page, "Start"))
    expect(page.get_by_text("'metr', is not known")).to_be_visible()
    fill(page, "Unit of ` span `", "m")
    click(page.get_by_text("Labels: a title"))
    click(page.get_by_text("Give labels"))
    fill(page, "Title", "Sag of a beam")
    fill(page, "` span `", "Span (m)")
    fill(page, "` sag `", "Sag at the middle (mm)")
    click(page.get_by_text("A formula", exact=True))
    assert faults(page) == []
    click(button(page, "Start"))
    ready(page, 0)
    expect(page.locator(".plain-legend")).to_contain_text("Sag at the middle (mm)")
    run_id = in_address(page, "run")
    assert_known(person.run(run_id).plan.settings)
    front = [from_wire(entry.formula) for entry in person.front(run_id).entries]
    assert all("load" in formula.variables for formula in front)
    assert any("span**3" in str(formula) for formula in front)
    page.goto(f"{stack.link}&page=result&run={run_id}")
    expect(page.get_by_role("heading", name="Sag of a beam")).to_be_visible()
    expect(page.get_by_label("X-axis titled 'Actual Sag at the middle (mm)'")).to_be_attached()
    expect(page.get_by_label("X-axis titled 'Span (m)'")).to_be_attached()


def test_a_study_keeps_it_for_each_table(page, stack, person):
    page.goto(f"{stack.link}&page=studies")
    click(button(page, "New study"))
    expect(button(page, "Create the study")).to_be_visible()
    fill(page, "Name", "Beams")
    say_what_is_known(page)
    click(button(page, "Create the study"))
    expect(page.get_by_role("tab", name="Invite")).to_be_visible()
    study_id = in_address(page, "study")
    design = person.studies.GetStudy(GetStudyRequest(study_id=study_id)).study.design
    assert_known(design.tables[0].knowledge)
    [guest] = person.invite(study_id)
    pair = guest.question(guest.consent().start_table()).pair
    for formula in map(from_wire, (pair.first, pair.second)):
        light, heavy = formula.evaluate(pd.DataFrame({"load": [1, 100], "span": 5}))
        assert heavy == pytest.approx(100 * light)
