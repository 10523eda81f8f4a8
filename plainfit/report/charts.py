"""Charts as HTML and SVG, for the blocks of a page. All text is escaped."""

import json
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from plainfit.report.sentences import digits_for, figure, ledger, value_text

_WIDTH, _HEIGHT, _LEFT, _EDGE, _HISTOGRAM = 320, 170, 52, 8, 24
_STROKES = {"pf-first": "━", "pf-second": "╍"}
# An attribute, because notebooks do not run script elements.
_SLIDE = (
    "const f = this.closest('figure'), [x, text] = JSON.parse(this.dataset.points)[this.value];"
    "f.querySelector('.pf-now').setAttribute('transform', `translate(${x})`);"
    "f.querySelector('output').textContent = text;"
)


class Bar(NamedTuple):
    label: str
    start: float
    end: float
    text: str  # its size, in words


class Plot(NamedTuple):
    title: str
    values: Sequence[float] | Sequence[str]
    lines: Mapping[str, Sequence[float]]  # one or two, by name
    start: int | None = None  # the slider's first place
    rows: Sequence[int] = ()  # at each value, drawn as a histogram beneath


def bars(rows: Sequence[Bar]) -> str:
    """On one scale. A bar that ends where it starts is drawn as a mark."""
    ends = np.nan_to_num([[bar.start, bar.end] for bar in rows] or [[0.0]])
    places = 100 * (ends - ends.min()) / (np.ptp(ends) or 1)
    return "".join(
        f'<div class="pf-bar"><span>{escape(bar.label)}</span><div class="pf-track">'
        f'<div class="pf-{"up" if end > start else "down" if end < start else "mark"}" '
        f'style="margin-left: {min(start, end):.1f}%; width: {abs(end - start):.1f}%"></div>'
        f"</div><b>{escape(bar.text)}</b></div>"
        for bar, (start, end) in zip(rows, places.tolist() if rows else (), strict=True)
    )


def waterfall(average: float, steps: Sequence[tuple[str, float]], digits: int = 4) -> str:
    """Named steps that lead from the average prediction to a row's."""
    levels = np.cumsum([average, *(step for _, step in steps)]).tolist()
    spans = zip([average, *levels], [average, *levels[1:], levels[-1]], strict=True)
    lines = zip(ledger(average, steps, digits), spans, strict=True)
    return bars([Bar(label, *span, text) for (label, text), span in lines])


def plots(all_of: Sequence[Plot]) -> str:
    """Side by side on one scale, each with a slider that reads off its values."""
    if not all_of:
        return ""
    heights = np.concatenate([line for plot in all_of for line in plot.lines.values()])
    low, high = float(np.nanmin(heights)), float(np.nanmax(heights))
    legend = " ".join(
        f'<span class="{kind}">{stroke} the {escape(name)}</span>'
        for (kind, stroke), name in zip(_STROKES.items(), all_of[0].lines, strict=False)
    )
    figures = "".join(_plot(plot, low, high) for plot in all_of)
    return f'<p class="pf-aside">{legend}</p><div class="pf-curves">{figures}</div>'


def _plot(plot: Plot, low: float, high: float) -> str:
    levels = isinstance(plot.values[0], str)
    places = np.arange(len(plot.values)) if levels else np.array(plot.values, float)
    texts = [value if isinstance(value, str) else value_text(value, 6) for value in plot.values]
    base = _HEIGHT - 16
    bottom = base - 4 - _HISTOGRAM * bool(plot.rows)
    xs = np.interp(places, places[[0, -1]], [_LEFT + _EDGE, _WIDTH - _EDGE]).round(1).tolist()

    def line(kind: str, values: Sequence[float]) -> str:
        ys = np.interp(values, [low, high], [bottom, _EDGE]).round(1)
        points = [(x, y) for x, y in zip(xs, ys.tolist(), strict=True) if np.isfinite(y)]
        if levels:
            return "".join(f'<circle class="{kind}" cx="{x}" cy="{y}" r="4"/>' for x, y in points)
        return f'<polyline class="{kind}" points="{" ".join(f"{x},{y}" for x, y in points)}"/>'

    def label(x: float, y: float, anchor: str, text: str) -> str:
        short = text if len(text) <= 22 else f"{text[:21]}…"
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(short)}</text>'

    def reading(at: int) -> str:
        heights = (f"{name} {figure(line[at], digits)}" for name, line in plot.lines.items())
        return f"{texts[at]}: {', '.join(heights)}" + (
            f" ({plot.rows[at]:,} rows)" if plot.rows else ""
        )

    digits = digits_for(high, (high - low) / 10)
    readings = [(x, reading(at)) for at, x in enumerate(xs)]
    histogram = "".join(
        f"M{x},{base}v-{max((_HISTOGRAM - 4) * count / max(plot.rows), 1):.1f}"
        for x, count in zip(xs, plot.rows, strict=False)
        if count
    )
    start, name = len(xs) // 2 if plot.start is None else plot.start, escape(plot.title)
    return (
        f'<figure><figcaption>{name}</figcaption><svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" '
        f'aria-label="The prediction against {name}">'
        f'<path class="pf-axis" d="M{_LEFT},0V{base}H{_WIDTH}"/>'
        f'<path class="pf-rows" d="{histogram}"/>'
        f'<path class="pf-now" d="M0,0V{base}" transform="translate({xs[start]})"/>'
        f"{''.join(map(line, _STROKES, plot.lines.values()))}"
        f"{label(_LEFT - 4, 12, 'end', figure(high, digits - 1))}"
        f"{label(_LEFT - 4, bottom, 'end', figure(low, digits - 1))}"
        f"{label(_LEFT, _HEIGHT - 2, 'start', texts[0])}"
        f"{label(_WIDTH, _HEIGHT - 2, 'end', texts[-1])}</svg>"
        f'<input type="range" min="0" max="{len(xs) - 1}" value="{start}" aria-label="{name}" '
        f'autocomplete="off" data-points="{escape(json.dumps(readings))}" '
        f'oninput="{escape(_SLIDE)}"><output>{escape(readings[start][1])}</output></figure>'
    )
