"""New trees: made from nothing, borrowed from another program, or one change from an old tree."""

from plainfit.search.evolution.kernel.chance import below, draw, factor, sign, uniform
from plainfit.search.evolution.kernel.jit import kernel
from plainfit.search.evolution.kernel.layout import (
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
    Span,
    Workspace,
)
from plainfit.search.evolution.kernel.programs import (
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
def column(workspace: Workspace) -> Span:
    """Or, if units are known, now and then a group of columns that they suggest."""
    if workspace.n_groups and uniform(workspace) < workspace.group_share:
        group, start = below(workspace, workspace.n_groups), workspace.top
        for i in range(workspace.group_length[group]):
            node(workspace, workspace.group_op[group, i], workspace.group_value[group, i])
        return start, workspace.top
    return node(workspace, draw(workspace, workspace.columns), 0.0)


@kernel
def piece(workspace: Workspace, donor: Span) -> Span:
    """A small tree to build with. Often part of the donor, whose parts have proved useful."""
    dice = uniform(workspace)
    tree = random_subtree(workspace, donor) if dice < 0.3 else column(workspace)
    if is_number(workspace.op[tree[1] - 1]):
        tree = column(workspace)
    if dice < 0.2 or dice > 0.65:
        return tree
    for _ in range(3):
        if uniform(workspace) < 0.5:
            tree = apply_function(workspace, tree)
        else:
            tree = combine(workspace, tree, column(workspace))
        if uniform(workspace) < 0.55:
            break
    return tree


@kernel
def apply_function(workspace: Workspace, tree: Span) -> Span:
    """A function of the tree alone, with constants on the scale of its values."""
    op, dice = draw(workspace, workspace.functions), uniform(workspace)
    if op == DIV:
        if dice < 0.3:
            tree = _shift(workspace, tree)
        return join(workspace, node(workspace, ONE, 1.0), DIV, tree)
    if op == ADD:
        return _shift(workspace, tree)
    if op == RAISE:
        return with_number(
            workspace, tree, op, CONST, (-0.7 if dice < 0.3 else 0.7) * factor(workspace, 2.0)
        )
    if arity(op) == 2:
        return with_number(workspace, tree, op, DRAW, 1.0)
    if op == ABS or (op == POWER and dice < 0.25):
        tree = with_number(workspace, tree, SUB, DRAW, 1.0)
    elif (op == LOG or op == SQRT) and dice < 0.25:
        tree = _shift(workspace, tree)
    elif (op == EXP or op == TANH) and dice < 0.75:
        tree = with_number(
            workspace, tree, MUL, DRAW_INVERSE, sign(workspace) * factor(workspace, 3.0)
        )
    elif (op == SIN or op == COS) and dice < 0.2:
        tree = with_number(workspace, tree, MUL, DRAW_INVERSE, 3 * factor(workspace, 3.0))
    elif (op == SIN or op == COS) and dice < 0.4:
        tree = with_number(workspace, tree, MUL, CONST, 2.0 if dice < 0.3 else 0.5)
    return wrap(workspace, tree, op, _exponent(workspace))


@kernel
def _exponent(workspace: Workspace) -> float:
    return float(workspace.exponents[below(workspace, len(workspace.exponents))])


@kernel
def _shift(workspace: Workspace, tree: Span) -> Span:
    op = SUB if workspace.size[ADD] == FORBIDDEN else ADD
    return with_number(workspace, tree, op, DRAW, sign(workspace) * factor(workspace, 4.0))


@kernel
def combine(workspace: Workspace, tree: Span, other: Span) -> Span:
    op, dice = draw(workspace, workspace.joins), uniform(workspace)
    if op != MUL and op != DIV and dice < 0.5:
        # Columns come in different units, so one of them may need a scale.
        other = with_number(
            workspace, other, MUL, DRAW_RATIO, factor(workspace, 1.0 if compares(op) else 4.0)
        )
    elif dice > 0.75:
        tree, other = other, tree
    return join(workspace, tree, op, other)


@kernel
def mutate(workspace: Workspace, tree: Span, donor: Span) -> Span:
    part = tree if uniform(workspace) < 0.2 else random_subtree(workspace, tree)
    root, dice = part[1] - 1, uniform(workspace)
    op = workspace.op[root]
    if is_number(op) and dice < 0.6:
        new = _renumber(workspace, tree, root)
    elif dice < 0.35:
        new = combine(workspace, part, piece(workspace, donor))
    elif dice < 0.55:
        new = apply_function(workspace, part)
    elif dice < 0.7 or is_number(op):
        new = piece(workspace, donor)
    elif op >= COLUMN:
        new = column(workspace) if dice < 0.95 else node(workspace, CONST, _typical(workspace, op))
    elif dice < 0.85:
        new = argument(workspace, root)
    else:
        new = _change_operator(workspace, part)
    return splice(workspace, tree, part, new)


@kernel
def argument(workspace: Workspace, root: int) -> Span:
    """One of the call's arguments, and not a number."""
    last = subtree(workspace, root - 1)
    if arity(workspace.op[root]) == 1:
        return last
    first = subtree(workspace, last[0] - 1)
    if is_number(workspace.op[first[1] - 1]) or is_number(workspace.op[root - 1]):
        return last if is_number(workspace.op[first[1] - 1]) else first
    return first if uniform(workspace) < 0.5 else last


@kernel
def _typical(workspace: Workspace, op: int) -> float:
    return float(workspace.low[op] + workspace.high[op]) / 2


@kernel
def _renumber(workspace: Workspace, tree: Span, at: int) -> Span:
    if at + 1 < tree[1] and compares(workspace.op[at + 1]) and uniform(workspace) < 0.6:
        return node(workspace, DRAW, 1.0)
    flip = -1.0 if uniform(workspace) < 0.15 else 1.0
    return node(
        workspace,
        CONST,
        flip * workspace.value[at] * factor(workspace, 3 * uniform(workspace) ** 2),
    )


@kernel
def _change_operator(workspace: Workspace, part: Span) -> Span:
    root = part[1] - 1
    if arity(workspace.op[root]) == 1:
        if workspace.op[root] == POWER and uniform(workspace) < 0.5:
            return wrap(workspace, (part[0], root), POWER, _exponent(workspace))
        return apply_function(workspace, (part[0], root))
    if uniform(workspace) < 0.25:
        last = subtree(workspace, root - 1)
        return join(workspace, last, workspace.op[root], (part[0], last[0]))
    changed = copy(workspace, part)
    workspace.op[changed[1] - 1] = draw(workspace, workspace.joins)
    return changed
