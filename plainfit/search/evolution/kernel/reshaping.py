"""Changes to a program's sum of terms, which no change within one term can make."""

import math

from plainfit.search.evolution.kernel.chance import below, factor, uniform
from plainfit.search.evolution.kernel.jit import kernel
from plainfit.search.evolution.kernel.layout import (
    ADD,
    CONST,
    DIV,
    DRAW,
    EXP,
    LOG,
    MAX,
    MIN,
    MUL,
    ONE,
    POWER,
    SQRT,
    SUB,
    TANH,
    UNIT,
    WEIGHT,
    Span,
    Workspace,
)
from plainfit.search.evolution.kernel.programs import (
    arity,
    chain,
    closes_term,
    copy,
    find_intercept,
    intercept,
    is_intercept,
    is_number,
    is_sum,
    join,
    node,
    random_subtree,
    random_term,
    scale_is_free,
    splice,
    subtree,
    with_number,
    without,
    wrap,
)
from plainfit.search.evolution.kernel.variation import argument, mutate


@kernel
def toggle_intercept(workspace: Workspace, program: Span) -> Span:
    found = find_intercept(workspace, program)
    if found[0] < found[1]:
        return without(workspace, program, found)
    return chain(workspace, intercept(workspace, 0.0), program)


@kernel
def gather(workspace: Workspace, program: Span, share: float) -> Span:
    """The same formula with about `share` of its terms bracketed into one, which comes last."""
    lead = random_term(workspace, program)
    if lead[0] == lead[1]:
        return program
    weight = workspace.value[lead[1] - 1]
    tree, rest, start = (lead[0], lead[1] - 1), (0, 0), program[0]
    for i in range(program[0], program[1]):
        if not closes_term(workspace.op[i]):
            continue
        term, ratio = (start, i + 1), workspace.value[i] / weight
        start = i + 1
        if term == lead:
            continue
        if uniform(workspace) > share:
            rest = chain(workspace, rest, term)
        elif is_intercept(workspace, term):
            tree = with_number(workspace, tree, ADD, CONST, ratio)
        else:
            tree = join(
                workspace, tree, ADD, with_number(workspace, (term[0], i), MUL, CONST, ratio)
            )
    return chain(workspace, rest, wrap(workspace, tree, WEIGHT, weight))


@kernel
def expand(workspace: Workspace, program: Span) -> Span:
    """Multiply out one bracket, so that each half gets a weight and a life of its own."""
    term = random_term(workspace, program)
    for _ in range(8 if term[0] < term[1] else 0):
        part = random_subtree(workspace, term)
        if is_sum(workspace.op[part[1] - 1]) and scale_is_free(workspace, term, part):
            last = subtree(workspace, part[1] - 2)
            first = _drop_scales(workspace, splice(workspace, term, part, (part[0], last[0])))
            second = _drop_scales(workspace, splice(workspace, term, part, last))
            return splice(workspace, program, term, chain(workspace, first, second))
    return program


@kernel
def _drop_scales(workspace: Workspace, term: Span) -> Span:
    """The term without the constant factors that its weight makes needless."""
    i = term[0]
    while i < term[1]:
        if workspace.op[i] == MUL:
            call, other = subtree(workspace, i), argument(workspace, i)
            is_scale = call[1] - call[0] == other[1] - other[0] + 2 and (
                is_number(workspace.op[call[0] if other[0] > call[0] else i - 1])
            )
            if is_scale and scale_is_free(workspace, term, call):
                term = splice(workspace, term, call, other)
                i = term[0]
        i += 1
    if workspace.op[term[0]] == CONST and term[1] - term[0] == 2:
        return intercept(workspace, 0.0)
    return term


@kernel
def link(workspace: Workspace, program: Span, mean: float) -> Span:
    """The whole sum inside a function, placed so that it starts out close to the sum itself."""
    found = find_intercept(workspace, program)
    offset = workspace.value[found[1] - 1] if found[0] < found[1] else 0.0
    term = gather(workspace, without(workspace, program, found), 1.0)
    if term[0] == term[1]:
        return program
    # The sum is weight*tree + offset, so the tree's values lie about `centre`.
    tree, weight = (term[0], term[1] - 1), workspace.value[term[1] - 1]
    centre, reach = (mean - offset) / weight, mean / weight * factor(workspace, 1.5)
    choice = below(workspace, 8)
    if choice == 0:
        tree = wrap(workspace, with_number(workspace, tree, MUL, CONST, 1 / reach), EXP, 0.0)
    elif choice == 1:
        tree = with_number(workspace, tree, ADD, CONST, -centre - 2 * reach)
        tree = join(workspace, node(workspace, ONE, 1.0), DIV, tree)
    elif choice == 2:
        tree = wrap(
            workspace, with_number(workspace, tree, ADD, CONST, 2 * reach - centre), POWER, 2.0
        )
    elif choice <= 4:
        if reach > 0:
            tree = with_number(workspace, tree, ADD, CONST, reach - centre)
        else:
            tree = join(workspace, node(workspace, CONST, centre - reach), SUB, tree)
        tree = wrap(workspace, tree, SQRT if choice == 3 else LOG, 0.0)
    elif choice == 5:
        tree = with_number(workspace, tree, ADD, CONST, -centre)
        scale = weight / math.sqrt(workspace.spread / workspace.n_rows) / 2
        tree = wrap(workspace, with_number(workspace, tree, MUL, CONST, scale), TANH, 0.0)
    else:
        tree = with_number(workspace, tree, MAX if choice == 6 else MIN, DRAW, 1.0)
    linked = wrap(workspace, tree, WEIGHT, 1.0)
    return (
        toggle_intercept(workspace, linked) if choice >= 4 or uniform(workspace) < 0.3 else linked
    )


@kernel
def edit(workspace: Workspace, program: Span, donor: Span) -> Span:
    """One change that is worth tuning unseen. Most of them shorten the program."""
    term, dice = random_term(workspace, program), uniform(workspace)
    if dice < 0.08 or term[0] == term[1]:
        return toggle_intercept(workspace, program)
    if dice < 0.18:
        return without(workspace, program, term)
    tree, weight = (term[0], term[1] - 1), workspace.value[term[1] - 1]
    if dice < 0.26:
        closing = WEIGHT if workspace.op[tree[1]] == UNIT else UNIT
        new = wrap(workspace, tree, closing, math.copysign(1.0, weight))
    elif dice < 0.65:
        root = random_subtree(workspace, tree)[1] - 1
        while arity(workspace.op[root]) == 0 and root + 1 < tree[1]:
            root += 1
        if arity(workspace.op[root]) == 0:
            return without(workspace, program, term)
        new = splice(workspace, term, subtree(workspace, root), argument(workspace, root))
    elif dice < 0.7:
        new = _drop_scales(workspace, copy(workspace, term))
    else:
        new = splice(workspace, term, tree, mutate(workspace, tree, donor))
    return splice(workspace, program, term, new)
