"""An explanation as HTML, for a notebook or a file. It loads nothing, and all text is escaped."""

import json
from collections.abc import Sequence
from html import escape
from importlib.resources import files

import numpy as np

from plainfit.explain.explanation import Alternative, Curve, Explanation, figure

_WIDTH, _HEIGHT, _LEFT, _EDGE = 320, 150, 46, 8
# An attribute, because notebooks do not run script elements.
_SLIDE = (
    "const f = this.closest('figure'), [x, text] = JSON.parse(this.dataset.points)[this.value];"
    "f.querySelector('.pf-now').setAttribute('transform', `translate(${x})`);"
    "f.querySelector('output').textContent = text;"
)


def page(explanation: Explanation) -> str:
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta name="color-scheme" content="light dark"><title>Explanation</title></head>'
        f'<body style="margin: 1.5rem auto; max-width: 62rem; padding: 0 1rem">'
        f"{fragment(explanation)}</body></html>\n"
    )


def fragment(explanation: Explanation) -> str:
    style = (files("plainfit.explain") / "report.css").read_text("utf-8")
    parts = [
        f"<h2>Why {escape(explanation.subject)} is {figure(explanation.black_box_prediction)}</h2>",
        f"<p>{escape(explanation.summary)}</p>",
        *(f'<p class="pf-note">{escape(note)}</p>' for note in explanation.notes),
        f'<p class="pf-formula"><code>{escape(str(explanation.formula))}</code></p>',
        f'<p class="pf-aside">{escape(explanation.formula.fill_note())}</p>',
    ]
    if explanation.terms:
        parts += ["<h3>What each term does</h3>", _terms(explanation)]
    if explanation.curves:
        lines = [line for c in explanation.curves for line in (*c.black_box, *c.formula)]
        span = float(np.nanmin(lines)), float(np.nanmax(lines))
        parts += [
            "<h3>What if one value were different?</h3>",
            '<p class="pf-aside"><span class="pf-model">━ the model</span> '
            '<span class="pf-mimic">╍ the formula</span> All other values stay as in the row.</p>',
            f'<div class="pf-curves">{"".join(_curve(c, *span) for c in explanation.curves)}</div>',
        ]
    if len(explanation.front) > 1:
        parts += ["<h3>From simple to faithful</h3>", _table(explanation.front, explanation)]
    if explanation.alternatives:
        parts += ["<h3>With other features</h3>", _table(explanation.alternatives, explanation)]
    return f'<div class="pf-explanation"><style>{style}</style>{"".join(parts)}</div>'


def _terms(shown: Alternative) -> str:
    sizes = np.nan_to_num([abs(term.contribution) for term in shown.terms])
    rows = []
    for term, share in zip(shown.terms, (50 * sizes / (sizes.max() or 1)).tolist(), strict=True):
        up = term.contribution > 0
        rows.append(
            f'<div class="pf-term"><div><code>{escape(str(term.formula))}</code>'
            f'<p>{escape(term.sentence)}</p></div><div class="pf-track">'
            f'<div class="pf-{"up" if up else "down"}" '
            f'style="margin-left: {50 if up else 50 - share:.1f}%; width: {share:.1f}%"></div>'
            f"</div><b>{'+' * up}{figure(term.contribution, 2)}</b></div>"
        )
    return "".join(rows) + (
        f'<p class="pf-aside">Added to the average nearby, {figure(shown.average)}, these give '
        f"{figure(shown.formula_prediction)}.</p>"
    )


def _curve(curve: Curve, low: float, high: float) -> str:
    levels = isinstance(curve.values[0], str)
    places = np.arange(len(curve.values)) if levels else np.array(curve.values, float)
    texts = [value if isinstance(value, str) else figure(value, 6) for value in curve.values]
    bottom = _HEIGHT - 20
    xs = np.interp(places, places[[0, -1]], [_LEFT + _EDGE, _WIDTH - _EDGE]).round(1).tolist()

    def line(values: Sequence[float], kind: str) -> str:
        ys = np.interp(values, [low, high], [bottom, _EDGE]).round(1)
        points = [(x, y) for x, y in zip(xs, ys.tolist(), strict=True) if np.isfinite(y)]
        if levels:
            return "".join(f'<circle class="{kind}" cx="{x}" cy="{y}" r="4"/>' for x, y in points)
        return f'<polyline class="{kind}" points="{" ".join(f"{x},{y}" for x, y in points)}"/>'

    def label(x: float, y: float, anchor: str, text: str) -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(text[:22])}</text>'

    readings = [
        (x, f"{text}: model {figure(real, 3)}, formula {figure(mimic, 3)}")
        for x, text, real, mimic in zip(xs, texts, curve.black_box, curve.formula, strict=True)
    ]
    start, name = len(xs) // 2 if curve.own is None else curve.own, escape(curve.feature)
    return (
        f'<figure><figcaption>{name}</figcaption><svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" '
        f'aria-label="The model and the formula against {name}">'
        f'<path class="pf-axis" d="M{_LEFT},0V{bottom + 4}H{_WIDTH}"/>'
        f'<path class="pf-now" d="M0,0V{bottom + 4}" transform="translate({xs[start]})"/>'
        f"{line(curve.black_box, 'pf-model')}{line(curve.formula, 'pf-mimic')}"
        f"{label(_LEFT - 4, 12, 'end', figure(high, 3))}"
        f"{label(_LEFT - 4, bottom, 'end', figure(low, 3))}"
        f"{label(_LEFT, _HEIGHT - 2, 'start', texts[0])}"
        f"{label(_WIDTH, _HEIGHT - 2, 'end', texts[-1])}</svg>"
        f'<input type="range" min="0" max="{len(xs) - 1}" value="{start}" aria-label="{name}" '
        f'autocomplete="off" data-points="{escape(json.dumps(readings))}" '
        f'oninput="{escape(_SLIDE)}"><output>{escape(readings[start][1])}</output></figure>'
    )


def _table(entries: Sequence[Alternative], shown: Alternative) -> str:
    rows = (
        f'<tr class="{"pf-shown" * (entry.formula == shown.formula)}">'
        f"<td>{entry.fidelity:z.2f}</td><td><code>{escape(str(entry.formula))}</code></td></tr>"
        for entry in entries
    )
    return f"<table><tr><th>Fidelity</th><th>Formula</th></tr>{''.join(rows)}</table>"
