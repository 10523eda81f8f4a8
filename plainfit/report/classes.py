"""What a result says of classes: calibration, and what a threshold gets wrong."""

import math
from dataclasses import replace

from plainfit.formula import Formula
from plainfit.formula.outcome import Outcome, percent
from plainfit.problem.scores import Scores
from plainfit.report.result import Measures, Result, Section, score_text
from plainfit.report.sentences import figure

AUC_MEANING = (
    "AUC is the chance that a positive row gets a higher probability than a negative one: 0.5 is "
    "a coin's. Log loss also judges the probabilities themselves, and lower is better."
)


def for_classes(result: Result, rows: str) -> Result:
    """Told by AUC. `rows` are those that its counts are of, such as "fitted rows"."""
    formula, shown = result.formula, result.shown
    assert formula.outcome
    outcome = formula.outcome
    counts = confusion_section(shown, outcome, rows), _calibration(shown, outcome, rows)
    return replace(
        result,
        measures=Measures(
            score="AUC",
            error="log loss",
            linear="Logistic regression",
            meaning=AUC_MEANING,
            value="points" if formula.is_card else "log-odds",
        ),
        terms=() if formula.is_card else result.terms,
        sentences=_per_point(formula) if formula.is_card else result.sentences,
        sections=(*(counts if shown.tally.bands else ()), *result.sections),
        doubtful=(),
    )


def counted_rows(held_out: bool) -> str:
    return "held-out rows" if held_out else "fitted rows"


def _expected(scores: Scores) -> str:
    if math.isnan(scores.validation_auc):
        return ""
    area, loss = score_text(scores.validation_auc), scores.validation_log_loss
    return f" On new rows, expect AUC {area} and log loss {loss:.3f}."


def confusion_section(scores: Scores, outcome: Outcome, rows: str) -> Section:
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


def _per_point(formula: Formula) -> list[str]:
    if not formula.outcome or not formula.outcome.risks[1:]:
        return []
    (first, low), *_, (last, high) = formula.outcome.risks
    ratio = (high / (1 - high) / (low / (1 - low))) ** (1 / (last - first))
    return [f"Each point multiplies the odds by about {figure(ratio, 2)}."]
