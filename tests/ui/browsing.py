"""What a person does on the page, and what they see there."""

from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from plainfit.formula.layout import lay_out
from tests.support.simulated import eventually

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
# Streamlit sends a change in a later task, and draws what it receives in a later frame.
_AT_REST = """async () => {
    await new Promise((resolve) => setTimeout(resolve));
    await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    const visible = (selector) =>
        [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
    const width = (element) => element?.getBoundingClientRect().width;
    const isDrawn = (chart) => width(chart.querySelector("svg.marks, canvas"))
        <= width(chart.closest(".stElementContainer")) + 1;
    const moves = (animation) => animation.effect.getComputedTiming().endTime < Infinity;
    return visible('.stApp[data-test-script-state="notRunning"]').length > 0
        && !visible('[data-testid="stSkeleton"]').length
        && visible('[data-testid="stVegaLiteChart"]').every(isDrawn)
        && !document.getAnimations().some((each) => each.playState == "running" && moves(each))
        && document.fonts.status == "loaded";
}"""
_awaited = {}  # for each page, the kind of message that its server still owes it


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def vote(page, choice):
    return page.locator(f'[data-choice="{choice}"]')


def upload_box(page, name="Upload your own"):
    return page.get_by_role("region", name=name).locator("input[type=file]")


def upload(page, name, content, to="Upload your own"):
    file = {"name": name, "mimeType": "text/csv", "buffer": content.encode()}
    settle(page)
    upload_box(page, to).set_input_files(file)


def watch(page):
    """Follows the page's requests to be redrawn. Until a reply comes, nothing on it shows one."""

    def sent(frame):
        message = BackMsg.FromString(frame)
        if message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun:
            _awaited[page] = "new_session"

    def received(frame):
        message = ForwardMsg.FromString(frame)
        if (kind := message.WhichOneof("type")) == _awaited.get(page):
            ended = kind == "script_finished"
            cut_short = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
            _awaited[page] = None if ended and not cut_short else "script_finished"

    page.on("websocket", lambda ws: (ws.on("framesent", sent), ws.on("framereceived", received)))


def settle(page):
    """Waits until all that was asked for has been drawn, and nothing moves."""

    def at_rest():
        answered = not _awaited.get(page)
        return page.evaluate(_AT_REST) and answered and not _awaited.get(page)

    eventually(at_rest, seconds=30)


def click(target):
    """On a page at rest. One that moves between the press and the release loses the click."""
    expect(target).to_be_visible()
    settle(target.page)
    target.click()


def choose(page, label, option):
    box = page.get_by_role("combobox", name=label).first
    click(box)
    page.get_by_role("option", name=option, exact=True).click()
    # A list of several choices stays open, and Escape would clear a single choice.
    box.blur()
    settle(page)


def ready(page, number):
    """Waits for the pair with this number, and then for as long as a quick reader would."""
    expect(page.locator(f'.plain-ballot[data-number="{number}"]')).to_be_attached()
    page.wait_for_timeout(350)
    settle(page)


def shown(page, card):
    parts = page.locator(f".st-key-card-{card} annotation")
    expect(parts.first).to_be_attached()
    settle(page)
    return [text.strip() for text in parts.all_text_contents()]


def typeset(formula):
    return [part.to_latex() for part in lay_out(formula.shown.tree)]


def in_address(page, name):
    return parse_qs(urlsplit(page.url).query)[name][0]


def faults(page):
    """Formulas that are cut off, under 14 px or unequal in a pair, and sideways scrolling."""
    settle(page)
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


def fill(page, label, text):
    box = page.get_by_label(label, exact=True)
    settle(page)
    box.fill(text)
    box.blur()
    settle(page)


def download(page, label):
    settle(page)
    with page.expect_download() as started:
        page.get_by_test_id("stDownloadButton").filter(has_text=label).locator("button").click()
    return started.value.path()


def charts(page):
    return page.locator('[data-testid="stVegaLiteChart"] :is(svg.marks, canvas)')
