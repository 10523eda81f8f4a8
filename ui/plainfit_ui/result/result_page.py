"""The front, and a closer look at whichever formula is picked."""

import math
import time
from collections.abc import Sequence

import streamlit as st

from plainfit.formula import Formula
from plainfit.formula.exports.multiclass import names_of
from plainfit.formula.labels import Labels
from plainfit.report.result import CURVES, prediction_name
from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.formulas import from_wire, noun_of
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.feedback_pb2 import ROLE_OWNER, FinishRunRequest, GetRunRequest, Run
from plainfit.v1.search_pb2 import (
    DescribeFormulaRequest,
    Entry,
    Front,
    GetFrontRequest,
    InspectFormulaRequest,
    InspectFormulaResponse,
    Section,
)
from plainfit_ui.frame import choices, navigation, widgets
from plainfit_ui.result import (
    account,
    charts,
    classes,
    downloads,
    front_table,
    new_rows,
    own_formula,
    picking,
    views,
)

_CURVES_IN_A_ROW = 3


def show(me: Participant, run_id: str) -> None:
    run = me.feedback.GetRun(GetRunRequest(run_id=run_id)).run
    # Such a search cannot be taken up again.
    would_end = bool(run.duration_seconds) and run.takes_answers
    with widgets.place_for(would_end, (True, False)):
        if would_end:
            _ask_to_end(me, run)
        else:
            _show_result(me, *_finish(me, run_id))


def _ask_to_end(me: Participant, run: Run) -> None:
    widgets.heading("End this search?")
    widgets.aside("It is still running. To show its result ends it for good: no more answers.")
    with st.container(horizontal=True):
        st.button("Go on answering", type="primary", on_click=navigation.resume, args=(run,))
        if st.button("End it and see my result"):
            me.feedback.FinishRun(FinishRunRequest(run_id=run.run_id))
            st.rerun()


def _show_result(me: Participant, run: Run, front: Front) -> None:
    run_id, target = run.run_id, run.plan.task.target
    with st.container(horizontal=True, vertical_alignment="center"):
        each = "each class of " * bool(front.classes)
        meaning = Labels(run.plan.settings.labels).meaning(target)
        usual = f"Your {noun_of(run.plan.settings)} for {each}{meaning}"
        widgets.heading(run.plan.settings.title or usual)
        if run.takes_answers:
            st.button("Answer more questions", on_click=navigation.go_on_answering, args=(run_id,))
    widgets.aside(
        f"{run.table_name} · {widgets.count(run.answers, 'answer')} · "
        f"{front.candidates:,} formulas tried"
    )
    if front.classes:
        _show_classes(me, run, front)
        return
    top, rest = st.container(), st.container()

    recommended = str(front.recommended)
    entries = {str(at): entry for at, entry in enumerate(front.entries)}
    named = {str(at): name for name, at in sorted(front.choices.items(), key=lambda c: c[1])}
    tags = {recommended: "Recommended", picking.OWN: "Your own", picking.EARLIER: "Picked earlier"}
    tags |= named
    verdict = ""
    if me.role == ROLE_OWNER and (own := own_formula.assess(me, run)):
        entries[picking.OWN], verdict = own

    with top:
        picked = picking.picked(me, run_id, entries, recommended)
        entry = entries[picked]
        seen = _inspect(me, run_id, entry)
        if len(named) > 1:
            front_table.lead(run, {key: entries[key] for key in named}, tags, picked)
        with st.container():
            decided = classes.at_threshold(views.load(me, run_id), entry)
            sections = _show_picked(me, run, decided, tags.get(picked, "Your pick"))
        with st.container():
            if picked == picking.OWN and verdict:
                widgets.prose(verdict)
            if me.role == ROLE_OWNER:
                own_formula.offer_to_drop(run, entry)
        with st.container():
            if (formula := from_wire(entry.formula)).outcome:
                classes.decide(run_id, decided, _held_out(entry, seen), sections)
            else:
                _look_closer(seen, formula.labels.meaning(target))
            _show_effects(seen, formula, target)
    with rest:
        with st.expander("All the formulas, from the easiest to the most accurate"):
            charts.trade_off(front, entry, list(entries.values())[len(front.entries) :])
            front_table.show(run, entries, tags, front.baseline, picked)
        if me.role == ROLE_OWNER:
            new_rows.offer([from_wire(decided.formula)], run_id)
        downloads.offer(me, run_id, decided)


