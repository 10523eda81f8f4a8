"""The parts of explanations as text, and as blocks of a page."""

from collections.abc import Sequence
from html import escape

from plainfit.explain.parts import LOW_FIDELITY, Alternative, Curve
from plainfit.report import charts, page


def share(fidelity: float) -> str:
    return f"{fidelity:.0%}" if fidelity > 0 else "none"


def text(*paragraphs: Sequence[str]) -> str:
    return "\n\n".join("\n".join(filter(None, lines)) for lines in paragraphs if any(lines))


def aligned(rows: Sequence[tuple[str, str]]) -> list[str]:
    """Each label after its figure."""
    width = max((len(figure) for _, figure in rows), default=0)
    return [f"  {figure:>{width}}  {label}" for label, figure in rows]


def left_out(fidelity: float, where: str) -> str:
    return (
        f"No short formula was found that mimics the model {where}: the best accounts for "
        f"{share(fidelity)} of how it varies, and is not shown."
    )


def foldable(title: str, fidelity: float, *blocks: str) -> str:
    """A formula's section, which is folded away if its fidelity is low."""
    if fidelity >= LOW_FIDELITY:
        return page.section(title, *blocks)
    summary = f"<summary>{escape(title)} (a poor fit)</summary>"
    return f'<details style="margin-top: 1.6em">{summary}{"".join(blocks)}</details>'


def listing(
    title: str, entries: Sequence[Alternative], shown: Alternative, least: int = 1
) -> list[str]:
    lines = [
        f"{'*' if entry.formula == shown.formula else ' '} {entry.fidelity:z8.3f}  {entry.formula}"
        for entry in entries
    ]
    return [f"{title}:", "  fidelity  formula", *lines] if len(lines) >= least else []


def curves(all_of: Sequence[Curve]) -> str:
    return charts.plots(
        [
            charts.Plot(c.feature, c.values, {"model": c.black_box, "formula": c.formula}, c.own)
            for c in all_of
        ]
    )


def formulas(entries: Sequence[Alternative], shown: Alternative, least: int = 1) -> str:
    marked = next((at for at, e in enumerate(entries) if e.formula == shown.formula), -1)
    rows = [(f"{entry.fidelity:z.2f}", entry.formula) for entry in entries]
    return page.table(("Fidelity", "Formula"), rows, marked) if len(rows) >= least else ""
