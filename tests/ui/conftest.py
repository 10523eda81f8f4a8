import os

import pytest

from benchmarks.launched import CHROMIUM, chromium


@pytest.fixture(scope="package")
def browser():
    if CHROMIUM is None:
        if os.environ.get("CI") == "true":
            pytest.fail("Chromium is not installed, and CI never skips.")
        pytest.skip("Chromium is not installed, so the page is not tested in a browser.")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, stack):
    context = browser.new_context(viewport={"width": 1200, "height": 900})
    context.set_default_timeout(90_000)
    yield context.new_page()
    context.close()
