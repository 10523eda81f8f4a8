"""The dashboard's figures, and intervals that count people."""

import numpy as np
import pytest
from scipy import stats

from plainfit_feedback.results import intervals
from plainfit_feedback.results.figures import RunFacts, Verdict, answer_ranges, summarise_arm


def crowd(rng, people, mean):
    """People differ a lot in how they lean, and in how much they answer."""
    leanings = rng.beta(2 * mean, 2 * (1 - mean), people)
    return [list(1.0 * (rng.random(rng.integers(2, 30)) < p)) for p in leanings]


def test_someone_who_answers_a_lot_counts_once():
    few = intervals.share([[1], [0], [0], []])
    assert intervals.share([[1] * 100, [0], [0] * 7]) == few
    assert (few.value, few.people) == (pytest.approx(1 / 3), 3)


def test_one_person_gives_no_interval_and_nobody_no_figure():
    for estimate in intervals.share, intervals.typical_time:
        assert estimate([[], []]) is None
        assert not estimate([[1, 1, 1]]).HasField("low")


def test_three_people_who_agree_prove_nothing_and_thirty_do():
    assert intervals.share([[1] * 8] * 3).low < 0.5
    many = intervals.share([[1] * 8] * 30)
    assert (0.9 < many.low < 1, many.high) == (True, 1)


@pytest.mark.parametrize("people", [3, 10, 40])
@pytest.mark.parametrize("mean", [0.1, 0.5])
def test_intervals_cover_the_truth(people, mean):
    rng = np.random.default_rng(people)
    found = [intervals.share(crowd(rng, people, mean)) for _ in range(400)]
    assert np.mean([one.low <= mean <= one.high for one in found]) >= 0.93


def test_a_large_crowd_gets_students_interval():
    people = crowd(np.random.default_rng(0), 300, 0.4)
    exact = stats.ttest_1samp([np.mean(person) for person in people], 0).confidence_interval()
    found = intervals.share(people)
    assert (found.low, found.high) == pytest.approx(exact, abs=0.001)


def test_a_difference_between_arms_is_covered_and_can_be_found():
    rng = np.random.default_rng(0)
    found = [
        intervals.difference(*(intervals.share(crowd(rng, 30, mean)) for mean in (0.7, 0.4)))
        for _ in range(200)
    ]
    assert np.mean([one.low <= 0.3 <= one.high for one in found]) >= 0.92
    assert np.mean([one.low > 0 for one in found]) >= 0.8


def test_a_break_does_not_move_the_typical_time():
    found = intervals.typical_time([[2, 2, 900], [8], [4, 4]])
    exact = stats.ttest_1samp(np.log([2, 8, 4]), 0).confidence_interval()
    assert (found.value, found.low, found.high) == pytest.approx((4, *np.exp(exact)))


@pytest.mark.parametrize(("most", "width"), [(0, 1), (5, 1), (20, 2), (21, 5), (500, 50)])
def test_ranges_cover_every_answer(most, width):
    ranges = answer_ranges(most)
    assert {len(numbers) for numbers in ranges} == {width}
    assert [n for numbers in ranges for n in numbers][:most] == list(range(1, most + 1))


def test_an_arm_is_summarised_by_answer_rival_and_number_of_answers():
    won, lost = Verdict("size", 25, 1), Verdict("phi", 5, 0)
    patient = RunFacts((4, 4, 1, 1), (True, True, False, None), (won, Verdict("size", 5, 0.5)))
    hasty = RunFacts((1,), (False,), (lost,))
    arm = summarise_arm([[patient], [hasty, RunFacts((), (), (lost,))]], [range(1, 3), range(3, 5)])

    assert [
        (t.answers.first, t.misprediction.value, t.misprediction.people, t.response_seconds.value)
        for t in arm.trends
    ] == [(1, 0.5, 2, 2), (3, 0, 1, 1)]
    whole = arm.survey
    assert (whole.wins, whole.ties, whole.losses, whole.share.value) == (1, 1, 2, 0.375)
    assert [(r.rival_taste, r.tau, r.share.value) for r in arm.survey_by_rival] == [
        ("size", 0, 0.75),
        ("size", 25, 1),
        ("size", 5, 0.5),
        ("phi", 0, 0),
        ("phi", 5, 0),
    ]
    assert [(r.answers.first, r.answers.last, r.losses) for r in arm.survey_by_answers] == [
        (0, 2, 2),
        (3, 4, 0),
    ]
