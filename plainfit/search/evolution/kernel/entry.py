"""The compiled entry points. They release the GIL, and numba keeps them on disk."""

import hashlib
import math
from importlib.resources import files
from typing import Any

from plainfit.search.evolution.kernel.jit import entry_point
from plainfit.search.evolution.kernel.layout import (
    KINDS,
    LIKED,
    NAMES,
    PLAIN,
    SEARCHED,
    Archive,
    Pool,
    Vector,
)
from plainfit.search.evolution.kernel.partitions import aim_at, insert
from plainfit.search.evolution.kernel.programs import load
from plainfit.search.evolution.kernel.steps import fit_and_insert, step
from plainfit.search.evolution.kernel.traits import count_traits


def _compile(sources: str) -> tuple[Any, ...]:
    """numba's cache watches only this file and the closure, so the closure names the sources."""

    def run(
        workspaces: Vector, pool: Pool, probes: Pool, archive: Archive, work: int, candidates: int
    ) -> None:
        """Search until either budget is spent."""
        _ = sources
        workspace = workspaces[0]
        workspace.work = workspace.candidates = 0
        while workspace.work < work and workspace.candidates < candidates:
            step(workspace, pool, probes, archive)

    def admit(
        workspaces: Vector, pool: Pool, probes: Pool, archive: Archive, slots: Archive, steps: int
    ) -> None:
        """Fit programs from outside with so many tuning steps, and insert them."""
        _ = sources
        workspace = workspaces[0]
        aim_at(workspace, archive, KINDS)
        for size in range(len(workspace.bar)):
            workspace.bar[size] = math.inf
        for index in range(len(slots)):
            workspace.top = 0
            fit_and_insert(workspace, pool, probes, archive, load(workspace, slots, index), steps)

    def merge(workspaces: Vector, archive: Archive, slots: Archive) -> None:
        """Insert programs whose costs are known."""
        _ = sources
        workspace = workspaces[0]
        for index in range(len(slots)):
            if slots[index].cost < math.inf:
                workspace.top = 0
                program = load(workspace, slots, index)
                for partition in (KINDS, LIKED, PLAIN):
                    insert(
                        workspace,
                        archive,
                        partition,
                        program,
                        slots[index].cost,
                        slots[index].error,
                    )

    def count(workspaces: Vector, slots: Archive, counts: Vector) -> None:
        """Fill in each program's traits."""
        _ = sources
        workspace = workspaces[0]
        for index in range(len(slots)):
            workspace.top = 0
            count_traits(workspace, load(workspace, slots, index), counts, index)

    return entry_point(run), entry_point(admit), entry_point(merge), entry_point(count)


def _digest() -> str:
    modules = sorted(
        files("plainfit.search.evolution.kernel").iterdir(), key=lambda path: path.name
    )
    digest = hashlib.sha256(b"".join(m.read_bytes() for m in modules if m.is_file()))
    for op in SEARCHED.values():
        rules = [_text(rule) for rule in (op.apply, op.slopes, op.range)]
        digest.update(repr((NAMES, op.arity, op.domain.name, rules)).encode())
    return digest.hexdigest()


def _text(rule: object) -> object:
    code = getattr(rule, "__code__", None)
    return (code.co_code, code.co_consts, code.co_names) if code else rule


run, admit, merge, count = _compile(_digest())
