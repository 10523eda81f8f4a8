"""Measures the running system from a real browser.

    python -m benchmarks.stack [TABLE.csv] [--answers 40] [--runs 3] [--form "A formula"]

A table's last numeric column is the target. With no table, the built-in one is used.
"""

import argparse
import random
import re
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil
from playwright.sync_api import Page

from benchmarks.launched import Launched, chromium
from plainfit.runtime.kernels import load_kernels
from plainfit_feedback.runs.plans import ANSWER_GOAL
from plainfit_ui.start.task_form import ANY_FORM

# A quick reader. Each answer wakes the search, so at this pace it is busy at most clicks.
_THINKING_SECONDS = (0.4, 0.9)
_BALLOT = ".plain-ballot[data-number]"

# From the click to the first frame drawn with another question, by the browser's own clock.
# Looking in every frame instead would take the browser's time from the work being measured.
_TIME_CLICK = """([button, ballot]) => new Promise((resolve, reject) => {
    const question = () => document.querySelector(ballot)?.dataset.number;
    const before = question(), start = performance.now();
    const observer = new MutationObserver(() => {
        // A formula has to be typeset. A card, a tree or a list of rules is plain HTML.
        const typeset = ["first", "second"].every((side) => document.querySelector(
            `.st-key-card-${side} .katex, .st-key-card-${side}:not(:has(.stMarkdown)) .stHtml`));
        if (!typeset || !question() || question() == before) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve((performance.now() - start) / 1000)));
    });
    const changes = { subtree: true, childList: true, attributeFilter: ["data-number"] };
    observer.observe(document.body, changes);
    setTimeout(() => reject(new Error("No question came within two minutes.")), 120000);
    document.querySelector(button).click();
})"""


def time_click(page: Page, button: str) -> float:
    return float(page.evaluate(_TIME_CLICK, [button, _BALLOT]))


def memory(stack: Launched) -> tuple[int, int]:
    """Bytes resident in each process, summed; and the same with shared pages counted once."""
    processes = [psutil.Process(stack.process.pid), *stack.children()]
    sizes = [process.memory_full_info() for process in processes]
    return sum(size.rss for size in sizes), sum(size.pss for size in sizes)


def start_run(page: Page, stack: Launched, table: Path | None, max_size: int, form: str) -> float:
    page.goto(f"{stack.link}&page=start")
    if table:
        box = page.get_by_role("region", name="Upload your own")
        box.locator("input[type=file]").set_input_files(table)
        page.get_by_text(f"{table.name}:").wait_for()
    page.get_by_role("radiogroup", name="Form").get_by_text(form).click()
    # Settings of its own, so that no run is handed the taste-free search of the one before.
    page.get_by_text("Limits on the formulas").click()
    page.get_by_label("Largest size", exact=True).fill(str(max_size))
    page.keyboard.press("Enter")
    page.wait_for_timeout(1500)
    return time_click(page, ".st-key-start button")


def answer(page: Page, count: int, rng: random.Random) -> list[float]:
    seconds = []
    for number in range(1, count + 1):
        page.wait_for_timeout(1000 * rng.uniform(*_THINKING_SECONDS))
        side = f'[data-choice="{rng.choice(["first", "second"])}"]'
        if number == ANSWER_GOAL:
            # This answer leads to a pause, not to a pair.
            page.locator(side).click()
            page.get_by_role("button", name="Go on answering").click()
            page.locator(_BALLOT).wait_for(state="attached")
        else:
            seconds.append(time_click(page, side))
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, nargs="?")
    parser.add_argument("--answers", type=int, default=40, help="in each run")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--form", default=ANY_FORM, help="as the page names it")
    arguments = parser.parse_args()
    load_kernels()
    rng = random.Random(0)

    with tempfile.TemporaryDirectory() as folder:
        began, uncompiled = time.monotonic(), {"NUMBA_CACHE_DIR": f"{folder}/cache"}
        with closing(Launched(Path(folder, "new"), env=uncompiled)) as stack, chromium() as browser:
            link = time.monotonic() - began
            first = start_run(browser.new_page(), stack, arguments.table, 40, arguments.form)
        print(f"With nothing compiled     {link:6.1f} s to the link, {first:.1f} s to a question")
        starts = []
        for _ in range(arguments.runs):
            began = time.monotonic()
            with closing(Launched(Path(folder, "data"))):
                starts.append(time.monotonic() - began)

        firsts, clicks, results, sizes = [], [], [], []
        with closing(Launched(Path(folder, "data"))) as stack, chromium() as browser:
            page = browser.new_page(viewport={"width": 1280, "height": 900})
            page.set_default_timeout(120_000)
            for run in range(arguments.runs):
                firsts.append(start_run(page, stack, arguments.table, 40 - run, arguments.form))
                clicks += answer(page, arguments.answers, rng)
                sizes.append(memory(stack))
                began = time.monotonic()
                page.get_by_role("button", name="See my result").click()
                page.get_by_text(re.compile("The best so far|Recommended")).first.wait_for()
                results.append(time.monotonic() - began)
                page.get_by_text("Predicted against actual").wait_for()
                page.get_by_role("button", name="Explain a row").click()
                page.get_by_text("With these values").wait_for()
                sizes.append(memory(stack))

    p50, p95 = statistics.median(clicks), statistics.quantiles(clicks, n=20)[-1]
    worst = f"worst of {arguments.runs}"
    print(f"plainfit up to its link   {max(starts):6.1f} s   (target 10; {worst})")
    print(f"Start to first question   {max(firsts):6.2f} s   (target 2; {worst})")
    print(
        f"Click to next pair, p95   {1000 * p95:6.0f} ms  "
        f"(target 150; median {1000 * p50:.0f}; {len(clicks)} clicks)"
    )
    print(f"To a first result         {max(results):6.2f} s   (target 1; {worst})")
    summed, once = (most / 1e9 for most in max(sizes))
    print(f"Memory, highest seen      {once:6.2f} GB  (target 1.5; summed RSS {summed:.2f})")


if __name__ == "__main__":
    main()
