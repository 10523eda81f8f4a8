"""Many visitors on the page at once, on a system of its own on loopback.

    python -m benchmarks.clients [--clients 40] [--browsers 3] [--seconds 60]

Each is a simulated participant of one study, who consents, starts, and answers at a steady pace.
A few are real Chromium pages, and the rest speak the page's websocket. It ends with a line of JSON.
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from playwright.sync_api import Browser, Page

from benchmarks.launched import Launched, chromium
from benchmarks.load import Figures, quantile, resources
from benchmarks.socket_client import SocketClient, open_socket
from benchmarks.stack import time_click
from benchmarks.study import Study
from benchmarks.watch import Watch

_SIDES = ("first", "second")
_MOST_ANSWERS = 500
_IS_READ = "performance.now() - document.querySelector('.plain-ballot').shownAt > 400"


@dataclass
class Waits:
    """In seconds: from Start to the first pair, and from each vote to the next pair."""

    first: list[float] = field(default_factory=list)
    next: list[float] = field(default_factory=list)


def by_socket(link: str, moments: Sequence[float], end: float, waits: Waits) -> None:
    """Arrives at the first moment, and votes at each of the others."""
    rng = random.Random(link)
    sleep_until(moments[0])
    with open_socket(link) as socket:
        client = SocketClient(socket, link)
        client.press("I agree")
        client.press("Start")
        sent = time.monotonic()
        client.next_pair()
        waits.first.append(time.monotonic() - sent)
        for moment in moments[1:]:
            if (shown := time.monotonic()) > end:
                break
            sleep_until(moment)
            sent = time.monotonic()
            client.vote(rng.choice(_SIDES), sent - shown)
            client.next_pair()
            waits.next.append(time.monotonic() - sent)


def consent(browser: Browser, link: str) -> Page:
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.set_default_timeout(120_000)
    page.goto(link)
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Start").wait_for()
    return page


def by_browser(pages: Sequence[Page], start: float, end: float, pace: float) -> Waits:
    """The pages take turns, evenly spread over each pace."""
    waits, rng, turn = Waits(), random.Random(0), 0
    while pages and max(moment := start + turn * pace / len(pages), time.monotonic()) < end:
        sleep_until(moment)
        page = pages[turn % len(pages)]
        if turn < len(pages):
            waits.first.append(time_click(page, '[class*="st-key-start"] button'))
        else:
            # A page that is late would otherwise vote too soon after its pair to be counted.
            page.wait_for_function(_IS_READ)
            waits.next.append(time_click(page, f'[data-choice="{rng.choice(_SIDES)}"]'))
        turn += 1
    return waits


def sleep_until(moment: float) -> None:
    time.sleep(max(moment - time.monotonic(), 0))


def summary(name: str, waits: Waits) -> Figures:
    clicks = [1000 * seconds for seconds in waits.next]
    return {
        f"{name}_p50_ms": quantile(clicks, 50),
        f"{name}_p95_ms": quantile(clicks, 95),
        f"{name}_first_question_max_s": quantile(waits.first, 100),
    }


def measure(stack: Launched, browser: Browser, options: argparse.Namespace) -> Figures:
    votes, pace = int(options.seconds / options.pace), options.pace
    # More answers are asked for than there is time for, so every vote leads to another pair.
    study = Study(stack, _MOST_ANSWERS)
    links = [stack.link.replace(stack.token, token) for token in study.tokens(options.clients)]
    pages = [consent(browser, link) for link in links[: options.browsers]]
    rest, socket_waits = links[options.browsers :], Waits()
    with closing(Watch(stack)) as watch, ThreadPoolExecutor(options.clients) as threads:
        start = time.monotonic()
        end = start + (votes + 1) * pace
        visits = [
            threads.submit(
                by_socket,
                link,
                [start + (vote + place / len(rest)) * pace for vote in range(votes + 1)],
                end,
                socket_waits,
            )
            for place, link in enumerate(rest)
        ]
        browser_waits = by_browser(pages, start, end, pace)
        errors = [repr(error) for visit in visits if (error := visit.exception())]
    used = resources(watch.samples, end)
    return {
        "clients": options.clients,
        "browsers": options.browsers,
        "seconds": options.seconds,
        **summary("browser", browser_waits),
        **summary("socket", socket_waits),
        "answers_acknowledged": len(browser_waits.next) + len(socket_waits.next),
        "answers_stored": study.stored().total(),
        "errors": errors,
        **{name: used[name] for name in ("memory_peak_mb", "memory_by_part_mb", "cores_by_part")},
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--clients", type=int, default=40, help="browsers included")
    parser.add_argument("--browsers", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--pace", type=float, default=3, help="seconds between a person's answers")
    options = parser.parse_args()
    if not 0 <= options.browsers <= options.clients or options.clients < 1:
        parser.error("there must be a client, and no more browsers than clients")
    if options.pace < 1 or not 1 <= options.seconds / options.pace < _MOST_ANSWERS:
        parser.error(
            f"the pace is at least 1 s, and the time holds 1 to {_MOST_ANSWERS - 1} answers"
        )
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Launched(Path(folder, "data"))) as stack,
        chromium() as browser,
    ):
        print(json.dumps(measure(stack, browser, options)))


if __name__ == "__main__":
    main()
