"""What each export adds for a classifier: from the formula's value to its probability and class."""

from collections.abc import Iterable

import numpy as np

from plainfit.errors import PlainfitError
from plainfit.formula.card import point_rows, risk_rows
from plainfit.formula.expression import Expression
from plainfit.formula.latex import to_latex
from plainfit.formula.outcome import Outcome, percent
from plainfit.formula.tree import Equals, Variable

OUTPUTS = ("value", "probability", "class")
LEAST_LOG_ODDS = -700  # below this the odds against would overflow


def outcome_for(formula: Expression, output: str) -> Outcome | None:
    """None if only the formula's own value is wanted."""
    if output not in OUTPUTS:
        raise PlainfitError(f"Set output to one of {OUTPUTS}, not to {output!r}.")
    if output != "value" and not formula.outcome:
        raise PlainfitError(f"This formula predicts a number, so it has no {output}.")
    return None if output == "value" else formula.outcome


def python_functions(outcome: Outcome, name: str) -> str:
    value = f"{name}(row)"
    chance = (
        f"{dict(outcome.risks)!r}.get({value}, math.nan)"
        if outcome.risks
        else f"1 / (1 + math.exp(-max({value}, {LEAST_LOG_ODDS})))"
    )
    return f'''

def {name}_probability(row):
    {f"The probability that {outcome.event}."!r}
    return {chance}


def {name}_class(row):
    """None where the formula is undefined."""
    probability = {name}_probability(row)
    if math.isnan(probability):
        return None
    return {outcome.positive!r} if probability > {outcome.threshold!r} else {outcome.negative!r}
'''


def sympy_lines(outcome: Outcome) -> str:
    chance, index = "1/(1 + exp(-expression))", f"Heaviside(probability - {outcome.threshold!r}, 0)"
    lines = [f"classes = {(outcome.negative, outcome.positive)!r}"]
    if outcome.risks:  # SymPy folds a Piecewise inside a condition wrongly, so this goes by sign.
        lines.append(f"risks = {dict(outcome.risks)!r}")
        lines.append("totals = {t: 1 - sign(expression - t, evaluate=False)**2 for t in risks}")
        chance = "Add(*(risks[t]*totals[t] for t in risks))"
        index = f"Add(*(totals[t] for t in risks if risks[t] > {outcome.threshold!r}))"
    lines += [f"probability = {chance}  # of the second class", f"class_index = {index}"]
    return "\n".join(lines) + "\n"


def excel_probability(outcome: Outcome, value: str) -> str:
    if not outcome.risks:
        return f"1/(1+EXP(-MAX({value},{LEAST_LOG_ODDS})))"
    least, most = outcome.risks[0][0], outcome.risks[-1][0]
    risks = outcome.probability(np.arange(least, most + 1.0)).round(6).tolist()
    return f"CHOOSE({value}{1 - least:+d},{','.join(map(str, risks))})"


def excel_class(outcome: Outcome, probability: str) -> str:
    names = excel_names([outcome.positive, outcome.negative])
    return f"IF({probability}>{outcome.threshold!r},{names})"


def excel_names(names: list[str]) -> str:
    return ",".join('"' + name.replace('"', '""') + '"' for name in names)


def latex_paragraphs(formula: Expression, outcome: Outcome) -> str:
    event = f"${to_latex(Equals(outcome.target, outcome.positive))}$"
    above = percent(outcome.threshold).replace("%", r"\%")
    rule = f", which is predicted where that is above {above}" * (outcome.weight is None)
    if not outcome.risks:
        link = "This is the log-odds $z$, so $1/(1 + e^{-z})$ is"
        return f"\n{link} the probability of {event}{rule}.\n"
    bands = ((x.replace(" <= ", " ≤ ").replace(" >= ", " ≥ "), p) for x, p in point_rows(formula))
    points = [(f"${to_latex(Variable(band))}$", f"${worth}$") for band, worth in bands]
    risks = [(total, risk.replace("%", r"\%")) for total, risk in risk_rows(formula)]
    text = f"\nThe total gives the probability of {event}{rule}.\n"
    text += tabular([("Condition", "Points"), *points])
    return text + tabular([("Total", "Probability"), *risks])


def tabular(rows: Iterable[tuple[str, str]]) -> str:
    body = "".join(f"{left} & {right} \\\\\n" for left, right in rows)
    return f"\n\\begin{{tabular}}{{lr}}\n{body}\\end{{tabular}}\n"
