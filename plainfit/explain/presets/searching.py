"""The default search, started from the grown sums. It adds curves, and follows a taste."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from plainfit.explain.judging import Rate
from plainfit.explain.presets.drafts import Draft
from plainfit.explain.presets.sums import Fit, Source, Sum
from plainfit.explain.sampling.neighbourhood import Samples
from plainfit.formula.sums import write_sum
from plainfit.formula.tree import Call, Node, call, size, variables
from plainfit.search import Problem, Search, SearchSettings
from plainfit.search.encoding import decode
from plainfit.search.thresholds import shifted

T = TypeVar("T")

# None of these has a pole that a fresh sample could hit.
_OPERATORS = ("+", "-", "*", "square", "abs", "tanh", "max", "min", ">")
_SAMPLES = 1024
_STEERED_SLICES = 4
_EDGE = 0.99  # a sum reads better, so the search must beat it by a margin


def search_from(
    sums: Sequence[Sum],
    samples: Samples,
    fit: Fit,
    sources: Sequence[Source],
    limits: tuple[int, int],
    taste: Rate | None,
    seed: int,
) -> list[Draft]:
    """`limits` are the largest size and the most features; the caller checks them as printed."""
    max_size, max_features = limits
    table = pd.DataFrame({samples.name(s.tree).name: s.grid.values[:_SAMPLES] for s in sources})
    # The search counts a condition as one symbol, and each level as a variable.
    conditions = all(size(source.tree) > 1 for source in sources)
    spare = len(sources) - len({source.feature for source in sources})
    settings = SearchSettings(
        _OPERATORS if any(len(source.grid.edges) for source in sources) else _OPERATORS[:3],
        max(1, max_size * 2 // 3) if conditions else max_size,
        max_features + spare,
        cross_validated=False,
    )
    target, weights = (fit.target + fit.mean)[:_SAMPLES], fit.weights[:_SAMPLES]
    problem = Problem(table, target, settings, seed=seed, sample_weight=weights)
    starts = sums if taste else sums[::-4]
    search = Search(problem, seed=seed, start=[_seed(model, samples) for model in starts])
    if taste is None:
        # What a close fit leaves is usually a curve, where the search gains most.
        search.advance(1.0 if 1e-8 < sums[-1].error / fit.variance < 0.08 else 0.25)
    else:
        for _ in range(_STEERED_SLICES):
            search.steer(lambda fs: (taste([samples.fill_in(f.tree) for f in fs]), 0), most=90)
            search.advance()

    members = search.members()
    best = undominated(members, lambda m: (m.size, m.error))
    if taste:
        best += undominated(members, lambda m: (-m.liking, m.error))
    drafts = []
    for member in {id(member): member for member in best}.values():
        draft = Draft.of_tree(samples, fit, decode(member.forms.program, problem.inputs.leaves))
        # A sum's size counts an intercept, which may round to nothing.
        rivals = (model.error / fit.variance for model in sums if model.size <= member.size + 2)
        if taste or draft.error < _EDGE * min(rivals, default=1.0) - 1e-9:
            draft = replace(draft, skeleton=member.forms.tree)
            if taste or _is_plain(draft.skeleton):
                drafts.append(draft.refitted())
    return drafts


def undominated(items: Sequence[T], costs: Callable[[T], tuple[float, float]]) -> list[T]:
    """By the first cost, those that lower the second."""
    kept, least = [], np.inf
    for item in sorted(items, key=costs):
        if costs(item)[1] < least:
            kept.append(item)
            least = costs(item)[1]
    return kept


def _seed(model: Sum, samples: Samples) -> Node:
    terms = [
        (2.0, [shifted(_strict(f.over(samples.name(f.source.tree))), f.offset) for f in t.factors])
        for t in model.terms
    ]
    return write_sum(terms, 2.0)


def _strict(node: Node) -> Node:
    """In the only comparison that the search has."""
    match node:
        case Call("<=", (leaf, edge)):
            return call(">", edge, leaf)
        case Call("between", (low, leaf, high)):
            return call("*", call(">", leaf, low), call(">", high, leaf))
    return node


def _is_plain(node: Node, mixing: int = 1, calls: int = 2, bracketed: bool = False) -> bool:
    """At most one bracket around several variables, and two functions, inside one another."""
    if not isinstance(node, Call):
        return True
    arithmetic = node.op in ("+", "-", "*", "neg")
    if not arithmetic or (bracketed and node.op in ("+", "-")):
        mixing -= len(variables(node)) > 1
    calls -= not arithmetic
    inner = node.op == "*"
    return min(mixing, calls) >= 0 and all(_is_plain(a, mixing, calls, inner) for a in node.args)
