"""New trees: made from nothing, borrowed from another program, or one change from an old tree."""

from plainfit.search.kernel.chance import below, draw, factor, sign, uniform
from plainfit.search.kernel.jit import kernel
from plainfit.search.kernel.layout import (
    ABS,
    ADD,
    COLUMN,
    CONST,
    COS,
    DIV,
    DRAW,
    DRAW_INVERSE,
    DRAW_RATIO,
    EXP,
    FORBIDDEN,
    LOG,
    MUL,
    ONE,
    POWER,
    RAISE,
    SIN,
    SQRT,
    SUB,
    TANH,
    Bench,
    Span,
)
from plainfit.search.kernel.programs import (
    arity,
    compares,
    copy,
    is_number,
    join,
    node,
    random_subtree,
    splice,
    subtree,
    with_number,
    wrap,
)


@kernel
def column(bench: Bench) -> Span:
    """Or, if units are known, now and then a group of columns that they suggest."""
    if bench.n_groups and uniform(bench) < bench.group_share:
        group, start = below(bench, bench.n_groups), bench.top
        for i in range(bench.group_length[group]):
            node(bench, bench.group_op[group, i], bench.group_value[group, i])
        return start, bench.top
    return node(bench, draw(bench, bench.columns), 0.0)


@kernel
def piece(bench: Bench, donor: Span) -> Span:
    """A small tree to build with. Often part of the donor, whose parts have proved useful."""
    dice = uniform(bench)
    tree = random_subtree(bench, donor) if dice < 0.3 else column(bench)
    if is_number(bench.op[tree[1] - 1]):
        tree = column(bench)
    if dice < 0.2 or dice > 0.65:
        return tree
    for _ in range(3):
        if uniform(bench) < 0.5:
            tree = bend(bench, tree)
        else:
            tree = combine(bench, tree, column(bench))
        if uniform(bench) < 0.55:
            break
    return tree


@kernel
def bend(bench: Bench, tree: Span) -> Span:
    """A function of the tree alone, with constants on the scale of its values."""
    op, dice = draw(bench, bench.functions), uniform(bench)
    if op == DIV:
        if dice < 0.3:
            tree = _shift(bench, tree)
        return join(bench, node(bench, ONE, 1.0), DIV, tree)
    if op == ADD:
        return _shift(bench, tree)
    if op == RAISE:
        return with_number(
            bench, tree, op, CONST, (-0.7 if dice < 0.3 else 0.7) * factor(bench, 2.0)
        )
    if arity(op) == 2:
        return with_number(bench, tree, op, DRAW, 1.0)
    if op == ABS or (op == POWER and dice < 0.25):
        tree = with_number(bench, tree, SUB, DRAW, 1.0)
    elif (op == LOG or op == SQRT) and dice < 0.25:
        tree = _shift(bench, tree)
    elif (op == EXP or op == TANH) and dice < 0.75:
        tree = with_number(bench, tree, MUL, DRAW_INVERSE, sign(bench) * factor(bench, 3.0))
    elif (op == SIN or op == COS) and dice < 0.2:
        tree = with_number(bench, tree, MUL, DRAW_INVERSE, 3 * factor(bench, 3.0))
    elif (op == SIN or op == COS) and dice < 0.4:
        tree = with_number(bench, tree, MUL, CONST, 2.0 if dice < 0.3 else 0.5)
    return wrap(bench, tree, op, _exponent(bench))


@kernel
def _exponent(bench: Bench) -> float:
    return float(bench.exponents[below(bench, len(bench.exponents))])


@kernel
def _shift(bench: Bench, tree: Span) -> Span:
    op = SUB if bench.size[ADD] == FORBIDDEN else ADD
    return with_number(bench, tree, op, DRAW, sign(bench) * factor(bench, 4.0))


@kernel
def combine(bench: Bench, tree: Span, other: Span) -> Span:
    op, dice = draw(bench, bench.joins), uniform(bench)
    if op != MUL and op != DIV and dice < 0.5:
        # Columns come in different units, so one of them may need a scale.
        other = with_number(
            bench, other, MUL, DRAW_RATIO, factor(bench, 1.0 if compares(op) else 4.0)
        )
    elif dice > 0.75:
        tree, other = other, tree
    return join(bench, tree, op, other)


@kernel
def mutate(bench: Bench, tree: Span, donor: Span) -> Span:
    part = tree if uniform(bench) < 0.2 else random_subtree(bench, tree)
    root, dice = part[1] - 1, uniform(bench)
    op = bench.op[root]
    if is_number(op) and dice < 0.6:
        new = _renumber(bench, tree, root)
    elif dice < 0.35:
        new = combine(bench, part, piece(bench, donor))
    elif dice < 0.55:
        new = bend(bench, part)
    elif dice < 0.7 or is_number(op):
        new = piece(bench, donor)
    elif op >= COLUMN:
        new = column(bench) if dice < 0.95 else node(bench, CONST, _typical(bench, op))
    elif dice < 0.85:
        new = argument(bench, root)
    else:
        new = _change_operator(bench, part)
    return splice(bench, tree, part, new)


@kernel
def argument(bench: Bench, root: int) -> Span:
    """One of the call's arguments, and not a number."""
    last = subtree(bench, root - 1)
    if arity(bench.op[root]) == 1:
        return last
    first = subtree(bench, last[0] - 1)
    if is_number(bench.op[first[1] - 1]) or is_number(bench.op[root - 1]):
        return last if is_number(bench.op[first[1] - 1]) else first
    return first if uniform(bench) < 0.5 else last


@kernel
def _typical(bench: Bench, op: int) -> float:
    return float(bench.low[op] + bench.high[op]) / 2


@kernel
def _renumber(bench: Bench, tree: Span, at: int) -> Span:
    if at + 1 < tree[1] and compares(bench.op[at + 1]) and uniform(bench) < 0.6:
        return node(bench, DRAW, 1.0)
    flip = -1.0 if uniform(bench) < 0.15 else 1.0
    return node(bench, CONST, flip * bench.value[at] * factor(bench, 3 * uniform(bench) ** 2))


@kernel
def _change_operator(bench: Bench, part: Span) -> Span:
    root = part[1] - 1
    if arity(bench.op[root]) == 1:
        if bench.op[root] == POWER and uniform(bench) < 0.5:
            return wrap(bench, (part[0], root), POWER, _exponent(bench))
        return bend(bench, (part[0], root))
    if uniform(bench) < 0.25:
        last = subtree(bench, root - 1)
        return join(bench, last, bench.op[root], (part[0], last[0]))
    changed = copy(bench, part)
    bench.op[changed[1] - 1] = draw(bench, bench.joins)
    return changed
