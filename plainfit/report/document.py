"""A result as one HTML file. It loads nothing, and all text is escaped."""

import math
import re
from collections.abc import Sequence
from html import escape
from importlib.metadata import version
from importlib.resources import files

import numpy as np

from plainfit.errors import anonymous
from plainfit.formula import Formula
from plainfit.formula.exports.multiclass import meaning
from plainfit.formula.forms import Grid, Split
from plainfit.formula.multiclass import SHARED_TREE, shared_tree
from plainfit.formula.operators import COMPARISONS
from plainfit.formula.render import render, render_operand
from plainfit.formula.sums import addends
from plainfit.formula.tree import Equals, Missing, walk
from plainfit.problem.ranking import ProbabilityHistogram
from plainfit.problem.scores import Scores, error_text
from plainfit.report import charts, page
from plainfit.report.diagram import diagram
from plainfit.report.result import BOOSTING, LEVEL, Result, Section, score_range, score_text
from plainfit.report.sentences import figure

_TOKEN = re.compile(
    r"""`(?:[^`]|``)*`|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\*\*|[=<>]=| - |.""", re.S
)
_SIGNS = {"*": " \u00d7\u00a0", "/": " /\u00a0", "**": "^", "==": "=", "<=": "≤", ">=": "≥"}
_SIGNS |= {" - ": " \u2212\u00a0"}
_SIDE, _LEFT, _BELOW = 320, 56, 36  # of the square plot
_CURVES = (
    "Each plot shows the mean over the fitted rows, with one column set to each value in turn. "
    "The grey bars beneath it show where the rows lie."
)


def to_html(*results: Result, sections: Sequence[Section] = ()) -> str:
    """Of one formula, or of one for each class after those sections about them all."""
    style = (files("plainfit.report") / "document.css").read_text("utf-8")
    what = "Formulas" if results[1:] else f"A {results[0].formula.kind.noun}"
    title = f"{what} for {results[0].target}"
    blocks = [f"<style>{style}</style>", page.heading(title)]
    if results[1:] and (tree := shared_tree([each.formula for each in results])):
        blocks += [diagram(tree), page.paragraph(SHARED_TREE, "aside")]
    blocks += [page.paragraph(meaning([r.formula for r in results])) if results[1:] else ""]
    blocks += map(_section, sections)
    for result in results:
        if results[1:] and (outcome := result.formula.outcome):
            blocks.append(page.heading(f"{outcome.positive!r} against the rest"))
        blocks += _blocks(result)
    blocks.append(page.paragraph(f"Made with Plainfit {version('plainfit')}.", "aside"))
    return page.page(title, blocks)


def _section(each: Section) -> str:
    return page.section(each.title, page.paragraph(each.text), page.table(each.head, each.rows))


def _blocks(result: Result) -> list[str]:
    formula = result.formula
    mean = "probability" if formula.outcome else "prediction"
    curves = [
        charts.Plot(effect.variable, effect.values, {mean: effect.predictions}, None, effect.rows)
        for effect in result.effects
        if effect.values and np.isfinite(effect.predictions).any()
    ]
    return [
        _drawn(formula) or f'<div class="pf-formula">{_lines(formula, result.left_side)}</div>',
        page.definitions(formula),
        page.paragraph(formula.kind.meaning(formula), "aside"),
        page.paragraph(_key(formula) * formula.kind.typeset, "aside"),
        *map(_section, result.leading),
        page.paragraph(result.accuracy),
        *(page.paragraph(anonymous(caveat), "note") for caveat in result.caveats),
        page.section("The choices", _choices(result)),
        page.section(
            result.sentences_title,
            page.bullets(result.sentences),
            page.paragraph(_CURVES * bool(curves), "aside"),
            charts.plots(curves),
        ),
        page.section(
            "Accuracy",
            _accuracy(result),
            page.paragraph(result.method),
            page.paragraph(result.measures.meaning, "aside"),
            _fit(result),
        ),
        *map(_section, result.sections),
        _classes(result.shown.tally),
        *map(_section, result.stability),
        page.section(
            "Where it applies",
            page.paragraph(
                "The formula describes rows like those that it was fitted to. It does not show "
                "that changing a column would change the target."
            ),
            page.table(["Column", "Values seen"], result.seen.items()),
            page.paragraph(formula.fill_note(result.gaps)),
        ),
        page.section("As text", f'<p class="pf-text"><code>{escape(str(formula))}</code></p>'),
    ]


def _drawn(formula: Formula, whole: bool = True) -> str:
    """Nothing for a formula, which is written out."""
    form = formula.kind
    parts = [diagram(b) if isinstance(b, Split) else page.table(*b) for b in form.blocks(formula)]
    if whole and isinstance(key := form.key(formula), Grid):
        parts += [page.paragraph(form.gap_note(formula, ""), "aside"), page.table(*key)]
    return f'<div class="pf-drawn">{"".join(parts)}</div>' if parts else ""


def _classes(tally: ProbabilityHistogram) -> str:
    """The calibration, and what each threshold would find, on the rows of the tables above."""
    if not tally.bands:
        return ""
    given, seen = zip(*((b.probability, b.share) for b in tally.calibration()), strict=True)
    cuts = [at / 100 for at in range(1, 100)]
    hits, misses, alarms, passes = np.array([tally.confusion(cut) for cut in cuts]).T
    with np.errstate(invalid="ignore"):
        rates = {"sensitivity": hits / (hits + misses), "specificity": passes / (passes + alarms)}
    plots = [
        charts.Plot(
            "Probability given", np.round(given, 3).tolist(), {"share seen": seen, "ideal": given}
        ),
        charts.Plot("Threshold", cuts, {name: rate.tolist() for name, rate in rates.items()}, 49),
    ]
    return "".join(charts.plots([plot]) for plot in plots)


