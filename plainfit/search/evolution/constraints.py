"""What a person knows, put in the kernel's terms."""

from typing import TYPE_CHECKING

import numpy as np

from plainfit.formula.operators import Floats
from plainfit.formula.tree import Lookup, Variable
from plainfit.formula.units import NONE
from plainfit.search.evolution.encoding import genes
from plainfit.search.evolution.kernel import layout as k
from plainfit.search.laws.dimensions import unit_numbers

if TYPE_CHECKING:
    from plainfit.search.evolution.space import Space

_BOX_PROBES = 656
_GROUP_SHARE = 0.25  # of the columns drawn


def box_probes(space: "Space", rng: np.random.Generator) -> Floats:
    """Rows all over the box: corners, real rows, and mixtures of those and of anything between."""
    knowledge, data = space.problem.knowledge, space.data
    if not knowledge.shaped or not len(data):
        return data[:, :0]
    ends = zip(space.leaves, data.min(axis=1), data.max(axis=1), strict=True)
    box = [own if isinstance(x, Lookup) else knowledge.box.get(x, (0, 1)) for x, *own in ends]
    low, high = np.array(box).T[..., None]
    shape = len(data), _BOX_PROBES
    real = data[:, rng.integers(data.shape[1], size=_BOX_PROBES)]
    between = rng.uniform(low, high, shape)
    numeric = np.array([isinstance(leaf, Variable) for leaf in space.leaves])[:, None]
    inner = np.where(numeric & (rng.random(shape) < 0.3), between, real)
    cornered = rng.random(shape) < np.linspace(-0.3, 1.3, _BOX_PROBES)
    return np.where(cornered, np.where(rng.random(shape) < 0.5, low, high), inner)


def constrain(workspace: k.Workspace, space: "Space") -> None:
    knowledge, leaves = space.problem.knowledge, space.leaves
    # A bound that a formula can be cut off at is no reason to turn it away.
    floor, ceiling = knowledge.cuts
    workspace["floor"] = -np.inf if floor > -np.inf else np.nextafter(knowledge.low, -np.inf)
    workspace["ceiling"] = np.inf if ceiling < np.inf else np.nextafter(knowledge.high, np.inf)
    names = [leaf.name if isinstance(leaf, Variable) else None for leaf in leaves]
    codes = slice(k.COLUMN, k.COLUMN + len(leaves))
    workspace["direction"][codes] = [
        name is not None and knowledge.directions.get(name, 0) for name in names
    ]
    if not knowledge.units:
        return
    units = [NONE if name is None else knowledge.units.get(name, NONE) for name in names]
    target, *numbers = unit_numbers([knowledge.target_unit or NONE, *units])
    workspace["has_units"], workspace["unit"][codes] = 1, numbers
    workspace["target_unit"] = target if knowledge.target_unit else np.nan
    programs = [genes(tree, leaves) for tree in space.groups]
    programs = [program for program in programs if len(program) <= k.GROUP_NODES][: k.MAX_GROUPS]
    workspace["n_groups"], workspace["group_share"] = len(programs), _GROUP_SHARE
    for at, program in enumerate(programs):
        workspace["group_length"][at] = count = len(program)
        workspace["group_op"][at, :count], workspace["group_value"][at, :count] = zip(
            *program, strict=True
        )
