"""Changes to a program's sum of terms, which no change within one term can make."""

import math

from plainfit.search.kernel.chance import below, factor, uniform
from plainfit.search.kernel.jit import kernel
from plainfit.search.kernel.layout import (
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
    Bench,
    Span,
)
from plainfit.search.kernel.programs import (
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
from plainfit.search.kernel.variation import argument, mutate


@kernel
def toggle_intercept(bench: Bench, program: Span) -> Span:
    found = find_intercept(bench, program)
    if found[0] < found[1]:
        return without(bench, program, found)
    return chain(bench, intercept(bench, 0.0), program)


@kernel
def gather(bench: Bench, program: Span, share: float) -> Span:
    """The same formula with about `share` of its terms bracketed into one, which comes last."""
    lead = random_term(bench, program)
    if lead[0] == lead[1]:
        return program
    weight = bench.value[lead[1] - 1]
    tree, rest, start = (lead[0], lead[1] - 1), (0, 0), program[0]
    for i in range(program[0], program[1]):
        if not closes_term(bench.op[i]):
            continue
        term, ratio = (start, i + 1), bench.value[i] / weight
        start = i + 1
        if term == lead:
            continue
        if uniform(bench) > share:
            rest = chain(bench, rest, term)
        elif is_intercept(bench, term):
            tree = with_number(bench, tree, ADD, CONST, ratio)
        else:
            tree = join(bench, tree, ADD, with_number(bench, (term[0], i), MUL, CONST, ratio))
    return chain(bench, rest, wrap(bench, tree, WEIGHT, weight))


@kernel
def expand(bench: Bench, program: Span) -> Span:
    """Multiply out one bracket, so that each half gets a weight and a life of its own."""
    term = random_term(bench, program)
    for _ in range(8 if term[0] < term[1] else 0):
        part = random_subtree(bench, term)
        if is_sum(bench.op[part[1] - 1]) and scale_is_free(bench, term, part):
            last = subtree(bench, part[1] - 2)
            first = _drop_scales(bench, splice(bench, term, part, (part[0], last[0])))
            second = _drop_scales(bench, splice(bench, term, part, last))
            return splice(bench, program, term, chain(bench, first, second))
    return program


@kernel
def _drop_scales(bench: Bench, term: Span) -> Span:
    """The term without the constant factors that its weight makes needless."""
    i = term[0]
    while i < term[1]:
        if bench.op[i] == MUL:
            call, other = subtree(bench, i), argument(bench, i)
            is_scale = call[1] - call[0] == other[1] - other[0] + 2 and (
                is_number(bench.op[call[0] if other[0] > call[0] else i - 1])
            )
            if is_scale and scale_is_free(bench, term, call):
                term = splice(bench, term, call, other)
                i = term[0]
        i += 1
    if bench.op[term[0]] == CONST and term[1] - term[0] == 2:
        return intercept(bench, 0.0)
    return term


@kernel
def link(bench: Bench, program: Span, mean: float) -> Span:
    """The whole sum inside a function, placed so that it starts out close to the sum itself."""
    found = find_intercept(bench, program)
    offset = bench.value[found[1] - 1] if found[0] < found[1] else 0.0
    term = gather(bench, without(bench, program, found), 1.0)
    if term[0] == term[1]:
        return program
    # The sum is weight*tree + offset, so the tree's values lie about `centre`.
    tree, weight = (term[0], term[1] - 1), bench.value[term[1] - 1]
    centre, reach = (mean - offset) / weight, mean / weight * factor(bench, 1.5)
    choice = below(bench, 8)
    if choice == 0:
        tree = wrap(bench, with_number(bench, tree, MUL, CONST, 1 / reach), EXP, 0.0)
    elif choice == 1:
        tree = with_number(bench, tree, ADD, CONST, -centre - 2 * reach)
        tree = join(bench, node(bench, ONE, 1.0), DIV, tree)
    elif choice == 2:
        tree = wrap(bench, with_number(bench, tree, ADD, CONST, 2 * reach - centre), POWER, 2.0)
    elif choice <= 4:
        if reach > 0:
            tree = with_number(bench, tree, ADD, CONST, reach - centre)
        else:
            tree = join(bench, node(bench, CONST, centre - reach), SUB, tree)
        tree = wrap(bench, tree, SQRT if choice == 3 else LOG, 0.0)
    elif choice == 5:
        tree = with_number(bench, tree, ADD, CONST, -centre)
        scale = weight / math.sqrt(bench.spread / bench.n_rows) / 2
        tree = wrap(bench, with_number(bench, tree, MUL, CONST, scale), TANH, 0.0)
    else:
        tree = with_number(bench, tree, MAX if choice == 6 else MIN, DRAW, 1.0)
    linked = wrap(bench, tree, WEIGHT, 1.0)
    return toggle_intercept(bench, linked) if choice >= 4 or uniform(bench) < 0.3 else linked


@kernel
def edit(bench: Bench, program: Span, donor: Span) -> Span:
    """One change that is worth tuning unseen. Most of them shorten the program."""
    term, dice = random_term(bench, program), uniform(bench)
    if dice < 0.08 or term[0] == term[1]:
        return toggle_intercept(bench, program)
    if dice < 0.18:
        return without(bench, program, term)
    tree, weight = (term[0], term[1] - 1), bench.value[term[1] - 1]
    if dice < 0.26:
        closing = WEIGHT if bench.op[tree[1]] == UNIT else UNIT
        new = wrap(bench, tree, closing, math.copysign(1.0, weight))
    elif dice < 0.65:
        root = random_subtree(bench, tree)[1] - 1
        while arity(bench.op[root]) == 0 and root + 1 < tree[1]:
            root += 1
        if arity(bench.op[root]) == 0:
            return without(bench, program, term)
        new = splice(bench, term, subtree(bench, root), argument(bench, root))
    elif dice < 0.7:
        new = _drop_scales(bench, copy(bench, term))
    else:
        new = splice(bench, term, tree, mutate(bench, tree, donor))
    return splice(bench, program, term, new)
