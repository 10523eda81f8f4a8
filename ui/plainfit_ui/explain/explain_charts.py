"""The model and a formula against one feature at a time, and the what-if sliders."""

import math
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from plainfit.report.sentences import digits_for, figure
from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import explainer_pb2 as pb
from plainfit_ui.frame import choices, widgets
from plainfit_ui.result import charts

_LINES = ["the model", "the formula"]
_BY_LINE = {"field": "line", "type": "nominal", "legend": {"title": None, "orient": "top"}}
_ACROSS = 3


def effects(curves: Sequence[pb.WhatIfCurve]) -> None:
    _draw_all(curves, lambda curve: widgets.aside(curve.feature))


@st.fragment
def what_if(
    me: Participant, explanation_id: str, entry: pb.ExplanationEntry, own: pb.Explanation
) -> None:
    widgets.heading("What if the row were different?", 3)
    # A slider's steps can depend on the formula, so each formula has sliders of its own.
    prefix = f"what-if-{explanation_id}-{zlib.crc32(entry.formula.json.encode()):x}-"
    request = pb.WhatIfRequest(explanation_id=explanation_id, formula=entry.formula)
    for name in entry.features:
        value: float | str | None = choices.recall(prefix + name, None)
        if isinstance(value, str):
            request.levels[name] = value
        elif value is not None and math.isfinite(value):
            request.numbers[name] = value
    with widgets.plainly("what-if"), st.container(key="what-if"):
        found = me.explainer.WhatIf(request, timeout=LONG_DEADLINE_SECONDS)
        real, mimicked = found.black_box_prediction, found.formula_prediction
        digits = max(own.digits, digits_for(real, real - own.black_box_prediction))
        widgets.figures(
            {
                "With these values, the model": figure(real, digits),
                "and the formula": figure(mimicked, digits),
            }
        )
        _draw_all(found.curves, lambda curve: _ask(curve, prefix + curve.feature))


def _draw_all(
    curves: Sequence[pb.WhatIfCurve], head: Callable[[pb.WhatIfCurve], float | str | None]
) -> None:
    """`head` draws what stands above a chart, and gives the value to mark."""
    lines = np.concatenate([[*curve.black_box, *curve.formula] for curve in curves])
    span = [float(np.nanmin(lines)), float(np.nanmax(lines))]
    for first in range(0, len(curves), _ACROSS):
        places = st.columns(_ACROSS, gap="medium")
        for place, curve in zip(places, curves[first : first + _ACROSS], strict=False):
            with place:
                _draw(curve, head(curve), span)


def _ask(curve: pb.WhatIfCurve, key: str) -> float | str:
    label = widgets.literal(curve.feature)
    if curve.levels:
        return str(choices.one(st.selectbox, label, curve.levels, curve.levels[curve.own], key))
    # Minus infinity stands for the row's gap.
    steps = [*([] if curve.HasField("own") else [-math.inf]), *curve.numbers]
    slider = partial(
        st.select_slider,
        options=steps,
        format_func=lambda value: figure(value, 7) if math.isfinite(value) else "missing",
    )
    return float(choices.value(slider, label, steps[curve.own], key))


def _draw(curve: pb.WhatIfCurve, chosen: float | str | None, span: list[float]) -> None:
    values: list[Any] = list(curve.levels or curve.numbers)
    points = pd.DataFrame(
        {"value": values, _LINES[0]: list(curve.black_box), _LINES[1]: list(curve.formula)}
    ).melt("value", _LINES, "line", "prediction")
    points["chosen"] = points["value"] == chosen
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
        "color": _BY_LINE | {"scale": {"domain": _LINES, "range": [charts.GREEN, charts.ORANGE]}},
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
