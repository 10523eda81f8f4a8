"""The page while a part of the system is away, in real Chromium."""

from playwright.sync_api import expect

from tests.support.faults import down
from tests.support.simulated import plants
from tests.ui.browsing import button, click, in_address, link, ready, settle, upload, vote

CLICK_ONCE_ENABLED = """(button) => new MutationObserver((_, watch) => {
    watch.disconnect();
    button.click();
}).observe(button, {attributeFilter: ["disabled"]})"""


def test_it_says_so_recovers_by_itself_and_keeps_the_vote(page, stack, person):
    study = person.create_study()
    [me] = person.invite(study)
    run = me.consent().start_table()
    page.goto(link(stack, me.token))
    notice = page.get_by_text("Reconnecting…")
    for answers, part in enumerate(["feedback", "estimator", "nats"]):
        ready(page, answers)
        expect(notice).to_be_hidden()
        with down(stack, part):
            vote(page, "first").click()
            expect(notice).to_be_visible()
    ready(page, 3)
    expect(notice).to_be_hidden()

    with down(stack, "ui"):
        expect(notice).to_be_visible()
    expect(notice).to_be_hidden()
    ready(page, 3)
    vote(page, "second").click()
    ready(page, 4)

    with down(stack, "ui"):
        expect(notice).to_be_visible()
        vote(page, "tie").click()
    ready(page, 5)
    assert me.run(run).answers == 5
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_click_at_the_moment_of_reconnecting_is_heard_and_the_form_is_kept(page, stack, person):
    page.goto(f"{stack.link}&page=start")
    upload(page, "beds.csv", plants().to_csv(index=False))
    click(page.get_by_role("button", name="Remove shelf"))
    settle(page)
    with down(stack, "ui"):
        expect(button(page, "Studies")).to_be_disabled()
        button(page, "Studies").evaluate(CLICK_ONCE_ENABLED)
    page.wait_for_url("**page=studies**")
    click(button(page, "New search"))
    click(button(page, "Start"))
    ready(page, 0)
    run = person.run(in_address(page, "run"))
    assert (run.table_name, run.plan.task.inputs) == ("beds.csv", ["dose", "water"])
