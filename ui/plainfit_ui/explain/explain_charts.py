"""An explanation's terms as bars, and its what-if sliders."""

import math
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from plainfit.report.charts import Bar, bars
from plainfit.report.page import fragment
from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import explainer_pb2 as pb
from plainfit_ui.frame import widgets
from plainfit_ui.result import charts

_LINES = ["the model", "the formula"]
_BY_LINE = {"field": "line", "type": "nominal", "legend": {"title": None, "orient": "top"}}
_ACROSS = 3


def terms(entry: pb.ExplanationEntry) -> None:
    widgets.heading("What each term does", 3)
    rows = [Bar(t.sentence, 0, t.contribution, f"{t.contribution:+.2g}") for t in entry.terms]
    st.html(fragment([bars(rows)]))
    widgets.aside(
        f"Added to the average nearby, {entry.average:.4g}, these give {entry.prediction:.4g}."
    )


@st.fragment
def what_if(me: Participant, explanation_id: str, entry: pb.ExplanationEntry) -> None:
    widgets.heading("What if the row were different?", 3)
    # A slider's steps can depend on the formula, so each formula has sliders of its own.
    prefix = f"what-if-{explanation_id}-{hash(entry.formula.json)}-"
    request = pb.WhatIfRequest(explanation_id=explanation_id, formula=entry.formula)
    for name in entry.features:
        if isinstance(value := st.session_state.get(prefix + name), str):
            request.levels[name] = value
        elif value is not None and math.isfinite(value):
            request.numbers[name] = value
    with widgets.plainly("what-if"), st.container(key="what-if"):
        found = me.explainer.WhatIf(request, timeout=LONG_DEADLINE_SECONDS)
        widgets.figures(
            {
                "With these values, the model": f"{found.black_box_prediction:.4g}",
                "and the formula": f"{found.formula_prediction:.4g}",
            }
        )
        lines = np.concatenate([[*curve.black_box, *curve.formula] for curve in found.curves])
        span = [float(np.nanmin(lines)), float(np.nanmax(lines))]
        for first in range(0, len(found.curves), _ACROSS):
            places = st.columns(_ACROSS, gap="medium")
            for place, curve in zip(places, found.curves[first : first + _ACROSS], strict=False):
                with place:
                    _draw(curve, _ask(curve, prefix + curve.feature), span)


def _ask(curve: pb.WhatIfCurve, key: str) -> float | str:
    label = widgets.literal(curve.feature)
    if curve.levels:
        return st.selectbox(label, list(curve.levels), curve.own, key=key)
    # Minus infinity stands for the row's gap.
    steps = [*([] if curve.HasField("own") else [-math.inf]), *curve.numbers]
    return st.select_slider(
        label,
        steps,
        steps[curve.own],
        lambda value: f"{value:.7g}" if math.isfinite(value) else "missing",
        key=key,
    )


def _draw(curve: pb.WhatIfCurve, chosen: float | str, span: list[float]) -> None:
    values: list[Any] = list(curve.levels or curve.numbers)
    points = pd.DataFrame(
        {"value": values, _LINES[0]: list(curve.black_box), _LINES[1]: list(curve.formula)}
    ).melt("value", _LINES, "line", "prediction")
    points["chosen"] = points["value"] == chosen
    x: charts.Spec = {"field": "value", "type": "nominal", "title": None}
    if curve.numbers:
        x |= {"type": "quantitative", "scale": {"zero": False, "nice": False}}
    scale = {"zero": False} | ({"domain": span, "nice": True} if span[0] < span[1] else {})
    encoding = {
        "x": x,
        "y": {"field": "prediction", "type": "quantitative", "title": None, "scale": scale},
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
    charts.draw(points, layers, 240)
