"""95% confidence intervals that count people. Each function takes one list for each person.

One person's answers resemble one another, so counting answers would give intervals that are too
narrow, and would let whoever answered most decide the result.
"""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean, median, stdev

from scipy.special import stdtrit

from plainfit.v1.study_pb2 import Estimate

# A time of zero has no logarithm.
_SHORTEST_SECONDS = 0.001


def share(people: Iterable[Sequence[float]]) -> Estimate | None:
    """The mean of people's own means, for outcomes from 0 to 1.

    The interval is Student's, after adding half a person at 0 and half at 1. Without them, three
    people who agree would give an interval of no width.
    """
    means = [fmean(outcomes) for outcomes in people if outcomes]
    if not means:
        return None
    count, value = len(means), fmean(means)
    if count == 1:
        return Estimate(value=value, people=1)
    centre = (sum(means) + 0.5) / (count + 1)
    squares = sum((mean - centre) ** 2 for mean in means) + (centre**2 + (1 - centre) ** 2) / 2
    reach = _student(count) * math.sqrt(squares / count / (count + 1))
    low, high = max(centre - reach, 0), min(centre + reach, 1)
    return Estimate(value=value, low=min(low, value), high=max(high, value), people=count)


def typical_time(people: Iterable[Sequence[float]]) -> Estimate | None:
    """The geometric mean of people's medians, which a break for coffee does not move."""
    logs = [math.log(max(median(times), _SHORTEST_SECONDS)) for times in people if times]
    if not logs:
        return None
    centre = fmean(logs)
    estimate = Estimate(value=math.exp(centre), people=len(logs))
    if len(logs) > 1:
        reach = _student(len(logs)) * stdev(logs) / math.sqrt(len(logs))
        estimate.low, estimate.high = math.exp(centre - reach), math.exp(centre + reach)
    return estimate


def difference(one: Estimate, other: Estimate) -> Estimate:
    """One share minus another of different people, joining their intervals as Newcombe does."""
    value = one.value - other.value
    estimate = Estimate(value=value, people=one.people + other.people)
    if one.HasField("low") and other.HasField("low"):
        estimate.low = value - math.hypot(one.value - one.low, other.high - other.value)
        estimate.high = value + math.hypot(one.high - one.value, other.value - other.low)
    return estimate


def _student(count: int) -> float:
    return float(stdtrit(count - 1, 0.975))
