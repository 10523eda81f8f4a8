"""The counterfactuals, and a form in which to try them or any other values."""

import math
from collections.abc import Mapping
from functools import partial

import streamlit as st

from plainfit.report.sentences import digits_for, figure, listed
from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import explainer_pb2 as pb
from plainfit_ui.explain import explain_charts
from plainfit_ui.explain.explain_charts import ACROSS
from plainfit_ui.frame import choices, widgets

_GAP = "missing"


def offer_changes(found: pb.Explanation, prefix: str) -> None:
    """`prefix` begins the keys of the form's choices."""
    for at, change in enumerate(found.changes):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.button("Try it", key=f"try-{at}", on_click=_fill, args=(prefix, dict(change.values)))
            widgets.prose(change.sentence)
    if not found.changes:
        widgets.prose(found.outlook[0] if found.outlook else "Name an outcome that the row lacks.")
    if found.conditions:
        widgets.aside(" ".join(found.conditions))


def _fill(prefix: str, values: Mapping[str, str]) -> None:
    """A new round gives the widgets new keys, so that they take these values."""
    turn = choices.recall(f"{prefix}round", 0) + 1
    choices.drop(prefix)
    choices.keep(f"{prefix}round", turn)
    if values:
        choices.keep(f"{prefix}{turn}-columns", sorted(values))
    for name, value in values.items():
        choices.keep(f"{prefix}{turn}={name}", value)


@st.fragment
def form(
    me: Participant, key: str, entry: pb.ExplanationEntry, found: pb.Explanation, prefix: str
) -> None:
    widgets.heading("What if the row were different?", 3)
    own = f"{prefix}{choices.recall(f'{prefix}round', 0)}"
    ranked = [share.name for share in found.contributions] or list(entry.features)
    names = choices.several("Columns to change", ranked, ranked[:ACROSS], f"{own}-columns")
    if not names:
        return
    request = pb.WhatIfRequest(explanation_id=key, formula=entry.formula, features=names)
    ask = partial(me.explainer.WhatIf, timeout=LONG_DEADLINE_SECONDS)
    with widgets.plainly("what-if"), st.container(key="what-if"):
        # The fields come from the unchanged row, so that they stay if a typed value is refused.
        now = ask(request)
        inputs = list(now.inputs)
        for first in range(0, len(inputs), ACROSS):
            for place, each in zip(st.columns(ACROSS, gap="medium"), inputs[first:], strict=False):
                with place:
                    if (value := _ask(each, f"{own}={each.feature}")) != each.own:
                        request.levels[each.feature] = value
        now = ask(request) if request.levels else now
        real, faithful = now.black_box_prediction, not entry.low_fidelity
        digits = max(found.digits, digits_for(real, real - found.black_box_prediction))
        figures = {"With these values, the model gives": figure(real, digits)}
        if now.decision:
            was = f" (was {found.decision})" * (found.decision not in ("", now.decision))
            figures["Its decision"] = now.decision + was
        if faithful:
            figures["The formula gives"] = figure(now.formula_prediction, digits)
        widgets.figures(figures)
        if now.recomputed:
            followed = [f"{name} is {value}" for name, value in sorted(now.recomputed.items())]
            widgets.aside(f"Recomputed from these values, {listed(followed)}.")
        if request.levels:
            st.button("Back to the row's own values", on_click=_fill, args=(prefix, {}))
        values = {each.feature: each.own for each in inputs} | {**now.recomputed, **request.levels}
        marked = [_point(curve, values[curve.feature], real) for curve in now.curves]
        explain_charts.effects(now.curves, with_formula=faithful, marked=marked)


def _ask(feature: pb.WhatIfInput, key: str) -> str:
    label = widgets.literal(feature.feature)
    if feature.levels:
        offered = dict.fromkeys([*feature.levels, choices.recall(key, feature.own)])
        return str(choices.one(st.selectbox, label, offered, feature.own, key))
    return str(choices.value(st.text_input, label, feature.own, key)).strip() or _GAP


def _point(curve: pb.WhatIfCurve, text: str, real: float) -> tuple[float | str, float] | None:
    if curve.levels:
        return text, real
    return None if text == _GAP or math.isnan(float(text)) else (float(text), real)
