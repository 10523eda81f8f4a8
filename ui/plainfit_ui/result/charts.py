"""The result's charts, as Vega-Lite. Column names appear only as titles, never as field names."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from plainfit.formula.labels import Labels
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.v1.search_pb2 import EffectCurve, Entry, Front, InspectFormulaResponse
from plainfit_ui.frame import widgets

Spec = dict[str, Any]

# Middle tones, which show on a light page and on a dark one.
GREEN, GREY, ORANGE = "#1f9488", "#8a9694", "#e07b12"
_DASHED = {"color": GREY, "strokeDash": [5, 4]}
_ROWS = ["fitted rows", "new rows"]
_BY_ROWS = {
    "field": "rows",
    "type": "nominal",
    "scale": {"domain": _ROWS, "range": [GREY, GREEN]},
    "legend": {"title": None, "orient": "top"},
}


def trade_off(front: Front, picked: Entry, others: Sequence[Entry]) -> None:
    """Accuracy against readability. `others` are formulas from outside the front."""
    # A constant scores 0 by definition, and would only squeeze the rest of the chart.
    steps = [e for e in front.entries if e == picked or from_wire(e.formula).variables]
    entries = [*steps, *others]
    points = pd.DataFrame(
        {
            "formula": [str(from_wire(entry.formula)) for entry in entries],
            "readability": [entry.readability for entry in entries],
            _ROWS[0]: [widgets.headline(entry).train_r2 for entry in entries],
            _ROWS[1]: [widgets.headline(entry).validation_r2 for entry in entries],
            "front": [at < len(steps) for at in range(len(entries))],
            "picked": [entry.formula == picked.formula for entry in entries],
        }
    ).melt(["formula", "readability", "front", "picked"], _ROWS, "rows", "r2")
    # A hopeless formula must not flatten the differences among the good ones.
    points["shown"] = points["r2"].clip(lower=-0.1)
    position = {
        "x": _axis("readability", "Readability: easier for you →", labels=False),
        "y": _axis("shown", f"Accuracy ({widgets.score_name(picked)})"),
    }
    tooltip = [
        {"field": "formula"},
        {"field": "rows"},
        {"field": "r2", "format": ".3f", "title": widgets.score_name(picked)},
    ]
    layers: list[Spec] = [
        {
            "transform": [{"filter": "datum.front"}],
            "mark": {"type": "line", "strokeWidth": 1.5},
            "encoding": position | {"color": _BY_ROWS},
        },
        {
            "mark": {"type": "circle", "size": 45, "opacity": 1},
            "encoding": position | {"color": _BY_ROWS, "tooltip": tooltip},
        },
        {
            "transform": [{"filter": "datum.picked"}],
            "mark": {"type": "point", "size": 200, "color": ORANGE, "opacity": 1},
            "encoding": position | {"tooltip": tooltip},
        },
    ]
    if np.isfinite(line := widgets.headline(front.baseline).validation_r2):
        rule = level(max(line, -0.1))
        label = {
            "type": "text",
            "text": "regression on all columns",
            "align": "left",
            "x": 4,
            "dy": 9,
        }
        layers += [rule, rule | {"mark": label | {"color": GREY}}]
    draw(points, layers, 370)


def predicted_against_actual(seen: InspectFormulaResponse, target: str) -> None:
    dots = _dots(seen, _axis("actual", f"Actual {target}"), _axis("predicted", "Predicted"))
    diagonal = {"x": dots["encoding"]["x"], "y": _axis("actual", "Predicted")}
    draw(
        _predictions(seen), [{"mark": {"type": "line", **_DASHED}, "encoding": diagonal}, dots], 400
    )


def residuals(seen: InspectFormulaResponse, target: str) -> None:
    dots = _dots(
        seen, _axis("predicted", f"Predicted {target}"), _axis("residual", "Actual minus predicted")
    )
    draw(_predictions(seen), [dots, level(0)], 400)


def effect(curve: EffectCurve, labels: Labels, title: str, among: Sequence[EffectCurve]) -> None:
    """All the curves `among` share one scale, so that their effects can be compared by eye."""
    everything = np.concatenate([other.predictions for other in among])
    y = _axis("prediction", title)
    if len(defined := everything[np.isfinite(everything)]) and defined.min() < defined.max():
        y["scale"] = {
            "domain": [float(defined.min()), float(defined.max())],
            "nice": True,
            "zero": False,
        }
    if curve.levels:
        values: list[Any] = [labels.level(curve.variable, each) for each in curve.levels]
        x: Spec = {
            "field": "value",
            "type": "nominal",
            "title": labels.meaning(curve.variable),
            "sort": None,
        }
        x["axis"] = {"labelAngle": -40}
        mark = {"type": "circle", "size": 110, "opacity": 1}
    else:
        values = list(curve.values)
        x = _axis("value", labels.meaning(curve.variable))
        x["scale"] = {"zero": False, "nice": False, "padding": 3}
        mark = {"type": "line", "strokeWidth": 2.5, "point": len(values) == 1}
    points = pd.DataFrame({"value": values, "prediction": list(curve.predictions)})
    points["rows"], most = list(curve.rows), max(curve.rows, default=1)
    # The histogram keeps to the lowest fifth, on a scale of its own.
    height = {"field": "rows", "type": "quantitative", "axis": None}
    histogram = {
        "mark": {"type": "bar", "color": GREY, "opacity": 0.4},
        "encoding": {"x": x, "y": height | {"scale": {"domain": [0, 5 * most]}}},
    }
    line = {"mark": mark | {"color": GREEN}, "encoding": {"x": x, "y": y}}
    draw(points, [line, histogram], 240, resolve={"scale": {"y": "independent"}})


def level(height: float) -> Spec:
    """A dashed line across the chart, drawn once and not for every row."""
    return {
        "transform": [{"aggregate": [{"op": "count", "as": "n"}]}],
        "mark": {"type": "rule", **_DASHED},
        "encoding": {"y": {"datum": height}},
    }


def _predictions(seen: InspectFormulaResponse) -> pd.DataFrame:
    actual, predicted = np.array(seen.actual), np.array(seen.predicted)
    kinds = [_ROWS[validation] for validation in seen.validation]
    points = {
        "actual": actual,
        "predicted": predicted,
        "residual": actual - predicted,
        "rows": kinds,
    }
    # Validation rows last, which draws them on top.
    return pd.DataFrame(points).dropna().sort_values("rows")


def _dots(seen: InspectFormulaResponse, x: Spec, y: Spec) -> Spec:
    mark = {"type": "circle", "size": 28, "opacity": 0.65}
    colour = _BY_ROWS if any(seen.validation) else {"value": GREEN}
    return {"mark": mark, "encoding": {"x": x, "y": y, "color": colour}}


def _axis(field: str, title: str, labels: bool = True) -> Spec:
    axis = {"title": title, "labels": labels}
    return {"field": field, "type": "quantitative", "scale": {"zero": False}, "axis": axis}


def draw(points: pd.DataFrame, layers: list[Spec], height: int, **more: Any) -> None:
    st.vega_lite_chart(points, {"layer": layers, **more}, width="stretch", height=height)
