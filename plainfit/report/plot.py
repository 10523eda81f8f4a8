"""A result as a matplotlib figure: each effect, and the residuals or the calibration."""

from collections.abc import Sequence
from io import BytesIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from plainfit.formula.effects import EffectCurve
from plainfit.formula.labels import Labels
from plainfit.report.result import Result, prediction_name

_ACROSS, _COLOUR = 3, "#2a9187"


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook draws a plain Figure only once pyplot has been used."""
        self.savefig(stream := BytesIO(), format="png")
        return stream.getvalue()


def plot(results: Sequence[Result]) -> Figure:
    """Of one formula, or of one for each class. The effects share a scale."""
    panels = [(r, effect) for r in results for effect in (*r.effects, None)]
    panels = [(r, e) for r, e in panels if e or not r.formula.outcome or r.shown.tally.bands]
    across = max(min(len(panels), _ACROSS), 1)
    down = max(-(-len(panels) // across), 1)
    figure = _Figure(figsize=(3.6 * across, 2.9 * down), layout="constrained")
    for at, (result, effect) in enumerate(panels, 1):
        labels, outcome = result.formula.labels, result.formula.worded.outcome
        axes = figure.add_subplot(down, across, at)
        axes.spines[["top", "right"]].set_visible(False)
        value = _literal(prediction_name(result.formula, result.target))
        if effect:
            if at > 1:
                axes.sharey(figure.axes[0])
            _effect(axes, effect, labels)
            axes.set_ylabel(value)
        elif outcome:
            bands = result.shown.tally.calibration()
            axes.plot([0, 1], [0, 1], color="grey", linewidth=1)
            axes.plot([b.probability for b in bands], [b.share for b in bands], "o-", color=_COLOUR)
            axes.set(title="Calibration", xlabel=value, ylabel="Share seen")
        else:
            misses = np.subtract(result.actual, result.predicted)
            axes.axhline(0, color="grey", linewidth=1)
            axes.plot(result.predicted, misses, ".", color=_COLOUR, alpha=0.5)
            axes.set(title="Residuals", xlabel=value, ylabel="Actual less predicted")
    if title := results[0].formula.labels.title:
        figure.suptitle(_literal(title))
    return figure


def _effect(axes: Axes, effect: EffectCurve, labels: Labels) -> None:
    name = effect.variable
    axes.set_xlabel(_literal(labels.meaning(name)))
    levels = [_literal(labels.level(name, v)) for v in effect.values if isinstance(v, str)]
    if levels:
        axes.plot(effect.predictions, "o", color=_COLOUR)
        axes.set_xticks(range(len(levels)), levels, rotation=30, ha="right")
    else:
        style = "-" if effect.values[2:] else "o"
        axes.plot(effect.values, effect.predictions, style, color=_COLOUR)


def _literal(text: str) -> str:
    """Matplotlib reads what stands between dollar signs as mathematics."""
    return text.replace("$", r"\$")
