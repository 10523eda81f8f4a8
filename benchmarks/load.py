#!/usr/bin/env python
"""A study under load, on a system of its own on loopback. It ends with one line of JSON.

    benchmarks/load.py --alone 20                  the target
    benchmarks/load.py --seconds 1200 --alone 0    the soak
    benchmarks/load.py --until-broken --alone 0    the breaking point

Simulated participants arrive over half a minute, and answer at a steady pace. After the last answer
each does the survey and fetches their front. If time is left, someone new then takes their place.
"""

import argparse
import itertools
import json
import math
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

if not __package__:
    # Run by its path, it must find the package that it is in, rather than that package's modules.
    sys.path[0] = str(Path(__file__).resolve().parents[1])

import numpy as np
import psutil

from benchmarks.crowd import Guest, Visit, user_of
from benchmarks.launched import Launched
from benchmarks.study import Study
from benchmarks.watch import Sample, Watch
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.simulate.fronts import hypervolume
from plainfit.v1 import search_pb2
from plainfit.v1.common_pb2 import SearchSettings

Figures = dict[str, Any]

# The most that each figure may be.
TARGETS = {
    "p95_ms": 200,
    "first_question_max_s": 5,
    "result_wait_median_s": 5,
    "result_wait_p95_s": 20,
    "memory_peak_mb": 3000,
    "answers_lost": 0,
    "answers_doubled": 0,
    "errors": 0,
}
LEAST_HYPERVOLUME_SHARE = 0.95
# Past any of these, a crowd is too large.
BREAKING = {"p95_ms": 200, "result_wait_p95_s": 30, "errors": 0}
_GROWTH, _MOST_STEPS = 1.25, 10


def invite(study: Study, numbers: Sequence[int]) -> list[Guest]:
    links = zip(study.tokens(len(numbers)), numbers, strict=True)
    return [Guest(study.join(token), number, study.variables) for token, number in links]


def crowd(study: Study, count: int, options: argparse.Namespace) -> list[Visit]:
    guests, newcomers = invite(study, range(count)), itertools.count(count)
    start = time.monotonic()
    end, arrivals = (
        start + options.seconds,
        np.random.default_rng(0).uniform(0, options.arrival, count),
    )

    def fill(place: int) -> list[Visit]:
        time.sleep(max(start + arrivals[place] - time.monotonic(), 0))
        visits = [guests[place].take_part(options.pace, math.inf)]
        while time.monotonic() + options.pace < end and not visits[-1].error:
            [guest] = invite(study, [next(newcomers)])
            visits.append(guest.take_part(options.pace, end))
        return visits

    with ThreadPoolExecutor(count) as threads:
        return [visit for visits in threads.map(fill, range(count)) for visit in visits]


def measure(count: int, options: argparse.Namespace) -> Figures:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Launched(Path(folder, "data"), f"--replicas=search={options.searchers}")) as stack,
    ):
        if options.pin:
            pin(stack)
        answers, search = options.answers, SearchSettings(preset=options.preset)
        if options.preset == "paper":
            search.duration_seconds = math.ceil(answers * options.pace)
        study = Study(stack, answers, options.table, search, forms=options.forms)
        say(f"{count} participants give {answers} answers each")
        with closing(Watch(stack)) as watch:
            visits = crowd(study, count, options)
        figures = {"participants": count, "seconds": options.seconds, "runs": len(visits)}
        figures |= waiting(visits) | keeping(visits, study.stored())
        figures |= resources(watch.samples, max(visit.stopped for visit in visits))
        files = stack.data_dir.rglob("*.blk")
        figures["store_mb"] = round(sum(path.stat().st_size for path in files) / 1e6, 1)
        missed = [name for name, most in TARGETS.items() if (figures[name] or 0) > most]
        if pairs := against_alone(study, visits, options):
            shares, controls = zip(*pairs, strict=True)
            figures["hypervolume_shares"] = [round(share, 3) for share in shares]
            if options.control:
                figures["hypervolume_shares_alone_again"] = [round(x, 3) for x in controls]
            figures["hypervolume_share_mean"] = round(float(np.mean(shares)), 3)
            figures["hypervolume_share_min"] = round(min(shares), 3)
            close = sum(share >= LEAST_HYPERVOLUME_SHARE for share in shares)
            figures["hypervolume_shares_close"] = close
            missed += ["hypervolume_shares_close"] * (close < 0.9 * len(shares))
        return figures | {"missed": missed}


def pin(stack: Launched) -> None:
    """Everything onto the first core, but each further search replica onto one of its own."""
    everything = [psutil.Process(), psutil.Process(stack.process.pid), *stack.children()]
    further = [each for each in everything if "plainfit_search" in each.cmdline()][1:]
    cores = sorted(os.sched_getaffinity(0))
    for process in everything:
        core = cores[further.index(process) + 1 if process in further else 0]
        for thread in process.threads():
            os.sched_setaffinity(thread.id, {core})


def waiting(visits: Sequence[Visit]) -> Figures:
    def spread(name: str, seconds: Sequence[float]) -> Figures:
        shares = {"median": 50, "p95": 95, "max": 100}
        return {f"{name}_{key}_s": quantile(seconds, share) for key, share in shares.items()}

    waits = [1000 * wait for visit in visits for wait in visit.waits]
    firsts = [v.first_question_seconds for v in visits if v.first_question_seconds is not None]
    results = [v.result_seconds for v in visits if v.result_seconds is not None]
    return (
        {f"p{share}_ms": quantile(waits, share) for share in (50, 95, 99)}
        | spread("first_question", firsts)
        | spread("result_wait", results)
    )


