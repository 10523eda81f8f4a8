"""Scoring a batch of changes against one residual, so that only the best few need a full fit."""

import math

from plainfit.search.evolution.kernel import vectors
from plainfit.search.evolution.kernel.chance import below, uniform
from plainfit.search.evolution.kernel.interpreter import forward
from plainfit.search.evolution.kernel.jit import kernel
from plainfit.search.evolution.kernel.knowledge import suits_units
from plainfit.search.evolution.kernel.layout import (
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
    ONE,
    PIECE,
    PLAIN,
    RAISE,
    RESIDUAL,
    RESTART,
    ROOTS,
    SCRATCH,
    SLOPES,
    SQRT,
    SUB,
    UNIT,
    WEIGHT,
    Pool,
    Span,
    Workspace,
)
from plainfit.search.evolution.kernel.least_squares import linearise, project_residual, solve
from plainfit.search.evolution.kernel.partitions import bar, describe, suits
from plainfit.search.evolution.kernel.programs import (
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
from plainfit.search.evolution.kernel.traits import is_plain
from plainfit.search.evolution.kernel.tuning import TUNING
from plainfit.search.evolution.kernel.variation import combine, mutate, piece


@kernel
def shortlist_terms(workspace: Workspace, pool: Pool, rest: Span, old: Span, donor: Span) -> None:
    """Shortlist `rest` plus one new term: a change to the tree `old`, unless that is empty."""
    error = _prepare(workspace, pool, rest, False)
    size, penalty, liking = tally(workspace, rest)
    for _ in range(TUNING.batch if error < math.inf and size <= workspace.max_size else 0):
        top = workspace.top
        if top > ARENA // 2:
            break
        term = wrap(workspace, _new_tree(workspace, rest, old, donor), WEIGHT, 0.0)
        more, dearer, nicer = tally(workspace, term)
        workspace.work += TUNING.candidate_work
        kept = False
        fits = size + more - 3 <= workspace.max_size and term[1] - term[0] <= MAX_NODES
        if (
            fits
            and (workspace.partition != PLAIN or is_plain(workspace, term))
            and suits_units(workspace, term)
        ):
            vectors.multiply(pool, SCRATCH, forward(workspace, pool, term, True, False), ROOTS)
            along, length = _against_residual(workspace, pool)
            left = error - along * along / length
            if _promising(workspace, size + more - 1, penalty + dearer, liking + nicer, left):
                kept = _shortlist(workspace, chain(workspace, rest, term), left)
            workspace.op[term[1] - 1], workspace.value[term[1] - 1] = (
                UNIT,
                math.copysign(1.0, along),
            )
            left = error - 2 * abs(along) + length
            if left < error:
                more, dearer, nicer = tally(workspace, term)
                if _promising(workspace, size + more - 1, penalty + dearer, liking + nicer, left):
                    kept |= _shortlist(workspace, chain(workspace, rest, term), left)
        if not kept:
            workspace.top = top


@kernel
def _new_tree(workspace: Workspace, rest: Span, old: Span, donor: Span) -> Span:
    dice = uniform(workspace)
    if old[0] < old[1] and dice < 0.8:
        tree = old
    elif dice > 0.88 or (old[0] == old[1] and dice > 0.6):
        return piece(workspace, donor)
    else:
        tree = random_subtree(
            workspace, rest if rest[0] < rest[1] and uniform(workspace) < 0.6 else donor
        )
        if is_number(workspace.op[tree[1] - 1]):
            return combine(workspace, piece(workspace, donor), piece(workspace, donor))
    tree = mutate(workspace, tree, donor)
    if uniform(workspace) < 0.2 and _has_no_draws(workspace, tree):
        return mutate(workspace, tree, donor)
    return tree


@kernel
def _has_no_draws(workspace: Workspace, tree: Span) -> bool:
    """A draw reads its neighbours, so a tree that holds one must not be cut up."""
    for i in range(tree[0], tree[1]):  # noqa: SIM110 - numba has no generator expressions
        if is_draw(workspace.op[i]):
            return False
    return True


@kernel
def shortlist_growth(workspace: Workspace, pool: Pool, program: Span, donor: Span) -> None:
    """Shortlist ways to grow inside a term: p + c*piece, p*(1 + c*piece) or p*piece**c.

    At c = 0 the part p has not changed, so the derivative by c says how much each would gain.
    """
    error = _prepare(workspace, pool, program, True)
    size, penalty, liking = tally(workspace, program)
    spare = PIECE + MAX_NODES - 1
    for _ in range(TUNING.batch if error < math.inf else 0):
        top = workspace.top
        if top > ARENA // 2:
            break
        part, adding = random_subtree(workspace, program), uniform(workspace) < 0.5
        at = part[1] - 1 - program[0]
        shifting = adding and uniform(workspace) < 0.15
        raising = workspace.size[RAISE] < FORBIDDEN and uniform(workspace) < TUNING.raising_share
        adding, shifting = adding and not raising, shifting and not raising
        itself = raising and uniform(workspace) < 0.5  # The piece is p, which becomes p**(1 + c).
        if shifting:
            new = node(workspace, ONE, 1.0)
        else:
            new = copy(workspace, part if itself else piece(workspace, donor))
        more, dearer, nicer = (-1, 0.0, 0.0) if itself else tally(workspace, new)
        sound = suits_units(workspace, new)
        if raising:
            new, dearer = wrap(workspace, new, LOG, 0.0), dearer + workspace.penalty[RAISE]
        grown = size + more + (0 if shifting else 2)
        workspace.work += TUNING.candidate_work
        kept = False
        if sound and grown <= workspace.max_size and new[1] - new[0] < MAX_NODES:
            values = forward(workspace, pool, new, True, False)
            if adding:
                vectors.multiply(pool, SCRATCH, values, SLOPES + at)
            else:
                vectors.multiply(pool, spare, values, SLOPES + at)
                vectors.multiply(pool, SCRATCH, spare, workspace.row[at])
            along, length = _against_residual(workspace, pool)
            left, c = error - along * along / length, along / length
            if _promising(workspace, grown, penalty + dearer, liking + nicer, left):
                if shifting:
                    new = with_number(workspace, part, ADD, CONST, c)
                elif raising:
                    new = with_number(workspace, (new[0], new[1] - 1), RAISE, CONST, c + itself)
                    new = new if itself else join(workspace, part, MUL, new)
                elif adding:
                    new = _added(workspace, part, new, c)
                else:
                    low, high = vectors.extremes(pool, values)
                    free = scale_is_free(workspace, program, part)
                    new = _multiplied(workspace, part, new, c, max(-low, high), free)
                kept = _shortlist(workspace, splice(workspace, program, part, new), left)
        if not kept:
            workspace.top = top


@kernel
def _added(workspace: Workspace, part: Span, new: Span, c: float) -> Span:
    if 0.5 < abs(c) < 2 and uniform(workspace) < 0.5:
        return join(workspace, part, ADD if c > 0 else SUB, new)
    return join(workspace, part, ADD, with_number(workspace, new, MUL, CONST, c))


@kernel
def _multiplied(
    workspace: Workspace, part: Span, new: Span, c: float, reach: float, free: bool
) -> Span:
    """The part times one of several factors that all start out as 1 + c*new."""
    shape = below(workspace, 8)
    if shape == 0 and workspace.size[EXP] < FORBIDDEN:
        return join(
            workspace,
            part,
            MUL,
            wrap(workspace, with_number(workspace, new, MUL, CONST, c), EXP, 0.0),
        )
    dividing = shape >= 5 and workspace.size[DIV] < FORBIDDEN
    rooted = (shape == 1 or shape == 7) and workspace.size[SQRT] < FORBIDDEN
    c *= (-1.0 if dividing else 1.0) * (2.0 if rooted else 1.0)
    if dividing or rooted:
        c = max(c, -0.7 / reach)  # Start clear of the pole.
    if free:
        new = join(workspace, node(workspace, CONST, 1 / abs(c)), ADD if c > 0 else SUB, new)
    else:
        new = with_number(workspace, with_number(workspace, new, MUL, CONST, c), ADD, ONE, 1.0)
    return join(
        workspace,
        part,
        DIV if dividing else MUL,
        wrap(workspace, new, SQRT, 0.0) if rooted else new,
    )


@kernel
def _prepare(workspace: Workspace, pool: Pool, program: Span, everywhere: bool) -> float:
    """Project the program out of the target, as if its constants could follow any change."""
    if program[1] - program[0] > MAX_NODES:
        return math.inf
    error = solve(workspace, pool, program, False)
    if error < math.inf:
        error -= linearise(workspace, pool, program, everywhere)
        project_residual(workspace, pool)
    return error


@kernel
def _against_residual(workspace: Workspace, pool: Pool) -> tuple[float, float]:
    """The scratch row's product with the residual, and its squared length outside the basis."""
    workspace.candidates += 1
    workspace.work += pool.shape[1] * (3 + workspace.rank // 2)
    whole = vectors.dot(pool, SCRATCH, SCRATCH)
    if not 0 < whole < 1e200:
        return math.nan, math.nan
    length = whole - vectors.squared_shadow(pool, SCRATCH, BASIS, workspace.rank)
    if not length > 1e-12 * whole:
        return math.nan, math.nan
    return vectors.dot(pool, SCRATCH, RESIDUAL) / workspace.spread, length / workspace.spread


@kernel
def _margin(workspace: Workspace, size: int, penalty: float, liking: float, error: float) -> float:
    return bar(workspace, size, liking) - math.log(max(error, 0.0) + ERROR_FLOOR) - penalty


@kernel
def _promising(
    workspace: Workspace, size: int, penalty: float, liking: float, error: float
) -> bool:
    if size > workspace.max_size or math.isnan(error):
        return False
    return bool(
        _margin(workspace, size, penalty, liking, error) > workspace.margins[N_SHORTLISTED - 1]
    )


@kernel
def _shortlist(workspace: Workspace, program: Span, error: float) -> bool:
    size, penalty, liking, kind = describe(workspace, program)
    if (
        size == FORBIDDEN
        or not suits(workspace.partition, kind)
        or was_tried(workspace, program, False)
    ):
        return False
    margin = _margin(workspace, size, penalty, liking, error)
    place = N_SHORTLISTED
    while place > 0 and margin > workspace.margins[place - 1] - 1e-9:
        place -= 1
        if margin < workspace.margins[place] + 1e-9:
            return False  # The same formula in another order.
    for k in range(N_SHORTLISTED - 1, place, -1):
        workspace.margins[k] = workspace.margins[k - 1]
        workspace.shortlist[k, 0], workspace.shortlist[k, 1] = (
            workspace.shortlist[k - 1, 0],
            workspace.shortlist[k - 1, 1],
        )
    if place < N_SHORTLISTED:
        workspace.margins[place] = margin
        workspace.shortlist[place, 0], workspace.shortlist[place, 1] = program
    return place < N_SHORTLISTED


@kernel
def was_tried(workspace: Workspace, program: Span, note: bool) -> bool:
    """Whether this structure has had its fit. With constants, it sometimes gets another."""
    key = fingerprint(workspace, program) + (
        workspace.restart_round if workspace.partition == RESTART else -1
    )
    place = (key ^ key >> 32) & (N_SEEN - 1)
    tried = workspace.seen[place] == key
    if note:
        workspace.seen[place] = key
    return bool(
        tried
        and (count_constants(workspace, program) == 0 or uniform(workspace) > TUNING.second_chance)
    )
