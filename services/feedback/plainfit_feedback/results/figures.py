"""An arm's statistics, from what its participants did. Pure functions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from plainfit.v1 import study_pb2 as pb
from plainfit_feedback.results import intervals

_RIVALS = ("size", "phi")
_TAUS = (0, 25, 5)
_WIDTHS = (1, 2, 5, 10, 20, 50, 100, 200)
_MAX_RANGES = 10


@dataclass(frozen=True, slots=True)
class Verdict:
    """One settled pair of the survey."""

    rival_taste: str
    tau: int
    own_share: float
    # Whether it was one model twice, and so a tie.
    same: bool = False


@dataclass(frozen=True, slots=True)
class RunFacts:
    # One item for each answer that stands, in order.
    seconds: tuple[float, ...]
    # None where there was a tie, or no prediction.
    mispredicted: tuple[bool | None, ...]
    verdicts: tuple[Verdict, ...]


# One person's runs.
Person = Sequence[RunFacts]


def answer_ranges(most: int) -> list[range]:
    """Up to ten equal ranges of answer numbers, which cover 1 to `most`."""
    width = next((w for w in _WIDTHS if most <= w * _MAX_RANGES), _WIDTHS[-1])
    return [range(first, first + width) for first in range(1, max(most, 1) + 1, width)]


def summarise_arm(people: Sequence[Person], ranges: Sequence[range]) -> pb.ArmSummary:
    times = [[seconds for run in person for seconds in run.seconds] for person in people]
    # A run may end with no answers at all.
    counts = [range(ranges[0].stop), *ranges[1:]]
    by_rival = (_by_rival(people, rival, tau) for rival in _RIVALS for tau in _TAUS)
    return pb.ArmSummary(
        response_seconds=intervals.typical_time(times),
        trends=filter(None, (_trend(people, numbers) for numbers in ranges)),
        survey=_survey(people, lambda run, verdict: True),
        survey_by_rival=filter(None, by_rival),
        survey_by_answers=filter(None, (_by_answers(people, numbers) for numbers in counts)),
    )


def _trend(people: Sequence[Person], numbers: range) -> pb.Trend | None:
    part = slice(numbers.start - 1, numbers.stop - 1)
    seconds = intervals.typical_time([t for run in p for t in run.seconds[part]] for p in people)
    if seconds is None:
        return None
    misses = ([m for run in p for m in run.mispredicted[part] if m is not None] for p in people)
    return pb.Trend(
        answers=_span(numbers), misprediction=intervals.share(misses), response_seconds=seconds
    )


def _by_rival(people: Sequence[Person], rival: str, tau: int) -> pb.SurveyResult | None:
    result = _survey(people, lambda _, v: v.rival_taste == rival and tau in (0, v.tau))
    if result:
        result.rival_taste, result.tau = rival, tau
    return result


def _by_answers(people: Sequence[Person], counts: range) -> pb.SurveyResult | None:
    result = _survey(people, lambda run, _: len(run.seconds) in counts)
    if result:
        result.answers.CopyFrom(_span(counts))
    return result


def _survey(
    people: Sequence[Person], counts: Callable[[RunFacts, Verdict], bool]
) -> pb.SurveyResult | None:
    verdicts = [[v for run in p for v in run.verdicts if counts(run, v)] for p in people]
    outcomes = [[v.own_share for v in own] for own in verdicts]
    if (share := intervals.share(outcomes)) is None:
        return None
    wins, ties, losses = (sum(own.count(value) for own in outcomes) for value in (1, 0.5, 0))
    same = sum(v.same for own in verdicts for v in own)
    return pb.SurveyResult(wins=wins, ties=ties, losses=losses, share=share, same=same)


def _span(numbers: range) -> pb.AnswerRange:
    return pb.AnswerRange(first=numbers[0], last=numbers[-1])
