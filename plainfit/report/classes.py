"""What a result says of classes: calibration, and what a threshold gets wrong."""

import math
from dataclasses import replace

from plainfit.formula.outcome import Outcome, percent
from plainfit.problem.scores import Assessment, Scores
from plainfit.problem.thresholds import operating_points
from plainfit.report.result import Measures, Result, Section, measures_of, score_text

AUC_MEANING = (
    "AUC is the chance that a positive row gets a higher probability than a negative one: 0.5 is "
    "a coin's. Log loss also judges the probabilities themselves, and lower is better."
)
CLASS_MEASURES = Measures("AUC", "log loss", "Logistic regression", AUC_MEANING)
_MOST_POINTS = 16
_SENSITIVITIES = (0.1, 0.25, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)


def for_classes(result: Result, rows: str) -> Result:
    """Told by AUC. `rows` are those that its counts are of, such as "fitted rows"."""
    formula, shown = result.formula, result.shown
    outcome = formula.worded.outcome
    assert outcome
    parts = _confusion, _operating_points, _calibration
    counts, leading = [part(shown, outcome, rows) for part in parts if shown.tally.bands], []
    if warning := _few_flagged(shown, outcome):
        points = counts.pop(1)
        leading.append(replace(points, text=f"{warning} {points.text}", role="warning"))
    return replace(
        result,
        measures=replace(CLASS_MEASURES, value=formula.kind.class_value),
        leading=tuple(leading),
        sections=(*counts, *result.sections),
        doubtful=(),
    )


def measures_for(shown: Assessment) -> Measures:
    return CLASS_MEASURES if shown.formula.outcome else measures_of(shown.loss)


def counted_rows(held_out: bool) -> str:
    return "held-out rows" if held_out else "fitted rows"


def _expected(scores: Scores) -> str:
    if math.isnan(scores.validation_auc):
        return ""
    area, loss = score_text(scores.validation_auc), scores.validation_log_loss
    return f" On new rows, expect AUC {area} and log loss {loss:.3f}."


def _confusion(scores: Scores, outcome: Outcome, rows: str) -> Section:
    hits, misses, alarms, passes = counts = scores.tally.confusion(outcome.threshold)
    yes, no = outcome.positive, outcome.negative

    def share(part: float, rest: float) -> str:
        return f"{part / (part + rest):.0%}" if part + rest else "none"

    return Section(
        f"At a threshold of {percent(outcome.threshold)}",
        f"On the {sum(counts):,.0f} {rows} it finds {share(hits, misses)} of {yes!r} "
        f"(sensitivity) and {share(passes, alarms)} of {no!r} (specificity). Of those that it "
        f"calls {yes!r}, {share(hits, alarms)} are.{_expected(scores)}",
        ("", f"Called {yes}", f"Called {no}"),
        (
            (f"Actually {yes}", f"{hits:,.0f}", f"{misses:,.0f}"),
            (f"Actually {no}", f"{alarms:,.0f}", f"{passes:,.0f}"),
        ),
        role="threshold",
    )


def _calibration(scores: Scores, outcome: Outcome, rows: str) -> Section:
    return Section(
        "Calibration",
        f"The {rows}, grouped by the probability that they are given.{_expected(scores)}",
        ("Probability given", f"Share {outcome.positive}", "Rows"),
        tuple(
            (f"{b.probability:.1%}", f"{b.share:.1%}", f"{b.positives + b.negatives:,.0f}")
            for b in scores.tally.calibration()
        ),
    )


def _operating_points(scores: Scores, outcome: Outcome, rows: str) -> Section:
    """Each total or leaf. Of a formula's many thresholds, those nearest to some sensitivities."""
    points = operating_points(scores.tally, outcome.threshold)
    if len(points) > _MOST_POINTS:
        places = points["sensitivity"].searchsorted(_SENSITIVITIES).clip(max=len(points) - 1)
        points = points.iloc[sorted(set(places))]
    return Section(
        "Operating points",
        f"What each threshold gives on the {rows}. Lift is the precision as a multiple of the "
        f"share of {outcome.positive!r} among all of them.",
        ("Above", "Flagged", "Sensitivity", "Specificity", "Precision", "Lift"),
        tuple(
            (percent(threshold), *(f"{rate:.0%}" for rate in rates), f"{lift:.1f}")
            for threshold, *rates, lift in points.itertuples(index=False)
        ),
    )


def _few_flagged(scores: Scores, outcome: Outcome) -> str:
    """A warning, if the threshold flags fewer than half as many rows as are positive."""
    counts = scores.tally.confusion(outcome.threshold)
    if not counts.flagged < counts.prevalence / 2:
        return ""
    return (
        f"A threshold of {percent(outcome.threshold)} flags only {counts.flagged:.1%} of the rows, "
        f"and finds {counts.sensitivity:.0%} of {outcome.positive!r}. Choose another below, or ask "
        "for a sensitivity."
    )
