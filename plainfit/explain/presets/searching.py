"""The default search, started from the grown sums. It adds curves, and follows a taste."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from plainfit.explain.judging import Rate
from plainfit.explain.presets.drafts import Draft
from plainfit.explain.presets.sums import Fit, Source, Sum
from plainfit.explain.presets.thresholds import shifted
from plainfit.explain.sampling.neighbourhood import Samples
from plainfit.formula.constants import least_squares
from plainfit.formula.plain import is_plain
from plainfit.formula.sums import write_sum
from plainfit.formula.tree import Call, Node, call, size, variables
from plainfit.problem.building import build_problem
from plainfit.problem.settings import SearchSettings
from plainfit.search.evolution.encoding import decode
from plainfit.search.evolution.search import Search
from plainfit.search.evolution.space import Space
from plainfit.selection.pareto import pareto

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
    plain: bool,
) -> list[Draft]:
    """`limits` are the largest size and the most features; the caller checks them as printed.

    With `plain`, a tangled formula needs a taste that likes it; or, if it is of the whole model,
    half the error of the sums.
    """
    # What a close fit leaves is usually a curve, where the search gains most.
    close = 1e-8 < sums[-1].error / fit.variance < 0.08
    if fit.anchored and not (close or taste):
        return []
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
    target, weights = (fit.target + fit.mean)[:_SAMPLES], samples.weights[:_SAMPLES]
    problem = build_problem(table, target, settings, seed=seed, sample_weight=weights)
    trees = [_seed(model, samples) for model in (sums if taste else sums[::-4])]
    search = Search(Space(problem), seed=seed, start=trees)
    if taste is None:
        search.advance(1.0 if close else 0.25)
    else:
        for _ in range(_STEERED_SLICES):
            search.steer(lambda fs: (taste([samples.fill_in(f.tree) for f in fs]), 0), most=90)
            search.advance()

    members = search.members()
    best = pareto(members, lambda m: (m.size, m.error))
    if taste:
        best += pareto(members, lambda m: (-m.liking, m.error))
    drafts = []

    def beats_the_sums(draft: Draft, tree: Node) -> bool:
        # A sum's size counts an intercept, which may round to nothing.
        rivals = (model.error / fit.variance for model in sums if model.size <= size(tree) + 2)
        edge = _EDGE if is_plain(tree) or not plain else 0 if fit.anchored else _EDGE / 2
        return draft.error < edge * min(rivals, default=1.0) - 1e-9

    if "tanh" in settings.operators:
        squashed = Draft.of_tree(samples, fit, _squashed(samples, fit, sources)).refitted(10)
        drafts += [squashed] * beats_the_sums(squashed, squashed.sketch)
    for member in {id(member): member for member in best}.values():
        draft = Draft.of_tree(
            samples, fit, decode(member.individual.program, problem.inputs.leaves)
        )
        if taste or beats_the_sums(draft, member.individual.tree):
            draft = replace(draft, skeleton=member.individual.tree)
            if taste or _is_shallow(draft.skeleton):
                drafts.append(draft.refitted(3))
    return drafts


def _seed(model: Sum, samples: Samples) -> Node:
    terms = [
        (2.0, [shifted(_strict(f.over(samples.name(f.source.tree))), f.offset) for f in t.factors])
        for t in model.terms
    ]
    return write_sum(terms, 2.0)


def _squashed(samples: Samples, fit: Fit, sources: Sequence[Source]) -> Node:
    """A line that levels off at both ends, as a classifier's output does."""
    design, spread = np.array([source.grid.values for source in sources]), np.sqrt(fit.variance)
    slopes = least_squares(design, fit.target, fit.weights)[0] / spread / 2
    slopes *= (sizes := np.abs(slopes) * design.std(axis=1)) > sizes.max() / 10
    terms = [(w, [samples.name(s.tree)]) for w, s in zip(slopes.tolist(), sources, strict=True)]
    line = write_sum(terms, -float(slopes @ design @ fit.weights))
    return write_sum([(2 * float(spread), [call("tanh", line)])], fit.mean)


def _strict(node: Node) -> Node:
    """In the only comparison that the search has."""
    match node:
        case Call("<=", (leaf, edge)):
            return call(">", edge, leaf)
        case Call("between", (low, leaf, high)):
            return call("*", call(">", leaf, low), call(">", high, leaf))
    return node


def _is_shallow(node: Node, mixing: int = 1, calls: int = 2, bracketed: bool = False) -> bool:
    """At most one bracket around several variables, and two functions, inside one another."""
    if not isinstance(node, Call):
        return True
    arithmetic = node.op in ("+", "-", "*", "neg")
    if not arithmetic or (bracketed and node.op in ("+", "-")):
        mixing -= len(variables(node)) > 1
    calls -= not arithmetic
    inner = node.op == "*"
    return min(mixing, calls) >= 0 and all(_is_shallow(a, mixing, calls, inner) for a in node.args)
