"""The compiled entry points. They release the GIL, and numba keeps them on disk."""

import hashlib
import math
from importlib.resources import files
from typing import Any

from plainfit.search.kernel.jit import entry_point
from plainfit.search.kernel.layout import (
    KINDS,
    LIKED,
    NAMES,
    PLAIN,
    SEARCHED,
    Archive,
    Pool,
    Vector,
)
from plainfit.search.kernel.programs import load
from plainfit.search.kernel.shelves import aim_at, shelve
from plainfit.search.kernel.steps import audition, step
from plainfit.search.kernel.traits import count_traits


def _compile(sources: str) -> tuple[Any, ...]:
    """numba's cache watches only this file and the closure, so the closure names the sources."""

    def run(
        benches: Vector, pool: Pool, probes: Pool, archive: Archive, work: int, candidates: int
    ) -> None:
        """Search until either budget is spent."""
        _ = sources
        bench = benches[0]
        bench.work = bench.candidates = 0
        while bench.work < work and bench.candidates < candidates:
            step(bench, pool, probes, archive)

    def admit(
        benches: Vector, pool: Pool, probes: Pool, archive: Archive, slots: Archive, steps: int
    ) -> None:
        """Fit programs from outside with so many tuning steps, and shelve them."""
        _ = sources
        bench = benches[0]
        aim_at(bench, archive, KINDS)
        for size in range(len(bench.bar)):
            bench.bar[size] = math.inf
        for index in range(len(slots)):
            bench.top = 0
            audition(bench, pool, probes, archive, load(bench, slots, index), steps)

    def merge(benches: Vector, archive: Archive, slots: Archive) -> None:
        """Shelve programs whose costs are known."""
        _ = sources
        bench = benches[0]
        for index in range(len(slots)):
            if slots[index].cost < math.inf:
                bench.top = 0
                program = load(bench, slots, index)
                for shelf in (KINDS, LIKED, PLAIN):
                    shelve(bench, archive, shelf, program, slots[index].cost, slots[index].error)

    def count(benches: Vector, slots: Archive, counts: Vector) -> None:
        """Fill in each program's traits."""
        _ = sources
        bench = benches[0]
        for index in range(len(slots)):
            bench.top = 0
            count_traits(bench, load(bench, slots, index), counts, index)

    return entry_point(run), entry_point(admit), entry_point(merge), entry_point(count)


def _digest() -> str:
    modules = sorted(files("plainfit.search.kernel").iterdir(), key=lambda path: path.name)
    digest = hashlib.sha256(b"".join(m.read_bytes() for m in modules if m.is_file()))
    for op in SEARCHED.values():
        rules = [_text(rule) for rule in (op.apply, op.slopes, op.range)]
        digest.update(repr((NAMES, op.arity, op.domain.name, rules)).encode())
    return digest.hexdigest()


def _text(rule: object) -> object:
    code = getattr(rule, "__code__", None)
    return (code.co_code, code.co_consts, code.co_names) if code else rule


run, admit, merge, count = _compile(_digest())
