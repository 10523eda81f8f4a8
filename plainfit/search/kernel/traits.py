"""What the surrogate sees of a program."""

from plainfit.search.kernel.jit import kernel
from plainfit.search.kernel.layout import (
    DEPTH,
    DIV,
    EACH,
    NESTING,
    ONCE,
    STACKING,
    UNIT,
    WEIGHT,
    Bench,
    Span,
    Vector,
)
from plainfit.search.kernel.programs import arity, closes_term, is_arithmetic, weight_replaces_one


@kernel
def overall_liking(bench: Bench, program: Span) -> float:
    """The part of the liking that is no sum over nodes, and so is left out of `tally`."""
    nesting, depth, stacking = _longest_paths(bench, program)
    liking = nesting * bench.liking[NESTING, ONCE] + depth * bench.liking[DEPTH, ONCE]
    liking += stacking * bench.liking[STACKING, ONCE]
    for i in range(program[0], program[1]):
        if _is_first(bench, program[0], i):
            liking += bench.liking[bench.op[i], ONCE]
    return float(liking)


@kernel
def count_traits(bench: Bench, program: Span, counts: Vector, row: int) -> None:
    """Fill a row of counts, whose product with `bench.liking` is the program's liking."""
    nesting, depth, stacking = _longest_paths(bench, program)
    counts[row, NESTING, ONCE], counts[row, DEPTH, ONCE] = nesting, depth
    counts[row, STACKING, ONCE] = stacking
    start = program[0]
    for i in range(program[0], program[1]):
        op = bench.op[i]
        counts[row, op, ONCE] = 1
        counts[
            row, UNIT if op == WEIGHT and weight_replaces_one(bench, (start, i)) else op, EACH
        ] += 1
        if closes_term(op):
            start = i + 1


@kernel
def _is_first(bench: Bench, start: int, at: int) -> bool:
    first = True
    for i in range(start, at):
        first &= bench.op[i] != bench.op[at]
    return first


@kernel
def _longest_paths(bench: Bench, program: Span) -> tuple[int, int, int]:
    paths, top = bench.paths, 0
    nesting = depth = stacking = 0
    for i in range(program[0], program[1]):
        op = bench.op[i]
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