def keeping(visits: Sequence[Visit], stored: Counter[tuple[str, int, str]]) -> Figures:
    acknowledged = [(visit.run_id, *answer) for visit in visits for answer in visit.acknowledged]
    errors = Counter(visit.error for visit in visits if visit.error)
    for error, count in errors.items():
        say(f"{count} stopped at: {error}")
    return {
        "answers_acknowledged": len(acknowledged),
        "answers_stored": stored.total(),
        "answers_lost": sum(answer not in stored for answer in acknowledged),
        "answers_doubled": stored.total() - len(stored),
        "errors": errors.total(),
    }


def resources(samples: Sequence[Sample], answered_at: float) -> Figures:
    minutes = np.array([sample.time - samples[0].time for sample in samples]) / 60
    memory = np.array([sum(sample.megabytes.values()) for sample in samples])
    busy = [sample for sample in samples if sample.time <= answered_at]
    first, last, late = busy[0], busy[-1], slice(len(busy) // 2, len(busy))
    seconds = max(last.time - first.time, 1)
    # The first half fills the caches.
    slope = np.polyfit(minutes[late], memory[late], 1)[0] if len(busy) > 3 else None
    return {
        "memory_peak_mb": round(memory.max()),
        "memory_by_part_mb": {
            part: round(size) for part, size in samples[int(memory.argmax())].megabytes.items()
        },
        "memory_by_minute_mb": [
            round(memory[minutes // 1 == minute].max()) for minute in np.unique(minutes // 1)
        ],
        "memory_late_mb_per_minute": slope and round(slope, 1),
        "answering_s": round(seconds, 1),
        "cores_by_part": {
            part: round((used - first.cpu_seconds.get(part, 0)) / seconds, 3)
            for part, used in last.cpu_seconds.items()
        },
    }


def against_alone(
    study: Study, visits: Sequence[Visit], options: argparse.Namespace
) -> list[tuple[float, float]]:
    """For a random sample, the hypervolume in the crowd as a share of that with nobody else.

    Beside each is the same share for a second run alone, which shows what chance does, or NaN.
    """

    def alone(number: int) -> search_pb2.Front:
        say(f"participant {number} again, alone")
        # A participant's search does not run between their answers, so the pace cannot matter.
        pace = options.pace * (options.preset == "paper")
        visit = invite(study, [number])[0].take_part(pace, math.inf)
        if not visit.front:
            raise RuntimeError(visit.error)
        return visit.front

    served = [(visit.number, visit.front) for visit in visits if visit.front]
    shares = []
    for place in np.random.default_rng(0).permutation(len(served))[: options.alone]:
        number, front = served[place]
        share = partial(hypervolume_share, number, study.variables, whole=alone(number))
        shares.append((share(front), share(alone(number)) if options.control else math.nan))
    return shares


def hypervolume_share(
    number: int, variables: Sequence[str], front: search_pb2.Front, whole: search_pb2.Front
) -> float:
    """By the true score and training R2, from (the worst score, linear regression's R2 - 0.1)."""
    user = user_of(number, variables)
    scores = [
        user.score(from_wire(e.bare if e.HasField("bare") else e.formula) for e in each.entries)
        for each in (front, whole)
    ]
    worst, floor = min(map(min, scores)), whole.baseline.train_r2 - 0.1
    ours, theirs = (
        hypervolume([entry.train_r2 - floor for entry in each.entries], score - worst)
        for each, score in zip((front, whole), scores, strict=True)
    )
    return ours / theirs if theirs else 1.0


def until_broken(options: argparse.Namespace) -> Figures:
    """The figures of the first load that is too large, and the last load that was not."""
    held, count = None, options.participants
    for _ in range(_MOST_STEPS):
        figures = measure(count, options)
        say(json.dumps(figures))
        if any(figures[name] > most for name, most in BREAKING.items()):
            return figures | {"holds_at": held, "breaks_at": count}
        held, count = count, math.ceil(count * _GROWTH)
    return figures | {"holds_at": held, "breaks_at": None}


def quantile(values: Sequence[float], share: float) -> float | None:
    return round(float(np.percentile(values, share)), 1) if values else None


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--participants", type=int, default=100)
    parser.add_argument("--answers", type=int, default=20)
    parser.add_argument("--arrival", type=float, default=30, help="seconds until all have come")
    parser.add_argument("--seconds", type=float, default=0, help="for which newcomers take over")
    parser.add_argument("--searchers", type=int, default=1, help="replicas of the search service")
    parser.add_argument("--pin", action="store_true", help="one core for all but further replicas")
    parser.add_argument("--pace", type=float, default=3, help="seconds between a person's answers")
    parser.add_argument("--table", type=Path, help="with the target last; else the built-in one")
    parser.add_argument("--forms", nargs="+", default=[], help="such as any; else formulas alone")
    parser.add_argument("--preset", choices=("default", "paper"), default="default")
    parser.add_argument(
        "--alone", type=int, default=2, help="how many then take part again, one at a time"
    )
    parser.add_argument("--control", action="store_true", help="each of those goes alone twice")
    parser.add_argument(
        "--until-broken",
        action="store_true",
        help="add a quarter more participants until the wait passes 30 s or the click 200 ms",
    )
    options = parser.parse_args()
    if min(options.participants, options.answers, options.pace) <= 0 or options.alone < 0:
        parser.error("participants, answers and pace must be above zero, and alone not below it")
    figures = (
        until_broken(options) if options.until_broken else measure(options.participants, options)
    )
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
