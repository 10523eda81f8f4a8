"""The front, and a closer look at whichever formula is picked."""

import math
import time

import streamlit as st

from plainfit.formula.forms import Grid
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
        usual = f"Your {noun_of(run.plan.settings)} for {each}{target}"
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
    top, rest, closer = st.container(), st.container(), st.container()

    recommended = str(front.recommended)
    entries = {str(at): entry for at, entry in enumerate(front.entries)}
    named = {str(at): name for name, at in sorted(front.choices.items(), key=lambda c: c[1])}
    tags = {recommended: "Recommended", picking.OWN: "Your own", picking.EARLIER: "Picked earlier"}
    tags |= named
    verdict = ""
    if me.role == ROLE_OWNER and (own := own_formula.assess(me, run, entries[recommended])):
        entries[picking.OWN], verdict = own

    with top:
        picked = picking.picked(me, run_id, entries, recommended)
        entry = entries[picked]
        request = InspectFormulaRequest(run_id=run_id, formula=entry.formula)
        seen = me.search.InspectFormula(request, timeout=LONG_DEADLINE_SECONDS)
        if len(named) > 1:
            front_table.lead(run, {key: entries[key] for key in named}, tags, picked)
        with st.container():
            decided = classes.at_threshold(views.load(me, run_id), entry)
            _show_picked(me, run, decided, tags.get(picked, "Your pick"), seen)
        with st.container():
            if picked == picking.OWN and verdict:
                widgets.prose(verdict)
            if me.role == ROLE_OWNER:
                own_formula.offer_to_drop(run, entry)
        classes.decide(run_id, decided, _held_out(entry, seen))
    with rest:
        with st.expander("All the formulas, from the easiest to the most accurate"):
            charts.trade_off(front, entry, list(entries.values())[len(front.entries) :])
            front_table.show(run, entries, tags, front.baseline, picked)
        if me.role == ROLE_OWNER:
            new_rows.offer([from_wire(decided.formula)], run_id)
        downloads.offer(me, run_id, decided)
    with closer:
        if outcome := from_wire(entry.formula).outcome:
            _show_effects(seen, f"Probability of {outcome.positive}")
        else:
            _look_closer(seen, target)
            _show_effects(seen, target)


def _show_classes(me: Participant, run: Run, front: Front) -> None:
    run_id, entries = run.run_id, [each.entries[each.recommended] for each in front.classes]
    formulas = [from_wire(entry.formula) for entry in entries]
    with st.container(key="card-picked", border=True):
        classes.show_together(me, run_id, formulas)
    if me.role == ROLE_OWNER:
        new_rows.offer(formulas, run_id)
    downloads.offer(me, run_id, *entries)
    widgets.heading("One class against the rest", 3)
    names = list(front.confusion.names)
    name = choices.one(st.selectbox, "Class", names, names[0], f"class-{run_id}", width=320)
    entry = entries[names.index(name)]
    request = InspectFormulaRequest(run_id=run_id, formula=entry.formula)
    seen = me.search.InspectFormula(request, timeout=LONG_DEADLINE_SECONDS)
    _show_picked(me, run, entry, name, seen, key="card-class")
    _show_effects(seen, f"Probability of {name}")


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
    me: Participant,
    run: Run,
    entry: Entry,
    tag: str,
    seen: InspectFormulaResponse,
    key: str = "card-picked",
) -> None:
    with st.container(key=key, border=True):
        widgets.tag(tag)
        formula = from_wire(entry.formula)
        beside = isinstance(formula.kind.key(formula), Grid)
        sides = st.columns(2, gap="large") if beside else [st.container()] * 2
        with sides[0]:
            widgets.typeset(formula, None if formula.is_card else run.gap_variables)
        with sides[1]:
            widgets.meaning(formula)
            if beside and formula.outcome and formula.outcome.rule:
                widgets.prose(formula.kind.meaning(formula))
            if formula.legend.rows:
                widgets.table(*formula.legend)
        classes.lead(entry, _held_out(entry, seen))
        left, right = st.columns(2, gap="large")
    with widgets.plainly("account"):
        request = DescribeFormulaRequest(run_id=run.run_id, entry=entry)
        said = me.search.DescribeFormula(request, timeout=LONG_DEADLINE_SECONDS)
        with left:
            widgets.heading("How accurate it is", 3)
            account.accuracy(entry, said, run.plan.task.target, seen.test)
        with right:
            widgets.heading("What it says", 3)
            for sentence in said.sentences or ["It predicts the same for every row."]:
                widgets.prose(sentence)
        with st.container():
            widgets.notes(said.caveats)
        account.trust(said)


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


def _show_effects(seen: InspectFormulaResponse, target: str) -> None:
    if seen.effects:
        widgets.heading("What each column does", 3)
        widgets.aside(
            "The average prediction over your rows, as one column alone is moved. "
            "The grey bars show where the rows lie."
        )
    for start in range(0, len(seen.effects), _CURVES_IN_A_ROW):
        curves = seen.effects[start : start + _CURVES_IN_A_ROW]
        for column, curve in zip(st.columns(_CURVES_IN_A_ROW), curves, strict=False):
            with column:
                charts.effect(curve, target, seen.effects)
