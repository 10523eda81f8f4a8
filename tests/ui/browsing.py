"""What a person does on the page, and what they see there."""

from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from plainfit.formula.layout import lay_out

expect.set_options(timeout=30_000)

# Markdown, HTML and LaTeX would each make something of this.
AWKWARD = "<b>*height*</b> $1 :red[cm]"
PHONE = {"width": 360, "height": 740}
_FAULTS = """() => {
    const faults = [], size = (element) => parseFloat(getComputedStyle(element).fontSize);
    const main = document.querySelector('[data-testid="stMain"]');
    if (main.scrollWidth > main.clientWidth) faults.push("The page scrolls sideways");
    for (const formula of main.querySelectorAll(".katex-html:not(.st-key-unseen *)")) {
        const room = formula.closest(".stElementContainer").getBoundingClientRect();
        const source = formula.parentElement.querySelector("annotation").textContent;
        for (const part of formula.children) {
            if (part.getBoundingClientRect().right > room.right + 1) faults.push(`Cut: ${source}`);
        }
        for (const glyph of formula.querySelectorAll(":is(.mord, .mop, .mbin):not(:has(*))")) {
            const set = size(glyph) * glyph.currentCSSZoom;
            if (set < 14 && glyph.textContent) faults.push(`${set} px: ${source}`);
        }
    }
    for (const cell of main.querySelectorAll(".plain-table :is(th, td)")) {
        if (size(cell) < 14) faults.push(`${size(cell)} px: ${cell.textContent}`);
    }
    const sizes = new Set([...main.querySelectorAll(".st-key-pair .katex")].map(size));
    if (sizes.size > 1) faults.push(`A pair in sizes ${[...sizes]}`);
    return faults;
}"""


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def vote(page, choice):
    return page.locator(f'[data-choice="{choice}"]')


def upload_box(page, name="Upload your own"):
    return page.get_by_role("region", name=name).locator("input[type=file]")


def upload(page, name, content, to="Upload your own"):
    file = {"name": name, "mimeType": "text/csv", "buffer": content.encode()}
    upload_box(page, to).set_input_files(file)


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
    parts = page.locator(f".st-key-card-{card} annotation")
    expect(parts.first).to_be_attached()
    return [text.strip() for text in parts.all_text_contents()]


def typeset(formula):
    return [part.to_latex() for part in lay_out(formula.shown.tree)]


def in_address(page, name):
    return parse_qs(urlsplit(page.url).query)[name][0]


def faults(page):
    """Formulas that are cut off, under 14 px or unequal in a pair, and sideways scrolling."""
    page.evaluate("document.fonts.ready.then(() => {})")
    return page.evaluate(_FAULTS)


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
