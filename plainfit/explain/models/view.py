"""One output of the model, seen from one row, and the decision that the model makes there."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from plainfit.errors import Option, PlainfitError
from plainfit.explain.models.predictor import Predictor
from plainfit.explain.sampling.neighbourhood import Neighbourhood
from plainfit.formula.operators import Floats
from plainfit.report.sentences import figure

_THRESHOLDS = {"probability": 0.5, "log-probability": math.log(0.5), "score": 0.0}
_INVENTED = (
    "the continuous and binary neighbourhoods invent values that no row has, so use the default one"
)
_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Goal:
    text: str  # as in "No change was found that would ..."
    margin: Callable[[Floats], Floats]  # from outputs; above zero where it is met


class View:
    def __init__(
        self,
        predictor: Predictor,
        near: Neighbourhood,
        label: int | str | None,
        usual: Callable[[], Floats],
        rows: pd.DataFrame | None = None,
    ) -> None:
        """`usual` gives the outputs on the background. `rows` are the first to ask about, and
        begin with the row itself."""
        self.near, self._predictor, self._usual = near, predictor, usual
        self._remedy = "" if near.possible or rows is None else _INVENTED
        rows = near.frame(near.own[:, None]) if rows is None else rows
        self.first = predictor(rows, None, self._remedy)
        self.names, self.scale = predictor.describe(self.first)
        self.column = predictor.column(self.first, label)
        self.prediction = float(self.first[0, self.column])

    @property
    def usual(self) -> Floats:
        return self._usual()

    def predict(self, rows: pd.DataFrame) -> Floats:
        return self._predictor(rows, len(self.names), self._remedy)[:, self.column]

    def outputs(self, values: Floats) -> Floats:
        """All of them, for features' values that are possible."""
        parts = np.array_split(values, -(-values.size // _CELLS_AT_ONCE), axis=1)
        return np.vstack([self._predictor(self.near.frame(p), len(self.names)) for p in parts])

    @property
    def label(self) -> int | None:
        return self.column if self.names[1:] else None

    @cached_property
    def threshold(self) -> float | None:
        """Where this output decides. A lone number that stays from 0 to 1 is taken for a chance."""
        if self.scale != "value":
            return _THRESHOLDS[self.scale]
        return 0.5 if self.usual.min() >= 0 and self.usual.max() <= 1 else None

    @cached_property
    def _rivalry(self) -> bool:
        """Whether the outputs are classes, of which the largest wins, and not separate labels."""
        if self.scale == "value" or not self.names[1:]:
            return False
        chances = np.exp(self.usual) if self.scale == "log-probability" else self.usual
        return self.scale == "score" or np.allclose(chances.sum(axis=1), 1, atol=1e-3)

    @property
    def classes(self) -> tuple[str, ...]:
        """Those among which the model chooses, if they have names."""
        named = self._predictor.classes
        return self.names if self._rivalry else named if len(named) > len(self.names) else ()

    def decide(self, outputs: Floats) -> np.ndarray[Any, Any]:
        return np.asarray(self._votes(outputs).argmax(axis=1))

    def chooses(self, outputs: Floats) -> np.ndarray[Any, Any]:
        """Whether the decision is for this output's class."""
        return np.asarray(self.decide(outputs) == (self.column if self._rivalry else 1))

    def _votes(self, outputs: Floats) -> Floats:
        above = outputs[:, self.column] - (self.threshold or 0.0)
        return outputs if self._rivalry else np.column_stack([-above, above])

    def goal(self, to: Any) -> Goal | None:
        """`to` is a class or a range. By default any other decision, if the model makes any."""
        if isinstance(to, Sequence | np.ndarray) and not isinstance(to, str):
            return self._range(to)
        if self.threshold is None:
            if to is not None and not (isinstance(to, Real) and (self.usual == to).any()):
                raise wanted_range(to)
            return None if to is None else self._range((to, to))
        names = self.classes or ("0", "1")
        if to is None:
            wanted = np.arange(len(names)) != self.decide(self.first[:1])[0]
        elif str(to) in names:
            wanted = np.array(names) == str(to)
        elif isinstance(to, Integral | float) and to in range(len(names)):
            wanted = np.arange(len(names)) == to
        else:
            known = ", ".join(map(repr, names[:20]))
            raise PlainfitError(f"There is no class {to!r}; choose {known}, or give a range.")

        def margin(outputs: Floats) -> Floats:
            votes = self._votes(outputs)
            return np.asarray(votes[:, wanted].max(axis=1) - votes[:, ~wanted].max(axis=1))

        if not self.classes:
            side = "above" if wanted[1] else "below"
            return Goal(f"bring it {side} {figure(self.threshold)}", margin)
        chosen = repr(names[wanted.argmax()]) if wanted.sum() == 1 else "another class"
        return Goal(f"make the model choose {chosen}", margin)

    def _range(self, to: Any) -> Goal:
        if (ends := read_range(to)) is None:
            raise wanted_range(to)
        low, high = ends

        def margin(outputs: Floats) -> Floats:
            inside = np.minimum(outputs[:, self.column] - low, high - outputs[:, self.column])
            return np.where(inside == 0, 1e-300, inside)

        text = f"between {figure(low, 7)} and {figure(high, 7)}"
        if math.isinf(low) or math.isinf(high):
            text = (
                f"to {figure(high, 7)} or less"
                if math.isinf(low)
                else f"to {figure(low, 7)} or more"
            )
        return Goal(f"bring it {text}", margin)


def read_range(given: Any) -> tuple[float, float] | None:
    """A low and a high, of which either may be None. None if it is no such thing."""
    if not isinstance(given, Sequence | np.ndarray) or len(given) != 2:
        return None
    if not all(end is None or isinstance(end, Real) for end in given):
        return None
    low = -math.inf if given[0] is None else float(given[0])
    high = math.inf if given[1] is None else float(given[1])
    return (low, high) if low <= high else None


def wanted_range(to: object) -> PlainfitError:
    given = "" if to is None else f", not to {to!r}"
    return PlainfitError("Set ", Option("to"), f" to a low and a high for the prediction{given}.")
