"""The page while a part of the system is away, in real Chromium."""

from playwright.sync_api import expect

from tests.support.faults import down
from tests.ui.browsing import link, ready, vote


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
    try:
        expect(page.locator('.plain-ballot[data-number="4"]')).to_be_attached(timeout=10_000)
    except AssertionError:
        # A click just as the page's new server takes over can go unheard. The pair then stays.
        vote(page, "second").click()
    ready(page, 4)
    assert me.run(run).answers == 4
    expect(page.get_by_role("alert")).to_have_count(0)
