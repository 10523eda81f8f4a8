"""The parts of explanations as blocks of a page."""

from collections.abc import Sequence

from plainfit.explain.parts import Alternative, Curve
from plainfit.report import charts, page
from plainfit.report.sentences import figure


def terms(shown: Alternative) -> str:
    bars = [
        charts.Bar(term.sentence, 0.0, term.contribution, figure(term.contribution, 2))
        for term in shown.terms
    ]
    return charts.bars(bars)


def curves(all_of: Sequence[Curve]) -> str:
    return charts.plots(
        [
            charts.Plot(c.feature, c.values, {"model": c.black_box, "formula": c.formula}, c.own)
            for c in all_of
        ]
    )


def formulas(entries: Sequence[Alternative], shown: Alternative) -> str:
    marked = next((at for at, e in enumerate(entries) if e.formula == shown.formula), -1)
    rows = [(f"{entry.fidelity:z.2f}", entry.formula) for entry in entries]
    return page.table(("Fidelity", "Formula"), rows, marked)
