"""Estimates with their intervals, arm beside arm, as Vega-Lite."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from plainfit.v1.study_pb2 import Estimate
from plainfit_ui.frame import widgets
from plainfit_ui.result import charts

_COLOURS = [
    charts.GREEN,
    charts.ORANGE,
    "#5b8def",
    "#c65fb4",
    "#a3932a",
    "#dc5a55",
    charts.GREY,
    "#8d6fe0",
]


class Point(NamedTuple):
    arm: str
    order: tuple[str, int]
    label: str
    estimate: Estimate


def plot(
    points: Sequence[Point],
    arms: Sequence[str],
    across: str,
    up: str,
    *,
    joined: bool = False,
    shares: bool = True,
) -> None:
    known = sorted((point for point in points if point.estimate.people), key=lambda p: p.order)
    if not known:
        widgets.notes(["Nothing to show yet."])
        return
    rows = pd.DataFrame(
        {
            "arm": arm,
            "label": label,
            "value": estimate.value,
            "low": estimate.low if estimate.HasField("low") else None,
            "high": estimate.high if estimate.HasField("high") else None,
            "people": estimate.people,
        }
        for arm, _, label, estimate in known
    ).astype({"low": float, "high": float})
    form = ".0%" if shares else ".1f"
    by_arm = {"field": "arm", "type": "nominal", "scale": {"domain": list(arms)}}
    place = {
        "x": {
            "field": "label",
            "type": "nominal",
            # Otherwise the order is that of first appearance, in a layer that lacks some points.
            "scale": {"domain": list(dict.fromkeys(point.label for point in known))},
            "axis": {"title": across, "labelAngle": 0, "labelExpr": "split(datum.label, ' ')"},
        },
        "xOffset": by_arm,
        "color": by_arm
        | {
            "scale": {"domain": list(arms), "range": _COLOURS},
            "legend": {"title": None, "orient": "top", "symbolOpacity": 1},
        },
    }
    # A few people's times can give an interval so wide that it would flatten everything else.
    top = 1 if shares else 2 * rows["value"].max()
    y = {
        "type": "quantitative",
        "scale": {"domain": [0, top], "clamp": True},
        "axis": {"title": up, "format": form},
    }
    value = {"y": y | {"field": "value"}}
    figures = ({"field": name, "format": form} for name in ("value", "low", "high"))
    tooltip = [{"field": "arm"}, *figures, {"field": "people"}]
    layers: list[charts.Spec] = [
        {
            "mark": {"type": "rule", "strokeWidth": 2, "opacity": 0.55},
            "encoding": place | {"y": y | {"field": "low"}, "y2": {"field": "high"}},
        },
        {
            "mark": {"type": "circle", "size": 70, "opacity": 1},
            "encoding": place | value | {"tooltip": tooltip},
        },
    ]
    if joined:
        layers.append({"mark": {"type": "line", "strokeWidth": 1.5}, "encoding": place | value})
    if shares:
        layers.append(charts.level(0.5))
    charts.draw(rows, layers, 320)
