"""What a formula's value says about a class: it is the log-odds, or a card's total of points."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plainfit.errors import Option, PlainfitError
from plainfit.formula.operators import Floats


def chance(log_odds: Floats | float) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-np.asarray(log_odds, float))))


def logit(probability: Floats | float) -> Floats:
    return np.asarray(np.log(probability) - np.log1p(-np.asarray(probability)))


def percent(probability: float) -> str:
    return f"{100 * probability:.10g}%"


@dataclass(frozen=True)
class Outcome:
    target: str
    positive: str  # the class whose probability is given
    negative: str
    threshold: float = 0.5  # a row is called positive if its probability is above this
    risks: tuple[tuple[int, float], ...] = ()  # of a card: each total, rising, and its probability
    # Only of one among three classes or more: the largest probability times this is predicted.
    weight: float | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.threshold, Real) and 0 < float(self.threshold) < 1):
            raise PlainfitError(
                "Set ",
                Option("threshold"),
                f" to a probability between 0 and 1, not to {self.threshold!r}.",
            )
        # Exports write these by their repr, which for a NumPy scalar names its type.
        for name, kind in (
            ("target", str),
            ("positive", str),
            ("negative", str),
            ("threshold", float),
        ):
            object.__setattr__(self, name, kind(getattr(self, name)))
        object.__setattr__(self, "risks", tuple((int(t), float(risk)) for t, risk in self.risks))

    def probability(self, values: Floats) -> Floats:
        if not self.risks:
            return chance(values)
        totals, risks = np.array(self.risks).T
        return np.where(np.isnan(values), np.nan, np.interp(values, totals, risks))

    def log_odds(self, values: Floats) -> Floats:
        return logit(self.probability(values)) if self.risks else values

    def classes(self, probabilities: Floats) -> NDArray[np.object_]:
        """None where the probability is undefined."""
        names = np.array([self.negative, self.positive, None], object)
        return names[np.where(np.isnan(probabilities), 2, probabilities > self.threshold)]

    @property
    def event(self) -> str:
        return f"{self.target} is {self.positive!r}"

    @property
    def rule(self) -> str:
        """With a space before it. Of three classes or more, no one formula decides."""
        return (self.weight is None) * (
            f" The class is {self.positive!r} if that is above {percent(self.threshold)}, "
            f"and else {self.negative!r}."
        )

    @property
    def meaning(self) -> str:
        """How to get from the formula's value to the probability and the class."""
        if self.risks:
            return f"The total of the points gives the probability that {self.event}.{self.rule}"
        return (
            f"The formula is the log-odds that {self.event}, so the probability is "
            f"1/(1 + exp(-formula)).{self.rule}"
        )

    def to_fields(self) -> dict[str, Any]:
        given = {name: value for name, value in vars(self).items() if value is not None}
        return given | {"risks": [list(pair) for pair in self.risks]}

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> "Outcome":
        names = [fields[key] for key in ("target", "positive", "negative")]
        risks = tuple((total, risk) for total, risk in fields["risks"])
        totals = [total for total, _ in risks]
        if not all(type(name) is str for name in names) or totals != sorted(set(totals)):
            raise ValueError(fields)
        if not all(type(total) is int and 0 < risk < 1 for total, risk in risks):
            raise ValueError(risks)
        weight = fields.get("weight")
        if weight is not None and not (type(weight) in (int, float) and 0 <= weight < np.inf):
            raise ValueError(weight)
        return cls(names[0], names[1], names[2], fields["threshold"], risks, weight)
