"""One step: pick a parent, shortlist changes to it, and fit and insert the best."""

import math

from plainfit.search.evolution.kernel.chance import uniform
from plainfit.search.evolution.kernel.guards import guarded_error, is_safe, wildness
from plainfit.search.evolution.kernel.jit import kernel
from plainfit.search.evolution.kernel.knowledge import suits_shape
from plainfit.search.evolution.kernel.layout import (
    ERROR_FLOOR,
    FORBIDDEN,
    KINDS,
    LIKED,
    N_PARTITIONS,
    N_SHORTLISTED,
    PLAIN,
    RESTART,
    Archive,
    Pool,
    Span,
    Workspace,
)
from plainfit.search.evolution.kernel.least_squares import fit
from plainfit.search.evolution.kernel.partitions import (
    aim_at,
    bar,
    cell,
    describe,
    find_place,
    insert,
    pick,
    suits,
)
from plainfit.search.evolution.kernel.programs import (
    copy,
    find_intercept,
    intercept,
    load,
    random_term,
    subtree,
    without,
)
from plainfit.search.evolution.kernel.reshaping import edit, expand, gather, link, toggle_intercept
from plainfit.search.evolution.kernel.shortlisting import (
    shortlist_growth,
    shortlist_terms,
    was_tried,
)
from plainfit.search.evolution.kernel.tuning import TUNING


@kernel
def step(workspace: Workspace, pool: Pool, probes: Pool, archive: Archive) -> None:
    workspace.top = 0
    workspace.work += TUNING.step_work
    before = workspace.candidates
    dice = uniform(workspace) - TUNING.restart_share
    partition = RESTART if dice < 0 else PLAIN if dice < TUNING.plain_share else KINDS
    if workspace.steered and uniform(workspace) < TUNING.liked_share:
        partition = LIKED
    aim_at(workspace, archive, partition)
    if partition == RESTART:
        _tend_restart(workspace, archive)
    stray = partition == LIKED and uniform(workspace) < TUNING.stray_parents
    parent = _member(workspace, archive, KINDS if stray else partition)
    stray = (partition == KINDS or partition == PLAIN) and uniform(workspace) < TUNING.stray_donors
    donor = _member(
        workspace, archive, (RESTART if partition == KINDS else KINDS) if stray else partition
    )
    for k in range(N_SHORTLISTED):
        workspace.margins[k] = -math.inf
    _propose(workspace, pool, parent, donor)
    # An edited child counts too, so a budget runs out even when the limits allow nothing.
    workspace.candidates = max(workspace.candidates, before + 1)
    for k in range(N_SHORTLISTED):
        if workspace.margins[k] > (-math.inf if k == 0 else TUNING.near_miss):
            program = (workspace.shortlist[k, 0], workspace.shortlist[k, 1])
            was_tried(workspace, program, True)
            fit_and_insert(workspace, pool, probes, archive, program, TUNING.tuning_steps)


@kernel
def _member(workspace: Workspace, archive: Archive, partition: int) -> Span:
    index = pick(workspace, archive, partition)
    return load(workspace, archive, index) if index >= 0 else intercept(workspace, 0.0)


@kernel
def _propose(workspace: Workspace, pool: Pool, parent: Span, donor: Span) -> None:
    """Fill the shortlist with the parent's most promising children."""
    dice = uniform(workspace)
    if dice < TUNING.edit_share:
        if uniform(workspace) < 0.15:
            child = link(workspace, parent, workspace.mean)
        else:
            child = edit(
                workspace,
                gather(workspace, parent, 0.5) if uniform(workspace) < 0.1 else parent,
                donor,
            )
        size, _, _, kind = describe(workspace, child)
        if (
            size < FORBIDDEN
            and suits(workspace.partition, kind)
            and not was_tried(workspace, child, False)
        ):
            workspace.margins[0] = 0.0
            workspace.shortlist[0, 0], workspace.shortlist[0, 1] = copy(workspace, child)
        return
    dice = uniform(workspace)
    gathered = dice < 0.12 and workspace.partition != PLAIN
    if gathered:
        parent = gather(workspace, parent, 1.0 if dice < 0.05 else 0.5)
    elif 0.12 <= dice < 0.18:
        parent = expand(workspace, parent)
    elif 0.18 <= dice < 0.3:
        parent = without(workspace, parent, random_term(workspace, parent))
    found = find_intercept(workspace, parent)
    if uniform(workspace) < (0.08 if found[0] < found[1] else 0.2):
        parent = toggle_intercept(workspace, parent)
    dice = uniform(workspace)
    if dice < TUNING.growth_share and parent[0] < parent[1]:
        shortlist_growth(workspace, pool, parent, donor)
        return
    term = (parent[1], parent[1])
    if dice > TUNING.growth_share + TUNING.new_term_share and parent[0] < parent[1]:
        term = subtree(workspace, parent[1] - 1) if gathered else random_term(workspace, parent)
    old = (term[0], max(term[0], term[1] - 1))
    shortlist_terms(workspace, pool, without(workspace, parent, term), old, donor)


@kernel
def fit_and_insert(
    workspace: Workspace, pool: Pool, probes: Pool, archive: Archive, program: Span, steps: int
) -> None:
    """Fit the program, and insert it wherever it earns a place."""
    size, penalty, liking, kind = describe(workspace, program)
    if size == FORBIDDEN:
        return
    error = fit(workspace, pool, program, math.exp(bar(workspace, size, liking) - penalty), steps)
    if error == math.inf or workspace.rank > (workspace.n_rows + 1) // 2:
        return
    # The guards only add cost, so most programs are turned away before them.
    if not _wanted(workspace, archive, math.log(error + ERROR_FLOOR) + penalty, size, liking, kind):
        return
    cost = math.log(guarded_error(workspace, pool, error) + ERROR_FLOOR) + penalty
    if not _wanted(workspace, archive, cost, size, liking, kind):
        return
    if not (workspace.vouched or is_safe(workspace, pool, program)):
        return
    if not suits_shape(workspace, probes, program):
        return
    if error > ERROR_FLOOR:
        cost += wildness(workspace, probes, program)
    for partition in range(N_PARTITIONS):
        if partition != RESTART or workspace.partition == RESTART:
            insert(workspace, archive, partition, program, cost, error)


@kernel
def _wanted(
    workspace: Workspace, archive: Archive, cost: float, size: int, liking: float, kind: int
) -> bool:
    wanted = False
    for partition in range(N_PARTITIONS):
        if partition != RESTART or workspace.partition == RESTART:
            wanted |= find_place(workspace, archive, partition, cost, size, liking, kind) >= 0
    return wanted


@kernel
def _tend_restart(workspace: Workspace, archive: Archive) -> None:
    """Empty the restart once it has stopped improving."""
    level = 0.0
    for size in range(1, workspace.max_size + 1):
        level += workspace.bar[size] / workspace.max_size
    workspace.restart_idle += 1
    if level < workspace.restart_best - TUNING.restart_progress:
        workspace.restart_best, workspace.restart_idle = level, 0
    if workspace.restart_idle < TUNING.restart_patience:
        return
    for size in range(workspace.max_size + 1):
        first, end = cell(workspace, RESTART, size)
        for index in range(first, end):
            archive[index].cost = math.inf
    workspace.restart_round += 1
    workspace.restart_best, workspace.restart_idle = math.inf, 0
    aim_at(workspace, archive, RESTART)
