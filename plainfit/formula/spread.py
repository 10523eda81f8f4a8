"""Where the targets of new rows fall round a formula's value."""

from dataclasses import dataclass, field
from numbers import Real
from statistics import NormalDist

import numpy as np

from plainfit.errors import PlainfitError
from plainfit.formula.inputs import Column
from plainfit.formula.operators import Floats
from plainfit.formula.tree import Node, variables

_TAIL = (0.0005, 0.005, 0.025, 0.05, 0.1, 0.25)
SHARES = (*_TAIL, 0.5, *(1 - share for share in reversed(_TAIL)))
_normal = NormalDist().inv_cdf


@dataclass(frozen=True)
class Spread:
    """Each of `SHARES` of the targets lies below the value plus its miss times the scale there."""

    misses: tuple[float, ...]
    # The scale runs straight between these values of the formula, and is level beyond them.
    values: tuple[float, ...] = (0.0,)
    scales: tuple[float, ...] = (1.0,)
    floor: float | None = None  # of the target
    ceiling: float | None = None
    whole: bool = False  # whether the target is a count, so that the ends are rounded
    # A further factor of the scale. It reads one column, which the formula itself may lack.
    width: Node | None = None
    column: Column = field(default_factory=Column)

    def __post_init__(self) -> None:
        numbers = [*self.misses, *self.values, *self.scales, self.floor or 0.0]
        if not (
            len(self.misses) == len(SHARES)
            and 0 < len(self.values) == len(self.scales)
            and np.isfinite(numbers).all()
            and min(self.scales) > 0
            and np.all(np.diff(self.misses) >= 0)
            and np.all(np.diff(self.values) > 0)
            and (self.width is None or len(variables(self.width)) == 1)
        ):
            raise ValueError(self)

    def scale(self, values: Floats) -> Floats:
        return np.asarray(np.interp(values, self.values, self.scales))

    def reach(self, level: float) -> tuple[float, float]:
        """The misses at the two ends of the interval that holds that share of the targets."""
        check_level(level)
        edge, scores = -_normal((1 - level) / 2), list(map(_normal, SHARES))
        low, high = np.interp([-edge, edge], scores, self.misses).tolist()
        return low, high

    def interval(self, values: Floats, level: float, widths: Floats | float = 1.0) -> Floats:
        """With a width of 1, it holds its share of all rows taken together."""
        ends = values[:, None] + np.outer(self.scale(values) * widths, self.reach(level))
        ends = np.floor(ends + 0.5) if self.whole else ends
        return np.asarray(np.clip(ends, self.floor, self.ceiling))


def check_level(level: object) -> None:
    if not (isinstance(level, Real) and 0 < float(level) <= 0.999):
        raise PlainfitError(
            f"An interval's level is a share above 0 and at most 0.999, such as 0.9, not {level!r}."
        )
