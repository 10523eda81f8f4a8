"""What a result says of classes: odds ratios, calibration, and what a threshold gets wrong."""

import math
from dataclasses import replace

from plainfit.formula import Formula
from plainfit.formula.card import condition_text, read_card
from plainfit.formula.outcome import Outcome, percent
from plainfit.formula.render import number_text
from plainfit.formula.sums import read_sum
from plainfit.formula.tree import Call, Node, Number, Variable, variables
from plainfit.problem.ranking import ProbabilityHistogram
from plainfit.problem.scores import Scores
from plainfit.report.result import Addend, Measures, Result, Section, score_range, score_text
from plainfit.report.sentences import figure

AUC_MEANING = (
    "AUC is the chance that a positive row gets a higher probability than a negative one: 0.5 is "
    "a coin's. Log loss also judges the probabilities themselves, and lower is better."
)


def for_classes(result: Result) -> Result:
    """Told by AUC, and with odds where a number would rise or fall."""
    formula, tally = result.formula, result.shown.tally
    assert formula.outcome
    outcome = formula.outcome
    own = "This card" if formula.is_card else "This formula"
    names = {own: result.shown, "Logistic regression": result.linear}
    sections = [_losses(names | {"Gradient boosting": result.boosting})]
    sections += [confusion_section(tally, outcome), _calibration(tally, outcome)]
    terms = (_worded(term, formula) for term in result.terms)
    return replace(
        result,
        measures=Measures(
            score="AUC",
            error="log loss",
            linear="Logistic regression",
            meaning=AUC_MEANING,
            value="points" if formula.is_card else "log-odds",
        ),
        terms=() if formula.is_card else tuple(terms),
        overall=" ".join(filter(None, [_per_point(formula) or result.overall, outcome.meaning])),
        sections=(*(sections if tally.bands else ()), *result.sections),
        doubtful=(),
    )


def confusion_section(tally: ProbabilityHistogram, outcome: Outcome) -> Section:
    hits, misses, alarms, passes = tally.confusion(outcome.threshold)
    yes, no = outcome.positive, outcome.negative

    def share(part: float, rest: float) -> str:
        return f"{part / (part + rest):.0%}" if part + rest else "none"

    return Section(
        f"At a threshold of {percent(outcome.threshold)}",
        f"On held-out rows it finds {share(hits, misses)} of {yes!r} (sensitivity) and "
        f"{share(passes, alarms)} of {no!r} (specificity). Of those that it calls {yes!r}, "
        f"{share(hits, alarms)} are.",
        ("", f"Called {yes}", f"Called {no}"),
        (
            (f"Actually {yes}", f"{hits:,.0f}", f"{misses:,.0f}"),
            (f"Actually {no}", f"{alarms:,.0f}", f"{passes:,.0f}"),
        ),
    )


def _calibration(tally: ProbabilityHistogram, outcome: Outcome) -> Section:
    return Section(
        "Calibration",
        "Held-out rows, grouped by the probability that they were given.",
        ("Probability given", f"Share {outcome.positive}", "Rows"),
        tuple(
            (f"{b.probability:.1%}", f"{b.share:.1%}", f"{b.positives + b.negatives:,.0f}")
            for b in tally.calibration()
        ),
    )


def _losses(models: dict[str, Scores]) -> Section:
    return Section(
        "Scores on new rows",
        "With their 95% intervals.",
        ("", "AUC", "Log loss"),
        tuple(
            (
                name,
                f"{score_text(s.validation_auc)} ({score_range(s)})",
                f"{s.validation_log_loss:.3f} ({s.log_loss_low:.3f} to {s.log_loss_high:.3f})",
            )
            for name, s in models.items()
        ),
    )


def _per_point(formula: Formula) -> str:
    if not formula.outcome or not formula.outcome.risks[1:]:
        return ""
    (first, low), *_, (last, high) = formula.outcome.risks
    ratio = (high / (1 - high) / (low / (1 - low))) ** (1 / (last - first))
    return f"Each point multiplies the odds by about {figure(ratio, 2)}."


def _worded(term: Addend, whole: Formula) -> Addend:
    """An odds ratio is exact for a condition, or for a line in a column that nothing else reads."""
    (weight, factors), *others = read_sum(term.formula.tree)
    if others or len(factors) != 1 or not whole.outcome:
        return term
    factor, [name, *_] = factors[0], variables(factors[0]) or ("",)
    shared = [f for _, f in read_sum(whole.tree) if any(name in variables(each) for each in f)]
    if read_card(factor) and all(len(f) == 1 for f in shared):
        change, when = weight, f"when {condition_text(factor)}"
    elif len(shared) == 1 and (step := _step(factor, whole, weight)):
        change, when = step
    else:
        return term
    ratio = figure(math.exp(max(min(change, 700), -700)), 3 if change > -0.1 else 2)
    said = f"The odds of {whole.outcome.positive!r} are multiplied by {ratio} {when}."
    return replace(term, sentence=said)


def _step(factor: Node, whole: Formula, weight: float) -> tuple[float, str] | None:
    """A round step that the column can take, and the change of the log-odds over it."""
    match factor:
        case Call("log", (Variable(name),)):
            return weight * math.log(2), f"each time that {name} doubles"
        case Variable(name):
            where = ""
        case Call("max" | "min" as op, (Variable(name), Number(edge))):
            where = f" {'beyond' if op == 'max' else 'up to'} {number_text(edge)}"
        case _:
            return None
    seen = whole.columns[name]
    span = (seen.high or 0) - (seen.low or 0) or 1.0
    step = 1.0 if 1 <= span < 40 else 10.0 ** math.floor(math.log10(span / 4))
    if (seen.low, seen.high, where) == (0, 1, "") and seen.fill in (0, 1):
        return weight, f"where {name} is 1 and not 0"
    unit = "unit" if step == 1 else number_text(step)
    return weight * step, f"for each {unit} that {name} grows{where}"
