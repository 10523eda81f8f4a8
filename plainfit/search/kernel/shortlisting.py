"""Scoring a batch of changes against one residual, so that only the best few need a full fit."""

import math

from plainfit.search.kernel import vectors
from plainfit.search.kernel.chance import below, uniform
from plainfit.search.kernel.interpreter import forward
from plainfit.search.kernel.jit import kernel
from plainfit.search.kernel.knowledge import suits_units
from plainfit.search.kernel.layout import (
    ADD,
    ARENA,
    BASIS,
    CONST,
    DIV,
    ERROR_FLOOR,
    EXP,
    FORBIDDEN,
    LOG,
    MAX_NODES,
    MUL,
    N_SEEN,
    N_SHORTLISTED,
    NURSERY,
    ONE,
    PIECE,
    PLAIN,
    RAISE,
    RESIDUAL,
    ROOTS,
    SCRATCH,
    SLOPES,
    SQRT,
    SUB,
    UNIT,
    WEIGHT,
    Bench,
    Pool,
    Span,
)
from plainfit.search.kernel.least_squares import linearise, project_residual, solve
from plainfit.search.kernel.programs import (
    chain,
    copy,
    count_constants,
    fingerprint,
    is_draw,
    is_number,
    join,
    node,
    random_subtree,
    scale_is_free,
    splice,
    tally,
    with_number,
    wrap,
)
from plainfit.search.kernel.shelves import bar, describe, suits
from plainfit.search.kernel.traits import is_plain
from plainfit.search.kernel.tuning import TUNING
from plainfit.search.kernel.variation import combine, mutate, piece


@kernel
def shortlist_terms(bench: Bench, pool: Pool, rest: Span, old: Span, donor: Span) -> None:
    """Shortlist `rest` plus one new term: a change to the tree `old`, unless that is empty."""
    error = _prepare(bench, pool, rest, False)
    size, charge, liking = tally(bench, rest)
    for _ in range(TUNING.batch if error < math.inf and size <= bench.max_size else 0):
        top = bench.top
        if top > ARENA // 2:
            break
        term = wrap(bench, _new_tree(bench, rest, old, donor), WEIGHT, 0.0)
        more, dearer, nicer = tally(bench, term)
        bench.work += TUNING.candidate_work
        kept = False
        fits = size + more - 3 <= bench.max_size and term[1] - term[0] <= MAX_NODES
        if fits and (bench.shelf != PLAIN or is_plain(bench, term)) and suits_units(bench, term):
            vectors.multiply(pool, SCRATCH, forward(bench, pool, term, True, False), ROOTS)
            along, length = _against_residual(bench, pool)
            left = error - along * along / length
            if _promising(bench, size + more - 1, charge + dearer, liking + nicer, left):
                kept = _shortlist(bench, chain(bench, rest, term), left)
            bench.op[term[1] - 1], bench.value[term[1] - 1] = UNIT, math.copysign(1.0, along)
            left = error - 2 * abs(along) + length
            if left < error:
                more, dearer, nicer = tally(bench, term)
                if _promising(bench, size + more - 1, charge + dearer, liking + nicer, left):
                    kept |= _shortlist(bench, chain(bench, rest, term), left)
        if not kept:
            bench.top = top


@kernel
def _new_tree(bench: Bench, rest: Span, old: Span, donor: Span) -> Span:
    dice = uniform(bench)
    if old[0] < old[1] and dice < 0.8:
        tree = old
    elif dice > 0.88 or (old[0] == old[1] and dice > 0.6):
        return piece(bench, donor)
    else:
        tree = random_subtree(bench, rest if rest[0] < rest[1] and uniform(bench) < 0.6 else donor)
        if is_number(bench.op[tree[1] - 1]):
            return combine(bench, piece(bench, donor), piece(bench, donor))
    tree = mutate(bench, tree, donor)
    if uniform(bench) < 0.2 and _has_no_draws(bench, tree):
        return mutate(bench, tree, donor)
    return tree


@kernel
def _has_no_draws(bench: Bench, tree: Span) -> bool:
    """A draw reads its neighbours, so a tree that holds one must not be cut up."""
    for i in range(tree[0], tree[1]):  # noqa: SIM110 - numba has no generator expressions
        if is_draw(bench.op[i]):
            return False
    return True


@kernel
def shortlist_growth(bench: Bench, pool: Pool, program: Span, donor: Span) -> None:
    """Shortlist ways to grow inside a term: p + c*piece, p*(1 + c*piece) or p*piece**c.

    At c = 0 the part p has not changed, so the derivative by c says how much each would gain.
    """
    error = _prepare(bench, pool, program, True)
    size, charge, liking = tally(bench, program)
    spare = PIECE + MAX_NODES - 1
    for _ in range(TUNING.batch if error < math.inf else 0):
        top = bench.top
        if top > ARENA // 2:
            break
        part, adding = random_subtree(bench, program), uniform(bench) < 0.5
        at = part[1] - 1 - program[0]
        shifting = adding and uniform(bench) < 0.15
        raising = bench.size[RAISE] < FORBIDDEN and uniform(bench) < TUNING.raising_share
        adding, shifting = adding and not raising, shifting and not raising
        itself = raising and uniform(bench) < 0.5  # The piece is p, which becomes p**(1 + c).
        if shifting:
            new = node(bench, ONE, 1.0)
        else:
            new = copy(bench, part if itself else piece(bench, donor))
        more, dearer, nicer = (-1, 0.0, 0.0) if itself else tally(bench, new)
        sound = suits_units(bench, new)
        if raising:
            new, dearer = wrap(bench, new, LOG, 0.0), dearer + bench.charge[RAISE]
        grown = size + more + (0 if shifting else 2)
        bench.work += TUNING.candidate_work
        kept = False
        if sound and grown <= bench.max_size and new[1] - new[0] < MAX_NODES:
            values = forward(bench, pool, new, True, False)
            if adding:
                vectors.multiply(pool, SCRATCH, values, SLOPES + at)
            else:
                vectors.multiply(pool, spare, values, SLOPES + at)
                vectors.multiply(pool, SCRATCH, spare, bench.row[at])
            along, length = _against_residual(bench, pool)
            left, c = error - along * along / length, along / length
            if _promising(bench, grown, charge + dearer, liking + nicer, left):
                if shifting:
                    new = with_number(bench, part, ADD, CONST, c)
                elif raising:
                    new = with_number(bench, (new[0], new[1] - 1), RAISE, CONST, c + itself)
                    new = new if itself else join(bench, part, MUL, new)
                elif adding:
                    new = _added(bench, part, new, c)
                else:
                    low, high = vectors.extremes(pool, values)
                    free = scale_is_free(bench, program, part)
                    new = _multiplied(bench, part, new, c, max(-low, high), free)
                kept = _shortlist(bench, splice(bench, program, part, new), left)
        if not kept:
            bench.top = top


