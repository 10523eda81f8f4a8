"""First formulas that regression finds at once: linear sums, and laws that are products."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from plainfit.formula.simplify import simplify
from plainfit.formula.sums import joined
from plainfit.formula.tree import Node, Number, call
from plainfit.formula.units import NONE
from plainfit.problem.problem import Problem
from plainfit.search.laws.dimensions import monomials
from plainfit.search.laws.forward import forward
from plainfit.search.laws.seeds import law_seeds

if TYPE_CHECKING:
    from plainfit.search.evolution.space import Space

_WEIGHT = Number(2.0)  # any number: the kernel refits it
_MOST_GROUPS = 6


def seeds(space: "Space") -> Iterator[Node]:
    problem, leaves, sample, data = space.problem, space.leaves, space.sample, space.data
    settings = problem.settings
    yield _WEIGHT
    required = [next(x for x in leaves if x.name == name) for name in settings.required_variables]
    for op in ("+", "*") if required else ():
        yield joined(op, required)
    for chosen, _ in forward(data, sample.target, sample.weights, settings.evolved_size // 4 + 1):
        terms = [*required, *(leaves[k] for k in chosen if leaves[k] not in required)]
        yield joined("+", terms)
        yield joined("+", [_WEIGHT, *(call("*", _WEIGHT, term) for term in terms)])

    yield from _by_units(problem)
    for law in law_seeds(problem, sample, space.laws):
        yield simplify(law, settings.operators)


def _by_units(problem: Problem) -> Iterator[Node]:
    """Buckingham's theorem: a product with the target's unit, times a function of pure groups."""
    if target := problem.knowledge.target_unit:
        pure = monomials(problem, NONE)[:_MOST_GROUPS]
        for scale in monomials(problem, target)[:_MOST_GROUPS]:
            yield (term := call("*", _WEIGHT, scale))
            for group in pure:
                for op in ("*", "/"):
                    yield call("+", term, call(op, term, group))
                yield call("*", term, call("**", group, Number(0.7)))
