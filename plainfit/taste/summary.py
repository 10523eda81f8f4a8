"""What a taste has learned, in plain words.

Any model is read the same way: by how it scores made-up formulas that differ in one thing.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from plainfit.formula import Formula
from plainfit.formula.examples import EXAMPLES
from plainfit.formula.forms import FORMS
from plainfit.formula.operators import FUNCTIONS, OPERATORS, Floats
from plainfit.formula.render import name_text
from plainfit.taste.answers import Answer, Model
from plainfit.taste.features import SUMMED, profile

_MOST_FINDINGS, _MOST_VARIABLES = 6, 20
_LEAST_EVIDENCE = 3  # answers whose two formulas differ in the thing
_LIKELY, _CLEAR = 1.28, 2.6  # standard deviations; the first spans an 80% range
_MOST_SYMBOLS = 30
_FORM_SYMBOLS = 8  # A smaller lead may come from the details of the examples.
_LEAST_ANSWERS, _RECENT, _SETTLED_DOUBT = 12, 30, 0.025

_PLAIN = "1.5*{u} + 2.5*{v} + 3.5"
_LONGER = "1.5*{u} + 2.5*{v} + 4.5*{u}*{v} + 3.5"
_OPERATORS = {
    "/": (OPERATORS["/"].noun, "{v}/{u}"),
    "*": (OPERATORS["*"].noun, "{v}*{u}"),
    "square": ("square", "{v}**2"),
    "cube": ("cube", "{v}**3"),
    "power": (OPERATORS["**"].noun, "{v}**0.7"),
    **{
        f: (OPERATORS[f].noun, f + "({v}" + ", 2" * (OPERATORS[f].arity - 1) + ")")
        for f in FUNCTIONS
    },
    ">": (OPERATORS[">"].noun, "({v} > 2)"),
}
# A feature, its name in a sentence, and a formula with it and one without.
_PROBES = (
    *(
        (name, f"one {noun}", _PLAIN.replace("{v}", part), _PLAIN)
        for name, (noun, part) in _OPERATORS.items()
    ),
    ("-", "one minus sign", _PLAIN.replace("+", "-", 1), _PLAIN),
    ("constants", "one more number", _LONGER.replace("{u}*{v}", "{u}*5.5"), _LONGER),
    ("digits", "a number with three more digits", _PLAIN.replace("1.5", "1.5273"), _PLAIN),
    ("nested", "one function inside another", "exp(log({u})) + {v}", "log({u}) + exp({v})"),
    ("digits of cuts", "a cut point that is not round", "({u} > 2.537)", "({u} > 2000)"),
    ("not", "one negation", "1 if not {u} > 2 else 3", "1 if {u} > 2 else 3"),
    ("stacked fractions", "a fraction inside a fraction", "{u}/({v}/2) + {u}", "{u}/{v} + {u}/2"),
)


@dataclass(frozen=True)
class Finding:
    """`symbols` is what the subject costs, counted in symbols of plain arithmetic, and is negative
    for a liking. The true cost is from `low` to `high` with a chance of about 80%.
    """

    text: str
    subject: str
    symbols: float
    low: float
    high: float


@dataclass(frozen=True)
class Summary:
    findings: tuple[Finding, ...]
    # For each answer, whether the taste foresaw it before it was given. None for a tie or a skip.
    predictions: tuple[bool | None, ...]
    # More answers would change little.
    settled: bool

    @property
    def predicted(self) -> int:
        return self.predictions.count(True)

    @property
    def judged(self) -> int:
        return len(self.predictions) - self.predictions.count(None)


class _Probe(NamedTuple):
    subject: str
    phrase: str
    having: Sequence[Formula]
    lacking: Sequence[Formula]


def summarise(model: Model, answers: Sequence[Answer], forecasts: Sequence[float]) -> Summary:
    predictions = tuple(
        (lead > 0) == (choice == "first") if choice in ("first", "second") else None
        for (_, _, choice), lead in zip(answers, forecasts, strict=True)
    )
    told = [answer for answer in answers if answer.choice != "skip"]
    if len(told) < _LEAST_EVIDENCE:
        return Summary((), predictions, False)
    settled = len(told) >= _LEAST_ANSWERS and _doubt(model, told) < _SETTLED_DOUBT
    return Summary(_findings(model, told), predictions, settled)


def _doubt(model: Model, answers: Sequence[Answer]) -> float:
    """The share of pairs of lately shown formulas that it expects to have in the wrong order."""
    shown = [formula for answer in answers[-_RECENT:] for formula in answer[:2]]
    mean, covariance = model.joint(shown)
    a, b = np.triu_indices(len(shown), 1)
    variance = covariance[a, a] + covariance[b, b] - 2 * covariance[a, b]
    lead, spread = np.abs(mean[a] - mean[b]), np.sqrt(np.maximum(variance, 1e-12))
    # A swap of two formulas that the person finds about equal does not matter.
    return float(ndtr(-(lead + 0.5) / spread).mean())


def _findings(model: Model, answers: Sequence[Answer]) -> tuple[Finding, ...]:
    probes = list(_probes(model, answers))
    formulas = list(dict.fromkeys(f for probe in probes for f in (*probe.having, *probe.lacking)))
    place = {formula: at for at, formula in enumerate(formulas)}
    contrasts = np.zeros((len(probes), len(formulas)))
    for contrast, probe in zip(contrasts, probes, strict=True):
        for group, sign in (probe.lacking, 1), (probe.having, -1):
            np.add.at(contrast, [place[formula] for formula in group], sign / len(group))
    added = -contrasts @ [formula.size for formula in formulas]
    mean, covariance = model.joint(formulas)

    def moments(rows: Floats) -> tuple[Floats, Floats]:
        return rows @ mean, np.sqrt(np.maximum(((rows @ covariance) * rows).sum(axis=1), 1e-12))

    symbol = contrasts[0] / added[0]
    costs, spreads = moments(contrasts)
    # A thing is worth a remark only if it differs from what its length alone would cost.
    extras, extra_spreads = moments(contrasts - added[:, None] * symbol)
    sureness = np.abs(extras) / extra_spreads
    unit = max(costs[0], spreads[0]) / added[0]
    findings = [
        _finding(probes[at], costs[at] / unit, spreads[at] / unit, extras[at] < 0, sureness[at])
        for at in np.argsort(-sureness)
        if at and sureness[at] > _LIKELY and abs(extras[at]) > unit
    ]
    findings = [*_liked_form(model, answers, unit), *findings][: _MOST_FINDINGS - 1]
    return (*findings, _length(costs[0] / added[0] / unit, spreads[0] / added[0] / unit))


def _liked_form(model: Model, answers: Sequence[Answer], unit: float) -> Iterator[Finding]:
    """The easiest of the forms that were set against others, and those that it surely beats."""
    pairs = [{profile(first).form, profile(second).form} for first, second, _ in answers]
    if sum(len(pair) > 1 for pair in pairs) < _LEAST_EVIDENCE:
        return
    forms = [name for name in FORMS if any(name in pair and len(pair) > 1 for pair in pairs)]
    mean, covariance = model.joint([EXAMPLES[name] for name in forms])
    best, own = int(mean.argmax()), covariance.diagonal()
    leads = mean[best] - mean
    spreads = np.sqrt(np.maximum(own + own[best] - 2 * covariance[best], 1e-12))
    beaten = np.flatnonzero((leads > _LIKELY * spreads) & (leads > _FORM_SYMBOLS * unit))
    if len(beaten):
        closest = beaten[leads[beaten].argmin()]
        *others, last = (f"{FORMS[forms[at]].noun}s" for at in beaten)
        harder = f"{', '.join(others)} and {last}" if others else last
        surely = "" if (leads > _CLEAR * spreads)[beaten].all() else "probably "
        text = f"You {surely}find {FORMS[forms[best]].noun}s easier than {harder}."
        yield Finding(text, "form", *_range(-leads[closest] / unit, spreads[closest] / unit))


def _length(symbols: float, spread: float) -> Finding:
    text = "It is not clear that length in itself matters to you."
    if symbols > _LIKELY * spread:
        text = (
            f"You {'clearly' if symbols > _CLEAR * spread else 'probably'} prefer shorter formulas."
        )
    return Finding(text, "length", *_range(symbols, spread))


def _finding(probe: _Probe, symbols: float, spread: float, liked: bool, sureness: float) -> Finding:
    symbols, low, high = _range(symbols, spread)
    surely = "clearly" if sureness > _CLEAR else "probably"
    if abs(symbols) < 0.5 or liked != (symbols < 0):
        text = f"{probe.phrase} {surely} bothers you {'less' if liked else 'more'} than its length"
        text += " would suggest."
    elif abs(symbols) > _MOST_SYMBOLS:
        text = f"{probe.phrase} {surely} {'pleases' if liked else 'bothers'} you more than"
        text += f" {_MOST_SYMBOLS} {'fewer' if liked else 'more'} symbols would."
    else:
        least, most = (-high, -low) if liked else (low, high)
        count = max(1, round(abs(symbols)))
        text = (
            f"{probe.phrase} {'pleases' if liked else 'bothers'} you about as much as {count} "
            f"{'fewer' if liked else 'more'} symbol{'s' * (count > 1)} "
            f"(probably {max(0, int(least))} to {int(most) + 1})."
        )
    return Finding(text[0].upper() + text[1:], probe.subject, symbols, low, high)


def _range(symbols: float, spread: float) -> tuple[float, float, float]:
    return float(symbols), float(symbols - _LIKELY * spread), float(symbols + _LIKELY * spread)


def _probes(model: Model, answers: Sequence[Answer]) -> Iterator[_Probe]:
    """Length first, and then each thing on which enough answers turned."""
    mentions = Counter(name for answer in answers for f in answer[:2] for name in f.variables)
    names = [name for name, _ in mentions.most_common(_MOST_VARIABLES)] or ["x"]
    pairs = list(zip(names, [*names[1:], names[0]], strict=True))

    def filled(template: str, among: Sequence[tuple[str, str]] = pairs[:4]) -> list[Formula]:
        return [_filled(template, *pair) for pair in among]

    yield _Probe("length", "", filled(_LONGER), filled(_PLAIN))
    gaps = np.array([profile(first).row - profile(second).row for first, second, _ in answers])
    for subject, phrase, having, lacking in _PROBES:
        if np.count_nonzero(gaps[:, SUMMED.index(subject)]) >= _LEAST_EVIDENCE:
            yield _Probe(subject, phrase, filled(having), filled(lacking))
    if sum(len(a.variables) != len(b.variables) for a, b, _ in answers) >= _LEAST_EVIDENCE:
        lone = filled(_PLAIN.replace("{v}", "{u}"), pairs)
        yield _Probe("variables", "one more variable", filled(_PLAIN, pairs), lone)
    # Each is set against the middling variable, so that one hated variable makes no other liked.
    alone = filled("1.5*{u}", pairs)
    middling = alone[np.argsort(model.score(alone), kind="stable")[len(alone) // 2]]
    for name, formula in zip(names, alone, strict=True):
        if (
            sum((name in a.variables) != (name in b.variables) for a, b, _ in answers)
            >= _LEAST_EVIDENCE
        ):
            yield _Probe(name, f"using {name}", [formula], [middling])


@lru_cache(maxsize=1024)
def _filled(template: str, u: str, v: str) -> Formula:
    return Formula.parse(template.format(u=name_text(u), v=name_text(v)))
