import os

import pytest

from benchmarks.launched import CHROMIUM, chromium
from tests.ui.browsing import watch


# Playwright holds the thread's event loop, which other modules' tests need.
@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        if os.environ.get("CI") == "true":
            pytest.fail("Chromium is not installed, and CI never skips.")
        pytest.skip("Chromium is not installed, so the page is not tested in a browser.")
    with chromium() as browser:
        yield browser


@pytest.fixture
def device(browser, stack):
    """Opens a page that shares nothing with any other."""
    pages = []

    def open_page(**options):
        pages.append(browser.new_page(**{"viewport": {"width": 1200, "height": 900}, **options}))
        pages[-1].set_default_timeout(30_000)
        watch(pages[-1])
        return pages[-1]

    yield open_page
    for page in pages:
        if not page.is_closed():
            # pytest shows this only for a test that failed.
            print("The page ended with:", page.evaluate("document.body.innerText")[-1500:])
        page.close()
    print("The stack ended with:", stack.output[-1500:])


@pytest.fixture
def page(device):
    return device()
