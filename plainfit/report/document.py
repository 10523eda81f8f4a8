"""A result as one HTML file. It loads nothing, and all text is escaped."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from html import escape
from importlib.metadata import version
from importlib.resources import files

import numpy as np

from plainfit.errors import anonymous
from plainfit.formula import Formula
from plainfit.formula.exports.multiclass import meaning
from plainfit.formula.markup import blocks, diagram, formula_lines
from plainfit.formula.multiclass import SHARED_TREE, shared_tree
from plainfit.formula.operators import COMPARISONS
from plainfit.formula.tree import Equals, Missing, walk
from plainfit.problem.ranking import ProbabilityHistogram
from plainfit.report import charts, page
from plainfit.report.result import CURVES, LEVEL, Result, Section
from plainfit.report.sections import choice_facts
from plainfit.report.sections import sections as sections_of
from plainfit.report.sentences import figure

_SIDE, _LEFT, _BELOW = 320, 56, 36  # of the square plot


def to_html(*results: Result, sections: Sequence[Section] = ()) -> str:
    """Of one formula, or of one for each class after those sections about them all."""
    first, formulas = results[0], [each.formula for each in results]
    what = "Formulas" if results[1:] else f"A {first.formula.kind.noun}"
    labels = first.formula.labels
    title = labels.title or f"{what} for {labels.meaning(first.target)}"
    parts = [_style(), page.heading(title)]
    parts += [_together(formulas) if results[1:] else "", *map(_section, sections)]
    for result in results:
        if results[1:] and (outcome := result.formula.worded.outcome):
            parts.append(page.heading(f"{outcome.positive!r} against the rest"))
        parts.append(_model(result.formula, result.left_side))
        # A report is handed on, so it names no row.
        for each in (s for s in sections_of(result) if s.role != "private"):
            parts.append(_section(replace(each, items=(*map(anonymous, each.items),)), result))
        parts.append(_classes(result.shown.tally))
        text = f'<p class="pf-text"><code>{escape(str(result.formula))}</code></p>'
        parts.append(page.section("As text", text))
    parts.append(page.paragraph(f"Made with Plainfit {version('plainfit')}.", "aside"))
    return page.page(title, parts)


def to_fragment(result: Result) -> str:
    """For a notebook."""
    return summary(result.formula, result.left_side, sections_of(result), result)


def summary(
    formula: Formula, left_side: str, sections: Iterable[Section], result: Result | None = None
) -> str:
    """A model and some sections, with the details folded."""
    parts = [_style(), formula.labels.title and page.heading(formula.labels.title)]
    parts.append(_model(formula, left_side))
    for each in sections:
        parts.append(
            f"<details><summary>{escape(each.title)}</summary>{_body(each)}</details>"
            if each.role == "detail"
            else _section(each, result)
        )
    return page.fragment(parts)


def classes_summary(formulas: Sequence[Formula], sections: Iterable[Section]) -> str:
    """Their shared tree or each class's model, and those sections about them all."""
    title = formulas[0].labels.title
    parts = [_style(), title and page.heading(title), _together(formulas)]
    for each in () if shared_tree(formulas) else formulas:
        assert each.worded.outcome
        parts.append(
            page.section(each.worded.outcome.positive, _model(each, each.kind.class_value))
        )
    return page.fragment([*parts, *map(_section, sections)])


def _together(formulas: Sequence[Formula]) -> str:
    if tree := shared_tree(formulas):
        return diagram(tree) + page.paragraph(SHARED_TREE, "aside")
    return page.paragraph(meaning(formulas))


def _style() -> str:
    return f"<style>{(files('plainfit.report') / 'document.css').read_text('utf-8')}</style>"


def _model(formula: Formula, left_side: str) -> str:
    """A card is a sheet of its own in print."""
    card = formula.is_card
    parts = [
        blocks(formula) or f'<div class="pf-formula">{formula_lines(formula, left_side)}</div>',
        page.definitions(formula),
        page.paragraph(formula.kind.meaning(formula), "formula" if card else "aside"),
        page.paragraph(_key(formula) * formula.kind.typeset, "aside"),
    ]
    return f'<div class="{"pf-card" * card}">{"".join(parts)}</div>'


def _section(each: Section, result: Result | None = None) -> str:
    plots = ""
    if result and each.role == "effects":
        plots = _curves(result)
    elif result and each.role == "accuracy":
        plots = _fit(result)
    return page.section(each.title, _body(each), plots)


def _body(each: Section) -> str:
    if each.role == "choices":
        return _choices(each)
    if each.role == "notes":
        return "".join(page.paragraph(note, "note") for note in each.items)
    if each.role == "accuracy" and each.rows:
        return page.table(each.head, each.rows, 0) + page.paragraph(each.text, "aside")
    return page.paragraph(each.text) + page.bullets(each.items) + page.table(each.head, each.rows)


def _curves(result: Result) -> str:
    labels, curves = result.formula.labels, []
    mean = "probability" if result.formula.outcome else "prediction"
    for e in result.effects:
        if e.values and np.isfinite(e.predictions).any():
            named = [labels.level(e.variable, v) for v in e.values if isinstance(v, str)]
            name, lines = labels.meaning(e.variable), {mean: e.predictions}
            curves.append(charts.Plot(name, named or e.values, lines, None, e.rows))
    return page.paragraph(CURVES * bool(curves), "aside") + charts.plots(curves)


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


def _key(formula: Formula) -> str:
    tests = any(isinstance(node, Equals | Missing) for node in walk(formula.tree))
    tests |= bool(formula.operators & {*COMPARISONS, "between"})
    keys = ["A condition counts as 1 where it holds, and else as 0."] * tests
    return " ".join(keys + ["Logarithms are natural."] * ("log" in formula.operators))


def _choices(section: Section) -> str:
    items = []
    for row, model in zip(section.rows, section.models, strict=True):
        drawn = page.paragraph("The one above.")
        if model:
            drawn = blocks(model, whole=False) or formula_lines(model) + page.definitions(model)
        items.append(
            f'<div class="pf-item{" pf-shown" * (not model)}"><div><b>{escape(row[0])}</b>'
            f"{page.paragraph(choice_facts(section, row), 'aside')}</div>"
            f"<div>{drawn}</div></div>"
        )
    return "".join(items)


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
    width, target = result.formula.width, result.formula.labels.meaning(result.target)
    caption = (
        f"Actual against predicted {target}, on {both.shape[1]:,} fitted rows. "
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
