import numpy as np

from plainfit import Taste
from plainfit.taste import Summary, learner
from plainfit.taste.simulated import choice
from tests.taste.material import particular, random_sums, size

POOL = random_sums(120, ["a", "b", "body {mass}", "d"], np.random.default_rng(0))


def taught(user, answers):
    taste = Taste()
    for _ in range(answers):
        pair = taste.ask(POOL)
        taste.tell(*pair, choice(user, *pair))
    return taste


def test_nothing_is_claimed_without_answers():
    assert Taste().summary() == Summary((), (), False)


def test_a_dislike_is_told_in_symbols():
    # A logarithm costs five symbols beside its own one.
    finding = taught(lambda f: -f.size - 5 * str(f).count("log"), 25).summary().findings[0]
    assert finding.text.startswith("One logarithm bothers you about as much as")
    assert finding.low < 6 < finding.high < 12


def test_one_hated_variable_does_not_make_the_others_liked():
    findings = taught(particular("body {mass}", -20), 25).summary().findings
    assert findings[0].text.startswith("Using body {mass} ")
    assert not {"a", "b", "d"} & {finding.subject for finding in findings}


def test_someone_who_minds_only_length_is_told_only_that():
    summary = taught(size, 25).summary()
    assert [finding.text for finding in summary.findings] == [
        "You clearly prefer shorter formulas."
    ]
    assert summary.settled
    assert not taught(size, 4).summary().settled


def test_answers_at_random_seldom_settle():
    rng = np.random.default_rng(0)
    settled = [taught(lambda formula: rng.random(), 20).summary().settled for _ in range(6)]
    assert sum(settled) <= 1


def test_predictions_use_only_earlier_answers():
    taste = Taste()
    for said in ("second", "skip", "second", "tie", "second", "second"):
        taste.tell("a", "log(a)", said)
    summary = taste.summary()
    assert [summary.predictions[at] for at in (0, 1, 3, 5)] == [False, None, None, True]
    assert (summary.judged, summary.predicted) == (4, summary.predictions.count(True))
    taste.undo()
    taste.tell("a", "log(a)", "first")
    assert taste.summary().predictions == (*summary.predictions[:-1], False)


def test_a_long_history_takes_few_fits_and_is_told_the_same_at_any_time(monkeypatch):
    pairs = np.random.default_rng(0).integers(len(POOL), size=(520, 2))
    taste = Taste()
    for count, (a, b) in enumerate(pairs):
        taste.tell(POOL[a], POOL[b], choice(size, POOL[a], POOL[b]))
        if count == 130:
            early = taste.copy().summary()
    fresh, fits, fit = Taste.from_json(taste.to_json()), [], learner.fit
    monkeypatch.setattr(learner, "fit", lambda gaps, *rest: fits.append(gaps) or fit(gaps, *rest))
    summary = fresh.summary()
    assert sum(map(len, fits)) < 20 * len(pairs)
    assert summary.predictions[:131] == early.predictions
    assert summary.predicted > 0.95 * summary.judged
    monkeypatch.undo()
    assert taste.summary().predictions == summary.predictions
