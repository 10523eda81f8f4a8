"""A program with its unwanted parts swapped for others. The kernel then refits it."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from plainfit.formula.operators import Floats
from plainfit.search.evolution.encoding import Program
from plainfit.search.evolution.kernel import layout as k

_STAND_INS = 3  # for each column
# What may follow a function's argument in place of the function.
_CURVES: Sequence[Program] = ((), [(k.SQRT, 0.0)], [(k.LOG, 0.0)], [(k.POWER, 2.0)])


def stand_ins(data: Floats, unwanted: Collection[int]) -> dict[int, list[tuple[int, float]]]:
    """For each unwanted column, the others that go with it most, and the ratio of their scales."""
    centred, scales = _standardised(data)
    found = {}
    for code in (code for code in unwanted if code >= k.COLUMN):
        others = _most_alike(centred, code, unwanted)[:_STAND_INS]
        found[code] = [(x, float(scales[code - k.COLUMN] / scales[x - k.COLUMN])) for x in others]
    return found


def _standardised(data: Floats) -> tuple[Floats, Floats]:
    """Each column centred and of unit length, and its largest magnitude before that."""
    scales = np.abs(data).max(axis=1) + 1e-300
    centred = data / scales[:, None]
    centred -= centred.mean(axis=1, keepdims=True)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-300
    return centred, scales


def _most_alike(centred: Floats, code: int, unwanted: Collection[int]) -> list[int]:
    order = np.argsort(-np.abs(centred @ centred[code - k.COLUMN]), kind="stable") + k.COLUMN
    return [other for other in order.tolist() if other not in unwanted]


def rewrites(
    program: Program, unwanted: Collection[int], columns: Mapping[int, Sequence[tuple[int, float]]]
) -> Iterator[Program]:
    """Without the terms that hold those codes, and then with each stand-in for them in turn."""
    terms = _terms(program)
    clean = [not any(op in unwanted for op, _ in term) for term in terms]
    yield tuple(gene for term, ok in zip(terms, clean, strict=True) if ok for gene in term)
    for turn in range(0 if all(clean) else len(_CURVES) + 1):
        yield tuple(
            gene
            for term, ok in zip(terms, clean, strict=True)
            for gene in (term if ok else _swapped(term, unwanted, columns, turn))
        )


def neighbours(program: Program, data: Floats) -> Iterator[Program]:
    """The moves of stepwise regression: a term dropped, or a column replaced by the most alike."""
    terms, (centred, _) = _terms(program), _standardised(data)
    for dropped in range(len(terms) * (len(terms) > 1)):
        yield tuple(gene for at, term in enumerate(terms) if at != dropped for gene in term)
    for code in sorted({op for op, _ in program if op >= k.COLUMN}):
        for other in _most_alike(centred, code, [code])[:1]:
            yield tuple((other if op == code else op, value) for op, value in program)


def _terms(program: Program) -> list[Program]:
    ends = [at + 1 for at, (op, _) in enumerate(program) if op in (k.WEIGHT, k.UNIT)]
    return [program[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _swapped(
    term: Program,
    unwanted: Collection[int],
    columns: Mapping[int, Sequence[tuple[int, float]]],
    turn: int,
) -> Program:
    stack: list[Program] = []
    for op, value in term[:-1]:
        arguments = [stack.pop() for _ in range(k.ARITY[op])][::-1]
        if op not in unwanted:
            stack.append([*(gene for each in arguments for gene in each), (op, value)])
        elif arguments:
            varying = [each for each in arguments if any(code >= k.COLUMN for code, _ in each)]
            stack.append(_instead(varying or arguments, turn))
        elif others := columns[op]:
            other, ratio = others[turn % len(others)]
            # Beside a constant, as in a knot, the new column must have the old one's scale.
            scaling = [(k.CONST, ratio), (k.MUL, 0.0)] if turn >= len(others) else []
            stack.append([(other, 0.0), *scaling])
        else:
            return ()
    return [*stack[0], (k.WEIGHT, 1.0)]


def _instead(arguments: Sequence[Program], turn: int) -> Program:
    if len(arguments) == 2:
        joins = (k.MUL, k.DIV, k.SUB)
        return arguments[turn] if turn < 2 else [*arguments[0], *arguments[1], (joins[turn - 2], 0)]
    if turn < len(_CURVES):
        return [*arguments[0], *_CURVES[turn]]
    return [(k.ONE, 1.0), *arguments[0], (k.DIV, 0.0)]
