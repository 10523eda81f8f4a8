"""One step: pick a parent, shortlist changes to it, and fit and shelve the best."""

import math

from plainfit.search.kernel.chance import uniform
from plainfit.search.kernel.guards import guarded_error, is_safe, wildness
from plainfit.search.kernel.jit import kernel
from plainfit.search.kernel.knowledge import suits_shape
from plainfit.search.kernel.layout import (
    ERROR_FLOOR,
    FORBIDDEN,
    KINDS,
    LIKED,
    N_SHELVES,
    N_SHORTLISTED,
    NURSERY,
    PLAIN,
    Archive,
    Bench,
    Pool,
    Span,
)
from plainfit.search.kernel.least_squares import fit
from plainfit.search.kernel.programs import (
    copy,
    find_intercept,
    intercept,
    load,
    random_term,
    subtree,
    without,
)
from plainfit.search.kernel.reshaping import edit, expand, gather, link, toggle_intercept
from plainfit.search.kernel.shelves import (
    aim_at,
    bar,
    cell,
    describe,
    find_place,
    pick,
    shelve,
    suits,
)
from plainfit.search.kernel.shortlisting import shortlist_growth, shortlist_terms, was_tried
from plainfit.search.kernel.tuning import TUNING


@kernel
def step(bench: Bench, pool: Pool, probes: Pool, archive: Archive) -> None:
    bench.top = 0
    bench.work += TUNING.step_work
    before = bench.candidates
    dice = uniform(bench) - TUNING.nursery_share
    shelf = NURSERY if dice < 0 else PLAIN if dice < TUNING.plain_share else KINDS
    if bench.steered and uniform(bench) < TUNING.liked_share:
        shelf = LIKED
    aim_at(bench, archive, shelf)
    if shelf == NURSERY:
        _tend_nursery(bench, archive)
    stray = shelf == LIKED and uniform(bench) < TUNING.stray_parents
    parent = _member(bench, archive, KINDS if stray else shelf)
    stray = (shelf == KINDS or shelf == PLAIN) and uniform(bench) < TUNING.stray_donors
    donor = _member(bench, archive, (NURSERY if shelf == KINDS else KINDS) if stray else shelf)
    for k in range(N_SHORTLISTED):
        bench.margins[k] = -math.inf
    _propose(bench, pool, parent, donor)
    # An edited child counts too, so a budget runs out even when the limits allow nothing.
    bench.candidates = max(bench.candidates, before + 1)
    for k in range(N_SHORTLISTED):
        if bench.margins[k] > (-math.inf if k == 0 else TUNING.near_miss):
            program = (bench.shortlist[k, 0], bench.shortlist[k, 1])
            was_tried(bench, program, True)
            audition(bench, pool, probes, archive, program, TUNING.tuning_steps)


@kernel
def _member(bench: Bench, archive: Archive, shelf: int) -> Span:
    index = pick(bench, archive, shelf)
    return load(bench, archive, index) if index >= 0 else intercept(bench, 0.0)


@kernel
def _propose(bench: Bench, pool: Pool, parent: Span, donor: Span) -> None:
    """Fill the shortlist with the parent's most promising children."""
    dice = uniform(bench)
    if dice < TUNING.edit_share:
        if uniform(bench) < 0.15:
            child = link(bench, parent, bench.mean)
        else:
            child = edit(
                bench, gather(bench, parent, 0.5) if uniform(bench) < 0.1 else parent, donor
            )
        size, _, _, kind = describe(bench, child)
        if size < FORBIDDEN and suits(bench.shelf, kind) and not was_tried(bench, child, False):
            bench.margins[0] = 0.0
            bench.shortlist[0, 0], bench.shortlist[0, 1] = copy(bench, child)
        return
    dice = uniform(bench)
    gathered = dice < 0.12 and bench.shelf != PLAIN
    if gathered:
        parent = gather(bench, parent, 1.0 if dice < 0.05 else 0.5)
    elif 0.12 <= dice < 0.18:
        parent = expand(bench, parent)
    elif 0.18 <= dice < 0.3:
        parent = without(bench, parent, random_term(bench, parent))
    found = find_intercept(bench, parent)
    if uniform(bench) < (0.08 if found[0] < found[1] else 0.2):
        parent = toggle_intercept(bench, parent)
    dice = uniform(bench)
    if dice < TUNING.growth_share and parent[0] < parent[1]:
        shortlist_growth(bench, pool, parent, donor)
        return
    term = (parent[1], parent[1])
    if dice > TUNING.growth_share + TUNING.new_term_share and parent[0] < parent[1]:
        term = subtree(bench, parent[1] - 1) if gathered else random_term(bench, parent)
    old = (term[0], max(term[0], term[1] - 1))
    shortlist_terms(bench, pool, without(bench, parent, term), old, donor)


@kernel
def audition(
    bench: Bench, pool: Pool, probes: Pool, archive: Archive, program: Span, steps: int
) -> None:
    """Fit the program, and shelve it wherever it earns a place."""
    size, charge, liking, kind = describe(bench, program)
    if size == FORBIDDEN:
        return
    error = fit(bench, pool, program, math.exp(bar(bench, size, liking) - charge), steps)
    if error == math.inf or bench.rank > (bench.n_rows + 1) // 2:
        return
    # The guards only add cost, so most programs are turned away before them.
    if not _wanted(bench, archive, math.log(error + ERROR_FLOOR) + charge, size, liking, kind):
        return
    cost = math.log(guarded_error(bench, pool, error) + ERROR_FLOOR) + charge
    if not _wanted(bench, archive, cost, size, liking, kind):
        return
    if not (bench.vouched or is_safe(bench, pool, program)):
        return
    if not suits_shape(bench, probes, program):
        return
    if error > ERROR_FLOOR:
        cost += wildness(bench, probes, program)
    for shelf in range(N_SHELVES):
        if shelf != NURSERY or bench.shelf == NURSERY:
            shelve(bench, archive, shelf, program, cost, error)


@kernel
def _wanted(
    bench: Bench, archive: Archive, cost: float, size: int, liking: float, kind: int
) -> bool:
    wanted = False
    for shelf in range(N_SHELVES):
        if shelf != NURSERY or bench.shelf == NURSERY:
            wanted |= find_place(bench, archive, shelf, cost, size, liking, kind) >= 0
    return wanted


@kernel
def _tend_nursery(bench: Bench, archive: Archive) -> None:
    """Empty the nursery once it has stopped improving."""
    level = 0.0
    for size in range(1, bench.max_size + 1):
        level += bench.bar[size] / bench.max_size
    bench.nursery_idle += 1
    if level < bench.nursery_best - TUNING.nursery_progress:
        bench.nursery_best, bench.nursery_idle = level, 0
    if bench.nursery_idle < TUNING.nursery_patience:
        return
    for size in range(bench.max_size + 1):
        first, end = cell(bench, NURSERY, size)
        for index in range(first, end):
            archive[index].cost = math.inf
    bench.nursery_round += 1
    bench.nursery_best, bench.nursery_idle = math.inf, 0
    aim_at(bench, archive, NURSERY)
