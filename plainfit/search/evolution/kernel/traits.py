"""What the surrogate sees of a program, and whether it is plain."""

from plainfit.search.evolution.kernel.jit import kernel
from plainfit.search.evolution.kernel.layout import (
    COLUMN,
    DEPTH,
    DIV,
    EACH,
    GREATER,
    MUL,
    NESTING,
    ONCE,
    POWER,
    STACKING,
    UNIT,
    WEIGHT,
    Span,
    Vector,
    Workspace,
)
from plainfit.search.evolution.kernel.programs import (
    arity,
    closes_term,
    compares,
    is_arithmetic,
    is_sum,
    weight_replaces_one,
)

_NO_VARIABLE, _SEVERAL = -1, -2


@kernel
def is_plain(workspace: Workspace, program: Span) -> bool:
    """The rule of `plain.is_flat`. A bracket with a weight of 1 or -1 is part of the outer sum."""
    # Of each subtree: whether it holds a function, its variable, and whether it adds several.
    facts, top = workspace.paths, 0
    for i in range(program[0], program[1]):
        op = workspace.op[i]
        last, top = top - 1, top - arity(op)
        if arity(op) == 0:
            facts[top, 0] = facts[top, 2] = 0
            facts[top, 1] = workspace.variable[op] if op >= COLUMN else _NO_VARIABLE
        elif op != UNIT:
            a, b = facts[top, 1], facts[last, 1]
            both = arity(op) == 2 and a != _NO_VARIABLE and b != _NO_VARIABLE
            mixes = both and (a != b or a == _SEVERAL)
            holds, adds = facts[top, 0] | facts[last, 0], facts[top, 2] | facts[last, 2]
            function = not (is_arithmetic(op) or op == POWER or op == GREATER or op == WEIGHT)
            if (function and holds) or (mixes and compares(op)) or (adds and not is_sum(op)):
                return False
            facts[top, 0], facts[top, 2] = holds | function, adds | (mixes and is_sum(op))
            facts[top, 1] = _SEVERAL if mixes else b if a == _NO_VARIABLE else a
        top += not closes_term(op)
    return True


@kernel
def buries_category(workspace: Workspace, program: Span) -> bool:
    """Whether a category is anything but a factor of its term."""
    holds, top = workspace.stack, 0
    for i in range(program[0], program[1]):
        op = workspace.op[i]
        top -= arity(op)
        if arity(op) == 0:
            holds[top] = workspace.categorical[op]
        elif op == MUL:
            holds[top] |= holds[top + 1]
        elif (arity(op) == 2 and holds[top + 1]) or (
            holds[top] and op != DIV and not closes_term(op)
        ):
            return True
        top += not closes_term(op)
    return False


@kernel
def overall_liking(workspace: Workspace, program: Span) -> float:
    """The part of the liking that is no sum over nodes, and so is left out of `tally`."""
    nesting, depth, stacking = _longest_paths(workspace, program)
    liking = nesting * workspace.liking[NESTING, ONCE] + depth * workspace.liking[DEPTH, ONCE]
    liking += stacking * workspace.liking[STACKING, ONCE]
    for i in range(program[0], program[1]):
        if _is_first(workspace, program[0], i):
            liking += workspace.liking[workspace.op[i], ONCE]
    return float(liking)


@kernel
def count_traits(workspace: Workspace, program: Span, counts: Vector, row: int) -> None:
    """Fill a row of counts, whose product with `workspace.liking` is the program's liking."""
    nesting, depth, stacking = _longest_paths(workspace, program)
    counts[row, NESTING, ONCE], counts[row, DEPTH, ONCE] = nesting, depth
    counts[row, STACKING, ONCE] = stacking
    start = program[0]
    for i in range(program[0], program[1]):
        op = workspace.op[i]
        counts[row, op, ONCE] = 1
        counts[
            row, UNIT if op == WEIGHT and weight_replaces_one(workspace, (start, i)) else op, EACH
        ] += 1
        if closes_term(op):
            start = i + 1


@kernel
def _is_first(workspace: Workspace, start: int, at: int) -> bool:
    first = True
    for i in range(start, at):
        first &= workspace.op[i] != workspace.op[at]
    return first


@kernel
def _longest_paths(workspace: Workspace, program: Span) -> tuple[int, int, int]:
    paths, top = workspace.paths, 0
    nesting = depth = stacking = 0
    for i in range(program[0], program[1]):
        op = workspace.op[i]
        if closes_term(op):
            top = 0
            nesting, depth = max(nesting, paths[0, 0]), max(depth, paths[0, 1])
            stacking = max(stacking, paths[0, 2])
            continue
        top -= arity(op)
        for kind in range(3):
            if arity(op) == 0:
                paths[top, kind] = 0
                continue
            if arity(op) == 2:
                paths[top, kind] = max(paths[top, kind], paths[top + 1, kind])
            paths[top, kind] += not is_arithmetic(op) if kind == 0 else kind == 1 or op == DIV
        top += 1
    return nesting, depth, stacking
