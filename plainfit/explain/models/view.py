"""One output of the model, seen from one row, and the decision that the model makes there."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plainfit.errors import Option, PlainfitError
from plainfit.explain.models.predictor import Flags, Predictor
from plainfit.explain.sampling.neighbourhood import Neighbourhood
from plainfit.formula.operators import Floats
from plainfit.report.sentences import figure

_THRESHOLDS = {"probability": 0.5, "log-probability": math.log(0.5), "score": 0.0}
_INVENTED = (
    "the continuous and binary neighbourhoods invent values that no row has, so use the default one"
)
CELLS_AT_ONCE = 2_000_000

Places = NDArray[np.intp]


@dataclass(frozen=True)
class Goal:
    text: str  # as in "No change was found that would ..."
    margin: Callable[[Floats], Floats]  # from outputs; it grows towards the goal
    classes: Flags | None = None  # those that meet it; for a range, a margin above zero does


class Usual:
    """What the model makes of the background. It is asked only once."""

    def __init__(self, predictor: Predictor, rows: pd.DataFrame, outputs: Floats) -> None:
        self._predictor, self.rows, self.outputs = predictor, rows, outputs

    @cached_property
    def choices(self) -> Flags | None:
        return self._predictor.choices(self.rows, self.outputs.shape[1])


class View:
    def __init__(
        self, predictor: Predictor, near: Neighbourhood, label: int | str | None, usual: Usual
    ) -> None:
        self.near, self._predictor, self._usual, self.usual = near, predictor, usual, usual.outputs
        self._stated = predictor.facts.threshold
        own, width = near.frame(near.own[:, None]), self.usual.shape[1]
        self.first, self._choices = predictor(own, width), predictor.choices(own, width)
        self.names, self.scale = predictor.describe(np.vstack([self.first, self.usual]))
        if self._stated is not None:
            self._check_threshold(self._stated)
        self.column = self._column(label)
        self.prediction = float(self.first[0, self.column])
        self.decision = int(self._decide(self.first, self._choices)[0])

    def _check_threshold(self, threshold: float) -> None:
        if self._exclusive and self.names[2:]:
            raise PlainfitError(
                f"The model has {len(self.names)} classes; leave ", Option("threshold"), " out."
            )
        if self.scale == "probability" and not 0 < threshold < 1:
            raise PlainfitError(
                "Set ", Option("threshold"), f" to a probability from 0 to 1, not {threshold:g}."
            )

    def _column(self, label: int | str | None) -> int:
        """The output that a label means; by default that of the class that the model chooses."""
        if label is None:
            chosen = self._decide(self.first, self._choices) if self._exclusive else None
            return int(self.first[0].argmax() if chosen is None else chosen[0])
        if isinstance(label, str):
            if label not in self.names:
                known = ", ".join(map(repr, filter(None, self.names[:20])))
                raise PlainfitError(f"There is no class {label!r}; choose {known or 'none'}.")
            return self.names.index(label)
        if isinstance(label, bool) or label not in range(len(self.names)):
            raise PlainfitError(f"Set label to a column of the output, below {len(self.names)}.")
        return int(label)

    def predict(self, rows: pd.DataFrame) -> Floats:
        remedy = "" if self.near.possible else _INVENTED
        return self._predictor(rows, len(self.names), remedy)[:, self.column]

    def outputs(self, values: Floats) -> Floats:
        """All of them, for features' values that are possible."""
        return np.vstack([self._predictor(rows, len(self.names)) for rows in self._frames(values)])

    def decisions(self, values: Floats, outputs: Floats) -> Places:
        """The place of each row's class, or 1 if it is above the threshold and else 0."""
        parts = self._frames(values) if self._choices is not None else ()
        choices = [self._predictor.choices(rows, len(self.names)) for rows in parts]
        known = [part for part in choices if part is not None]
        return self._decide(outputs, np.vstack(known) if len(known) == len(choices) > 0 else None)

    def _frames(self, values: Floats) -> Iterator[pd.DataFrame]:
        return map(self.near.frame, np.array_split(values, -(-values.size // CELLS_AT_ONCE), 1))

    @property
    def label(self) -> int | None:
        return self.column if self.names[1:] else None

    @cached_property
    def _nominal(self) -> float | None:
        """The threshold, if `predict` has no other. A number from 0 to 1 is taken for a chance."""
        if self._stated is not None or self.scale != "value":
            return _THRESHOLDS[self.scale] if self._stated is None else self._stated
        return 0.5 if self.usual.min() >= 0 and self.usual.max() <= 1 else None

    @cached_property
    def threshold(self) -> float | None:
        """Where this output decides, as far as the row and the background show."""
        if (nominal := self._nominal) is None or self.names[2:]:
            return nominal
        if self._stated is not None and self._exclusive and not self.column:
            nominal = {"probability": 1 - nominal, "score": -nominal}.get(self.scale, nominal)
        chosen = np.append(self.usual_decisions, self.decision) == self._own_class
        outputs = np.append(self.usual[:, self.column], self.prediction)
        low, high = outputs[~chosen].max(initial=-np.inf), outputs[chosen].min(initial=np.inf)
        if low <= nominal <= high or low >= high:
            return nominal
        if np.isinf(low) or np.isinf(high):
            return float(np.nextafter(high, low) if np.isinf(low) else low)
        middles = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 18))
        return next((middle for middle in middles if low <= middle < high), float(low))

    @cached_property
    def _exclusive(self) -> bool:
        """Whether the outputs are classes, of which one wins, and not separate labels."""
        if self.scale == "value" or not self.names[1:]:
            return False
        chances = np.exp(self.usual) if self.scale == "log-probability" else self.usual
        if self._predictor.facts.exclusive or np.allclose(chances.sum(axis=1), 1, atol=1e-3):
            return True
        choices = self._usual.choices
        return self.scale == "score" if choices is None else bool((choices.sum(axis=1) == 1).all())

    @property
    def classes(self) -> tuple[str, ...]:
        """Those among which the model chooses, if they have names."""
        named = self._predictor.classes
        return self.names if self._exclusive else named if len(named) > len(self.names) else ()

    @property
    def _own_class(self) -> int:
        return self.column if self._exclusive else 1

    @cached_property
    def usual_decisions(self) -> Places:
        return self._decide(self.usual, self._usual.choices)

    @property
    def usually_chosen(self) -> Flags:
        """Whether the decision on each background row is for this output's class."""
        return np.asarray(self.usual_decisions == self._own_class)

    @property
    def surely_decides(self) -> bool:
        """A number from 0 to 1 may be a rate, and no chance at all."""
        return self.scale != "value" or self._stated is not None

    def name_of(self, decision: int) -> str:
        """Its class, or its side of the threshold. Empty if the model may not decide at all."""
        if self.classes or not self.surely_decides:
            return self.classes[decision] if self.classes else ""
        if self._choices is not None:
            return "yes" if decision else "no"
        above = "above" if self._stated is None else "at or above"
        return f"{above if decision else 'below'} the threshold of {figure(self._nominal or 0, 7)}"

    def _decide(self, outputs: Floats, choices: Flags | None) -> Places:
        if choices is not None and self._exclusive:
            return np.asarray(choices.argmax(axis=1))
        if choices is not None:
            return choices[:, self.column if self.names[1:] else 1].astype(np.intp)
        votes = self._votes(outputs)
        # As in scikit-learn, a stated threshold belongs to the second class.
        return np.asarray(votes.argmax(axis=1) if self._stated is None else votes[:, 1] >= 0, int)

    def _votes(self, outputs: Floats) -> Floats:
        if self._exclusive and self._stated is None:
            return outputs
        above = outputs[:, 1 if self._exclusive else self.column] - (self._nominal or 0.0)
        return np.column_stack([-above, above])

    def meets(self, goal: Goal, values: Floats, outputs: Floats) -> Flags:
        if goal.classes is None or (self._choices is None and self._stated is None):
            return np.asarray(goal.margin(outputs) > 0)  # A tie may go either way.
        return np.asarray(goal.classes[self.decisions(values, outputs)])

    def already_meets(self, goal: Goal) -> bool:
        return bool(
            goal.margin(self.first)[0] > 0 if goal.classes is None else goal.classes[self.decision]
        )

    def usually_meets(self, goal: Goal) -> Flags:
        if goal.classes is None:
            return np.asarray(goal.margin(self.usual) > 0)
        return np.asarray(goal.classes[self.usual_decisions])

    def goal(self, to: Any) -> Goal | None:
        """`to` is a class or a range. By default any other decision, if the model makes any."""
        if isinstance(to, Sequence | np.ndarray) and not isinstance(to, str):
            return self._range(to)
        if self._nominal is None:
            if to is not None and not (isinstance(to, Real) and (self.usual == to).any()):
                raise wanted_range(to)
            return None if to is None else self._range((to, to))
        names = self.classes or ("0", "1")
        if to is None:
            wanted = np.arange(len(names)) != self.decision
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
            text = f"bring it {side} {figure(self._nominal, 7)}"
            return Goal(text if self._choices is None else "change the decision", margin, wanted)
        chosen = repr(names[wanted.argmax()]) if wanted.sum() == 1 else "another class"
        return Goal(f"make the model choose {chosen}", margin, wanted)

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


def one_changed(own: Floats, places: Places, values: Floats) -> Iterator[Floats]:
    """Rows that each have one new value, in blocks that bound the memory on a wide table."""
    step = max(1, CELLS_AT_ONCE // len(own))
    for block in (slice(at, at + step) for at in range(0, len(places), step)):
        rows = np.repeat(own[:, None], len(places[block]), axis=1)
        rows[places[block], np.arange(rows.shape[1])] = values[block]
        yield rows