def _lines(formula: Formula, left_side: str = "") -> str:
    """A line ends between terms, and inside one only if it is too long by itself."""
    lines = [f"<b>{escape(left_side)} =</b>"] if left_side else []
    terms = list(addends(formula.shown.tree))
    write = render_operand if terms[1:] else render
    for at, (addend, sign) in enumerate(terms):
        text = ("" if not at else "+\u00a0" if sign > 0 else " - ") + write(addend)
        tokens = (_SIGNS.get(token, token) for token in _TOKEN.findall(text))
        text = "".join("\u2212" if token == "-" else token for token in tokens)
        lines.append(f"<span>{escape(text.strip())}</span>")
    return f'<span class="pf-lines">{" ".join(lines)}</span>'


def _key(formula: Formula) -> str:
    tests = any(isinstance(node, Equals | Missing) for node in walk(formula.tree))
    tests |= bool(formula.operators & {*COMPARISONS, "between"})
    keys = ["A condition counts as 1 where it holds, and else as 0."] * tests
    return " ".join(keys + ["Logarithms are natural."] * ("log" in formula.operators))


def _accuracy(result: Result) -> str:
    names, fitted = result.measures, math.isnan(result.shown.validation_r2)
    models: dict[str, Scores] = {
        "This formula": result.shown,
        names.linear: result.linear,
        BOOSTING: result.boosting,
    }
    models = {name: s for name, s in models.items() if not math.isnan(s.train_r2)}
    if fitted:
        rows = [[name, score_text(scores.headline.train_r2)] for name, scores in models.items()]
        return page.table(["On the fitted rows", names.score], rows, 0)
    rows = [
        [
            name,
            score_text(s.headline.validation_r2),
            score_range(s),
            error_text(s.typical_error, s.loss),
        ]
        for name, s in models.items()
    ]
    head = ["On new rows", names.score, "95% interval", names.error[:1].upper() + names.error[1:]]
    return page.table(head, rows, 0)


def _choices(result: Result) -> str:
    names, items = result.measures, []
    if all(choice.formula == result.formula for choice in result.choices.values()):
        return ""
    for name, choice in result.choices.items():
        facts = f"Size {choice.formula.size}"
        if math.isfinite(choice.validation_r2):
            facts += f", {names.score} {score_text(choice.headline.validation_r2)}"
            facts += f", {names.error} {error_text(choice.typical_error, choice.loss)}"
        items.append(
            f'<div class="pf-item{" pf-shown" * (choice.formula == result.formula)}"><div>'
            f"<b>{escape(name)}</b>{page.paragraph(facts, 'aside')}</div>"
            f"<div>{_choice(choice.formula, result.formula)}</div></div>"
        )
    return "".join(items)


def _choice(formula: Formula, shown: Formula) -> str:
    if formula == shown:
        return page.paragraph("The one above.")
    return _drawn(formula, whole=False) or _lines(formula) + page.definitions(formula)


def _fit(result: Result) -> str:
    """Actual against predicted, with the band that new rows should mostly fall in."""
    spread, both = result.formula.spread, np.array([result.predicted, result.actual])
    both = both[:, np.isfinite(both).all(axis=0)]
    if spread is None or not both.size or not np.ptp(both):
        return ""
    low, high, bottom = float(both.min()), float(both.max()), _SIDE - _BELOW

    def points(xs: Sequence[float], ys: Sequence[float]) -> list[str]:
        across = np.interp(xs, [low, high], [_LEFT + 4, _SIDE - 4])
        up = np.interp(ys, [low, high], [bottom - 4, 4])
        return [f"{x:.1f},{y:.1f}" for x, y in zip(across, up, strict=True)]

    def label(x: float, y: float, anchor: str, text: str) -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{text}</text>'

    grid = np.linspace(both[0].min(), both[0].max(), 60)
    lows, highs = spread.interval(grid, LEVEL).T.tolist()
    band = points(grid.tolist(), lows) + points(grid.tolist(), highs)[::-1]
    dots = "".join(f"M{point}h0" for point in points(*both.tolist()))
    digits = min(3 + max(0, int(math.log10(np.abs(both).max() / (high - low)))), 8)
    width = result.formula.width
    caption = (
        f"Actual against predicted {result.target}, on {both.shape[1]:,} fitted rows. "
        f"The band should hold {LEVEL:.0%} of new rows."
        + (f" A row's own interval depends on {width.variables[0]} too." if width else "")
    )
    return (
        f'<figure class="pf-fit"><svg viewBox="0 0 {_SIDE} {_SIDE}" role="img" '
        f'aria-label="{escape(caption)}"><polygon points="{" ".join(band)}"/>'
        f'<path class="pf-axis" d="M{_LEFT},0V{bottom}H{_SIDE}"/>'
        f'<path class="pf-now" d="M{"L".join(points([low, high], [low, high]))}"/>'
        f'<path class="pf-dots" d="{dots}"/>'
        f"{label(_LEFT - 4, 12, 'end', figure(high, digits))}"
        f"{label(_LEFT - 4, bottom / 2, 'end', 'actual')}"
        f"{label(_LEFT - 4, bottom, 'end', figure(low, digits))}"
        f"{label(_LEFT, bottom + 16, 'start', figure(low, digits))}"
        f"{label((_LEFT + _SIDE) / 2, bottom + 16, 'middle', 'predicted')}"
        f"{label(_SIDE, bottom + 16, 'end', figure(high, digits))}</svg>"
        f"{page.paragraph(caption, 'aside')}</figure>"
    )
