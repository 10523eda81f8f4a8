"""The model and a formula against one feature at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from plainfit.v1 import explainer_pb2 as pb
from plainfit_ui.frame import widgets
from plainfit_ui.result import charts

_LINES = ["the model", "the formula"]
_BY_LINE = {"field": "line", "type": "nominal", "legend": {"title": None, "orient": "top"}}
ACROSS = 3


def effects(
    curves: Sequence[pb.WhatIfCurve],
    *,
    with_formula: bool,
    marked: Sequence[tuple[float | str, float] | None] = (),
) -> None:
    """`marked` holds a value and the model's prediction there, for each curve."""
    shown = _LINES[: 1 + with_formula]
    heights = [y for c in curves for line in (c.black_box, c.formula)[: len(shown)] for y in line]
    heights += [point[1] for point in marked if point]
    for first in range(0, len(curves), ACROSS):
        for at, place in enumerate(st.columns(ACROSS, gap="medium")[: len(curves) - first], first):
            with place:
                widgets.aside(curves[at].feature)
                span = [float(np.nanmin(heights)), float(np.nanmax(heights))]
                _draw(curves[at], shown, marked[at] if marked else None, span)


def _draw(
    curve: pb.WhatIfCurve,
    shown: list[str],
    marked: tuple[float | str, float] | None,
    span: list[float],
) -> None:
    values: list[Any] = list(curve.levels or curve.numbers)
    points = pd.DataFrame(
        {"value": values, _LINES[0]: list(curve.black_box), _LINES[1]: list(curve.formula)}
    ).melt("value", shown, "line", "prediction")
    points["chosen"] = False
    if marked:
        points.loc[len(points)] = [marked[0], _LINES[0], marked[1], True]
    scale = {"zero": False} | ({"domain": span, "nice": True} if span[0] < span[1] else {})
    output = {"field": "prediction", "type": "quantitative", "title": None, "scale": scale}
    feature: charts.Spec = {"field": "value", "title": None}
    if curve.levels:
        # Names run across, each above its own line, so that a long one takes no room from the plot.
        names = {"labelAlign": "left", "labelPadding": -2, "labelOffset": -11, "labelLimit": 280}
        feature |= {"type": "nominal", "axis": names | {"grid": True, "labelOverlap": False}}
    else:
        feature |= {"type": "quantitative", "scale": {"zero": False, "nice": False}}
    encoding = {
        "x": output if curve.levels else feature,
        "y": feature if curve.levels else output,
        "color": _BY_LINE | {"scale": {"domain": shown, "range": [charts.GREEN, charts.ORANGE]}},
    }
    dashes = {"strokeDash": {"field": "line", "sort": _LINES, "legend": None}}
    layers: list[charts.Spec] = [
        {"mark": {"type": "point", "size": 50}, "encoding": encoding}
        if curve.levels
        else {"mark": {"type": "line", "strokeWidth": 2}, "encoding": encoding | dashes},
        {
            "transform": [{"filter": "datum.chosen"}],
            "mark": {"type": "circle", "size": 110, "opacity": 1},
            "encoding": encoding,
        },
    ]
    charts.draw(points, layers, max(240, 90 + 30 * len(curve.levels)))
