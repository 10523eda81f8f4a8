"""What a person does on the page, and what they see there."""

from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

# A result is some 15 s of low-priority searching, which other tests can starve of a core.
expect.set_options(timeout=120_000)

# Markdown, HTML and LaTeX would each make something of this.
AWKWARD = "<b>*height*</b> $1 :red[cm]"
PHONE = {"width": 360, "height": 740}
# Where each typeset part ends, less where its container ends: positive if it is cut off.
_OVERFLOW = """(parts) => Math.max(...parts.map((part) => part.getBoundingClientRect().right
    - part.closest('[data-testid="stElementContainer"]').getBoundingClientRect().right))"""


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def vote(page, choice):
    return page.locator(f'[data-choice="{choice}"]')


def upload(page, name, content):
    file = {"name": name, "mimeType": "text/csv", "buffer": content.encode()}
    page.locator("input[type=file]").first.set_input_files(file)


def settle(page):
    page.wait_for_timeout(200)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def choose(page, label, option):
    # A list closes if the page scrolls or is redrawn under it, so let the page settle first.
    box = page.get_by_role("combobox", name=label).first
    settle(page)
    box.scroll_into_view_if_needed()
    page.wait_for_timeout(300)
    box.click()
    page.get_by_role("option", name=option, exact=True).click()
    # A list of several choices stays open, and Escape would clear a single choice.
    box.blur()


def ready(page, number):
    """Waits for the pair with this number, and then for as long as a quick reader would."""
    expect(page.locator(f'.plain-ballot[data-number="{number}"]')).to_be_attached()
    page.wait_for_timeout(350)


def shown(page, card):
    return page.locator(f".st-key-card-{card} annotation").text_content().strip()


def in_address(page, name):
    return parse_qs(urlsplit(page.url).query)[name][0]


def fits(page):
    """Whether no formula is cut off, and the page does not scroll sideways."""
    parts = page.locator(".katex-html > span:visible")
    wider = page.get_by_test_id("stMain").evaluate("(main) => main.scrollWidth - main.clientWidth")
    return wider <= 0 and parts.evaluate_all(_OVERFLOW) <= 1


def link(stack, token):
    return stack.link.replace(stack.token, token)


def press(page, name):
    """By keyboard alone: Tab until the button has the focus, then Enter."""
    wanted = page.get_by_role("button", name=name)
    expect(wanted).to_be_visible()
    settle(page)
    for _ in range(100):
        if wanted.evaluate("(button) => button == document.activeElement"):
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {name}")


def fill(place, label, text):
    box = place.get_by_label(label, exact=True)
    box.fill(text)
    box.blur()


def download(page, label):
    with page.expect_download() as started:
        page.get_by_test_id("stDownloadButton").filter(has_text=label).locator("button").click()
    return started.value.path()


def charts(page):
    return page.locator('[data-testid="stVegaLiteChart"] :is(svg.marks, canvas)')