def _show_classes(me: Participant, run: Run, front: Front) -> None:
    run_id, entries = run.run_id, [each.entries[each.recommended] for each in front.classes]
    formulas = [from_wire(entry.formula) for entry in entries]
    with st.container(key="card-picked", border=True):
        classes.show_together(me, run_id, formulas)
    if me.role == ROLE_OWNER:
        new_rows.offer(formulas, run_id)
    downloads.offer(me, run_id, *entries)
    widgets.heading("One class against the rest", 3)
    names = names_of([each.worded for each in formulas])
    name = choices.one(st.selectbox, "Class", names, names[0], f"class-{run_id}", width=320)
    entry = entries[names.index(name)]
    _show_picked(me, run, entry, name, key="card-class")
    _show_effects(_inspect(me, run_id, entry), from_wire(entry.formula), run.plan.task.target)


def _inspect(me: Participant, run_id: str, entry: Entry) -> InspectFormulaResponse:
    request = InspectFormulaRequest(run_id=run_id, formula=entry.formula)
    return me.search.InspectFormula(request, timeout=LONG_DEADLINE_SECONDS)


def _finish(me: Participant, run_id: str) -> tuple[Run, Front]:
    progress, first = st.empty(), st.empty()
    shown, finished = Front(), None
    while True:
        # Asked each time, because an answer from another tab would open the run again.
        run = me.feedback.GetRun(GetRunRequest(run_id=run_id)).run
        if run.can_finish and run.taste_version != finished:
            run = me.feedback.FinishRun(FinishRunRequest(run_id=run_id)).run
            finished = run.taste_version
        reply = me.search.GetFront(
            GetFrontRequest(run_id=run_id, min_taste_version=run.taste_version)
        )
        if reply.HasField("front"):
            progress.empty()
            first.empty()
            return run, reply.front
        progress.progress(reply.progress, "One last search, with everything that you have told it")
        if reply.first_front.entries and reply.first_front != shown:
            shown = reply.first_front
            with first.container(border=True):
                widgets.tag("The best so far")
                widgets.typeset(from_wire(shown.entries[shown.recommended].formula))
        # Once there is something to read, asking often would only slow the search.
        time.sleep(0.3 if shown.entries else 0.1)


def _held_out(entry: Entry, seen: InspectFormulaResponse) -> bool:
    """Whether its counts are of held-out rows, as those that earlier releases stored all are."""
    return any(seen.validation) or not entry.scoring_version


def _show_picked(
    me: Participant, run: Run, entry: Entry, tag: str, key: str = "card-picked"
) -> Sequence[Section]:
    """Gives the sections that were said of it."""
    with st.container(key=key, border=True):
        widgets.tag(tag)
        widgets.model(from_wire(entry.formula), run.gap_variables)
        with widgets.plainly("account"):
            request = DescribeFormulaRequest(run_id=run.run_id, entry=entry)
            sections = me.search.DescribeFormula(request, timeout=LONG_DEADLINE_SECONDS).sections
            account.show(sections)
            return sections
    return ()


def _look_closer(seen: InspectFormulaResponse, target: str) -> None:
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


def _show_effects(seen: InspectFormulaResponse, formula: Formula, target: str) -> None:
    if seen.effects:
        widgets.heading("A plot for each column", 3)
        widgets.aside(CURVES)
    for start in range(0, len(seen.effects), _CURVES_IN_A_ROW):
        curves = seen.effects[start : start + _CURVES_IN_A_ROW]
        for column, curve in zip(st.columns(_CURVES_IN_A_ROW), curves, strict=False):
            with column:
                charts.effect(curve, formula.labels, prediction_name(formula, target), seen.effects)
