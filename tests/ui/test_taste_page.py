"""What has been learned about a person, and carrying it to another search."""

from types import SimpleNamespace
from zlib import crc32

from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from plainfit import Taste, taste
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.v1 import feedback_pb2 as pb
from plainfit_ui.start.method_form import PARTS, PRESETS
from tests.ui.browsing import button, click, download, in_address, ready, shown, typeset


def test_the_panel_undoing_an_old_answer_and_starting_from_a_saved_taste(page, stack, person):
    run = person.start()
    # Never a tie, so there is enough to describe whichever pairs the search has found.
    person.answer(run, 8, lambda formula: crc32(str(formula).encode()) / 2**32 - formula.size)
    described = person.feedback.GetTaste(pb.GetTasteRequest(run_id=run)).description
    answers = person.feedback.ListAnswers(pb.ListAnswersRequest(run_id=run)).answers
    page.goto(f"{stack.link}&page=taste&run={run}")
    expect(
        page.get_by_text(f"{described.right_predictions} of {described.predictions}")
    ).to_be_visible()
    assert described.findings
    for finding in described.findings:
        expect(page.get_by_text(finding.sentence)).to_be_visible()

    saved = download(page, "Save my taste")
    formulas = [from_wire(answer.pair.first) for answer in answers]
    learned = Taste.load(saved).score(formulas)
    assert list(learned) != list(Taste(["dose", "water", "shelf"]).score(formulas))

    click(button(page.locator(".st-key-answer-3"), "Undo"))
    expect(page.locator(".st-key-answer-3")).to_have_count(0)
    click(button(page, "Questions"))
    ready(page, 9)
    assert shown(page, "first") == typeset(formulas[2])
    expect(page.get_by_text("7 of 20 answers")).to_be_visible()

    click(button(page, "New search"))
    click(page.get_by_text("Method and saved taste"))
    page.get_by_label("A saved taste to start from").locator("input[type=file]").set_input_files(
        {"name": "me.json", "mimeType": "application/json", "buffer": saved.read_bytes()}
    )
    expect(page.get_by_text("The search starts from the taste in")).to_be_visible()
    click(button(page, "Start"))
    # The saved taste is the new log's first entry.
    ready(page, 1)
    assert person.run(in_address(page, "run")).answers == 0


def test_the_page_copes_with_an_estimator_that_only_scores_and_proposes(person):
    def script(me, run_id):
        from plainfit_ui.questions import taste_page

        taste_page.show(me, run_id)

    run = person.start()
    person.answer(run, 1)
    feedback = SimpleNamespace(
        ListAnswers=person.feedback.ListAnswers,
        GetTaste=lambda _: pb.GetTasteResponse(),
        DownloadTaste=lambda _: pb.DownloadTasteResponse(),
    )
    me = SimpleNamespace(feedback=feedback, role=pb.ROLE_OWNER)
    app = AppTest.from_function(script, args=(me, run), default_timeout=60).run()
    assert not app.exception
    assert any("cannot put that into words" in html.proto.body for html in app.get("html"))
    assert [each.label for each in app.button] == ["Undo"]
    assert not app.get("download_button")


def test_the_form_offers_every_part_that_the_library_has():
    assert set(PRESETS) == set(taste.PRESETS)
    assert {field: set(names) for field, (_, names) in PARTS.items()} == {
        "preset": set(taste.PRESETS),
        "encoding": set(taste.ENCODINGS),
        "warm_up": set(taste.WARM_UPS),
        "question_rule": set(taste.QUESTION_RULES),
    }
