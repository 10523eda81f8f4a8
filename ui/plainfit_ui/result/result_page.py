"""The front, and a closer look at whichever formula is picked."""

import math
import time

import streamlit as st

from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.feedback_pb2 import ROLE_OWNER, FinishRunRequest, GetRunRequest, Run
from plainfit.v1.search_pb2 import Entry, Front, GetFrontRequest, InspectFormulaRequest
from plainfit_ui.frame import navigation, widgets
from plainfit_ui.result import charts, downloads, front_table, own_formula

_CURVES_IN_A_ROW = 3


def show(me: Participant, run_id: str) -> None:
    run, front = _finish(me, run_id)
    target = run.plan.task.target
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.heading(f"Your formula for {target}")
        if run.takes_answers:
            st.button("Answer more questions", on_click=navigation.go_on_answering, args=(run_id,))
    widgets.aside(
        f"{run.table_name} · {widgets.count(run.answers, 'answer')} · "
        f"{front.candidates:,} formulas tried"
    )
    top, table, closer = st.container(), st.container(), st.container()

    recommended = str(front.recommended)
    entries = {str(at): entry for at, entry in enumerate(front.entries)}
    tags = {recommended: "Recommended", own_formula.KEY: "Your own"}
    own = own_formula.assess(me, run) if me.role == ROLE_OWNER else None
    if own is not None:
        entries[own_formula.KEY] = own
    picked = asked if (asked := st.query_params.get("pick", "")) in entries else recommended

    with top:
        widgets.notes(front.notes)
        left, right = st.columns([3, 2], gap="large")
        with left:
            _show_picked(entries[picked], tags.get(picked, "Your pick"), front)
        with right:
            charts.trade_off(front, entries[picked], [] if own is None else [own])
            widgets.aside(
                "Each dot is a formula; the one shown is ringed. An R² of 1 is perfect and "
                "0 is no better than the average. The search never saw the validation rows."
            )
    with table:
        widgets.heading("Pick another: from the easiest to the most accurate", 3)
        front_table.show(entries, tags, front.baseline, picked, run.gap_variables)
    with closer:
        _look_closer(me, run, entries[picked])


def _finish(me: Participant, run_id: str) -> tuple[Run, Front]:
    progress = st.empty()
    while True:
        # Asked each time, because an answer from another tab would open the run again.
        run = me.feedback.GetRun(GetRunRequest(run_id=run_id)).run
        if run.can_finish:
            run = me.feedback.FinishRun(FinishRunRequest(run_id=run_id)).run
        reply = me.search.GetFront(
            GetFrontRequest(run_id=run_id, min_taste_version=run.taste_version)
        )
        if reply.HasField("front"):
            progress.empty()
            return run, reply.front
        progress.progress(reply.progress, "One last search, with everything that you have told it")
        time.sleep(0.15)


def _show_picked(entry: Entry, tag: str, front: Front) -> None:
    formula = from_wire(entry.formula)
    with st.container(key="card-picked", border=True):
        st.html(f'<span class="plain-tag">{tag}</span>')
        widgets.typeset(formula)
        widgets.figures(
            {
                "Validation R²": widgets.score(entry.validation_r2),
                "Train R²": widgets.score(entry.train_r2),
                "Size": str(entry.size),
                "Linear regression's validation R²": widgets.score(front.baseline.validation_r2),
            }
        )
    downloads.offer(formula)


def _look_closer(me: Participant, run: Run, entry: Entry) -> None:
    request = InspectFormulaRequest(run_id=run.run_id, formula=entry.formula)
    seen = me.search.InspectFormula(request, timeout=LONG_DEADLINE_SECONDS)
    target = run.plan.task.target
    left, right = st.columns(2, gap="large")
    with left:
        widgets.heading("Predicted against actual", 3)
        widgets.aside("The nearer the dots lie to the line, the better.")
        charts.predicted_against_actual(seen, target)
    with right:
        widgets.heading("Residuals", 3)
        widgets.aside("A pattern here is something that the formula misses.")
        charts.residuals(seen, target)
    if undefined := sum(map(math.isnan, seen.predicted)):
        widgets.notes(
            [f"The formula is undefined on {widgets.count(undefined, 'row')}, not drawn."]
        )
    if seen.effects:
        widgets.heading("What each variable does", 3)
        widgets.aside("The average prediction over your rows, as one variable alone is moved.")
    for start in range(0, len(seen.effects), _CURVES_IN_A_ROW):
        curves = seen.effects[start : start + _CURVES_IN_A_ROW]
        for column, curve in zip(st.columns(_CURVES_IN_A_ROW), curves, strict=False):
            with column:
                charts.effect(curve, target, seen.effects)
