"""What a person knows, put in the kernel's terms."""

import numpy as np

from plainfit.formula.operators import Floats
from plainfit.formula.tree import Variable
from plainfit.formula.units import NONE
from plainfit.problem.problem import Problem
from plainfit.search.encoding import genes
from plainfit.search.groups import groups, unit_numbers
from plainfit.search.kernel import layout as k

_BOX_PROBES = 656
_GROUP_SHARE = 0.25  # of the columns drawn


def box_probes(problem: Problem, rng: np.random.Generator) -> Floats:
    """Rows all over the box: corners, real rows, and mixtures of those and of anything between."""
    knowledge, data = problem.knowledge, problem.data
    if not knowledge.shaped or not len(data):
        return data[:, :0]
    low, high = np.array([knowledge.box.get(x, (0, 1)) for x in problem.inputs.leaves]).T[..., None]
    shape = len(data), _BOX_PROBES
    real = data[:, rng.integers(data.shape[1], size=_BOX_PROBES)]
    between = rng.uniform(low, high, shape)
    numeric = np.array([isinstance(leaf, Variable) for leaf in problem.inputs.leaves])[:, None]
    inner = np.where(numeric & (rng.random(shape) < 0.3), between, real)
    cornered = rng.random(shape) < np.linspace(-0.3, 1.3, _BOX_PROBES)
    return np.where(cornered, np.where(rng.random(shape) < 0.5, low, high), inner)


def lead(bench: k.Bench, problem: Problem) -> None:
    knowledge, leaves = problem.knowledge, problem.inputs.leaves
    # A bound that a formula can be cut off at is no reason to turn it away.
    floor, ceiling = knowledge.cuts
    bench["floor"] = -np.inf if floor > -np.inf else np.nextafter(knowledge.low, -np.inf)
    bench["ceiling"] = np.inf if ceiling < np.inf else np.nextafter(knowledge.high, np.inf)
    names = [leaf.name if isinstance(leaf, Variable) else None for leaf in leaves]
    codes = slice(k.COLUMN, k.COLUMN + len(leaves))
    bench["direction"][codes] = [
        name is not None and knowledge.directions.get(name, 0) for name in names
    ]
    if not knowledge.units:
        return
    units = [NONE if name is None else knowledge.units.get(name, NONE) for name in names]
    target, *numbers = unit_numbers([knowledge.target_unit or NONE, *units])
    bench["has_units"], bench["unit"][codes] = 1, numbers
    bench["target_unit"] = target if knowledge.target_unit else np.nan
    programs = [genes(tree, leaves) for tree in groups(problem)]
    programs = [program for program in programs if len(program) <= k.GROUP_NODES][: k.MAX_GROUPS]
    bench["n_groups"], bench["group_share"] = len(programs), _GROUP_SHARE
    for at, program in enumerate(programs):
        bench["group_length"][at] = count = len(program)
        bench["group_op"][at, :count], bench["group_value"][at, :count] = zip(*program, strict=True)