@kernel
def _added(bench: Bench, part: Span, new: Span, c: float) -> Span:
    if 0.5 < abs(c) < 2 and uniform(bench) < 0.5:
        return join(bench, part, ADD if c > 0 else SUB, new)
    return join(bench, part, ADD, with_number(bench, new, MUL, CONST, c))


@kernel
def _multiplied(bench: Bench, part: Span, new: Span, c: float, reach: float, free: bool) -> Span:
    """The part times one of several factors that all start out as 1 + c*new."""
    shape = below(bench, 8)
    if shape == 0 and bench.size[EXP] < FORBIDDEN:
        return join(bench, part, MUL, wrap(bench, with_number(bench, new, MUL, CONST, c), EXP, 0.0))
    dividing = shape >= 5 and bench.size[DIV] < FORBIDDEN
    rooted = (shape == 1 or shape == 7) and bench.size[SQRT] < FORBIDDEN
    c *= (-1.0 if dividing else 1.0) * (2.0 if rooted else 1.0)
    if dividing or rooted:
        c = max(c, -0.7 / reach)  # Start clear of the pole.
    if free:
        new = join(bench, node(bench, CONST, 1 / abs(c)), ADD if c > 0 else SUB, new)
    else:
        new = with_number(bench, with_number(bench, new, MUL, CONST, c), ADD, ONE, 1.0)
    return join(
        bench, part, DIV if dividing else MUL, wrap(bench, new, SQRT, 0.0) if rooted else new
    )


@kernel
def _prepare(bench: Bench, pool: Pool, program: Span, everywhere: bool) -> float:
    """Project the program out of the target, as if its constants could follow any change."""
    if program[1] - program[0] > MAX_NODES:
        return math.inf
    error = solve(bench, pool, program, False)
    if error < math.inf:
        error -= linearise(bench, pool, program, everywhere)
        project_residual(bench, pool)
    return error


@kernel
def _against_residual(bench: Bench, pool: Pool) -> tuple[float, float]:
    """The scratch row's product with the residual, and its squared length outside the basis."""
    bench.candidates += 1
    bench.work += pool.shape[1] * (3 + bench.rank // 2)
    whole = vectors.dot(pool, SCRATCH, SCRATCH)
    if not 0 < whole < 1e200:
        return math.nan, math.nan
    length = whole - vectors.squared_shadow(pool, SCRATCH, BASIS, bench.rank)
    if not length > 1e-12 * whole:
        return math.nan, math.nan
    return vectors.dot(pool, SCRATCH, RESIDUAL) / bench.spread, length / bench.spread


@kernel
def _margin(bench: Bench, size: int, charge: float, liking: float, error: float) -> float:
    return bar(bench, size, liking) - math.log(max(error, 0.0) + ERROR_FLOOR) - charge


@kernel
def _promising(bench: Bench, size: int, charge: float, liking: float, error: float) -> bool:
    if size > bench.max_size or math.isnan(error):
        return False
    return bool(_margin(bench, size, charge, liking, error) > bench.margins[N_SHORTLISTED - 1])


@kernel
def _shortlist(bench: Bench, program: Span, error: float) -> bool:
    size, charge, liking, kind = describe(bench, program)
    if size == FORBIDDEN or not suits(bench.shelf, kind) or was_tried(bench, program, False):
        return False
    margin = _margin(bench, size, charge, liking, error)
    place = N_SHORTLISTED
    while place > 0 and margin > bench.margins[place - 1] - 1e-9:
        place -= 1
        if margin < bench.margins[place] + 1e-9:
            return False  # The same formula in another order.
    for k in range(N_SHORTLISTED - 1, place, -1):
        bench.margins[k] = bench.margins[k - 1]
        bench.shortlist[k, 0], bench.shortlist[k, 1] = (
            bench.shortlist[k - 1, 0],
            bench.shortlist[k - 1, 1],
        )
    if place < N_SHORTLISTED:
        bench.margins[place] = margin
        bench.shortlist[place, 0], bench.shortlist[place, 1] = program
    return place < N_SHORTLISTED


@kernel
def was_tried(bench: Bench, program: Span, note: bool) -> bool:
    """Whether this structure has had its fit. With constants, it sometimes gets another."""
    key = fingerprint(bench, program) + (bench.nursery_round if bench.shelf == NURSERY else -1)
    place = (key ^ key >> 32) & (N_SEEN - 1)
    tried = bench.seen[place] == key
    if note:
        bench.seen[place] = key
    return bool(
        tried and (count_constants(bench, program) == 0 or uniform(bench) > TUNING.second_chance)
    )
