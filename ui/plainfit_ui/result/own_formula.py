"""A formula of the person's own, on the result page."""

from functools import partial

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit.formula.parse import MAX_LENGTH
from plainfit.formula.render import render
from plainfit.formula.tree import Node
from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.runtime.rpc.participant import Participant
from plainfit.runtime.rpc.scores import read_assessment
from plainfit.v1.common_pb2 import OwnFormula, RunPlan
from plainfit.v1.feedback_pb2 import Run
from plainfit.v1.search_pb2 import AssessFormulaRequest, Comparison, Entry
from plainfit_ui.frame import choices, widgets
from plainfit_ui.result import views
from plainfit_ui.start.method_form import PAPER, taste_of
from plainfit_ui.start.plan_form import OWN_FORMULA_BOX
from plainfit_ui.start.start_page import start_run


def offer_to_drop(run: Run, entry: Entry) -> None:
    """What is left becomes one's own formula, so it is refitted and compared."""
    formula = from_wire(entry.formula)
    found = formula.kind.shorter(formula, run.plan.task.exposure)

    def drop(rest: Node) -> None:
        for key in [*st.session_state]:  # The box then takes the new text.
            if str(key).startswith(f"formula-{run.run_id}-"):
                del st.session_state[key]
        views.change(run.run_id, own_text=render(rest), own=True, own_refit=True)

    with st.container(horizontal=True, key="drop"):
        for at, (part, rest) in enumerate(found):
            st.button(widgets.literal(f"Drop {part}"), f"drop-{at}", on_click=drop, args=(rest,))


def assess(me: Participant, run: Run) -> tuple[Entry, str] | None:
    """Shows the form, and under it the score of what was typed there or at the start.

    It gives that formula, and its paired difference from the recommended one in words.
    """
    given, view = run.plan.own_formula, views.load(me, run.run_id)

    def pick(refit: bool) -> None:
        views.change(run.run_id, own=True, own_refit=refit)

    widgets.heading("A formula of my own", 3)
    text = view.own_text if view.HasField("own_text") else given.text
    text = choices.show(
        partial(OWN_FORMULA_BOX, "My formula"),
        f"formula-{run.run_id}",
        text,
        None,
        clearable=True,
        # One that is too long is refused below, and must not also be too large to store.
        change=lambda now: views.change(run.run_id, own_text=now[: MAX_LENGTH + 1]),
    ).strip()
    views.save(me)
    with st.container(horizontal=True):
        st.button("Score it", on_click=pick, args=(False,))
        st.button("Refit its numbers", on_click=pick, args=(True,))
        restart = run.plan.settings.preset != PAPER and st.button("Start a new search from it")
    own = OwnFormula(text=text, refit=view.own_refit if view.HasField("own_refit") else given.refit)
    with st.container(), widgets.plainly("own"):
        if restart:
            start_run(me, _starting_from(me, run, own))
        if text:
            request = AssessFormulaRequest(run_id=run.run_id, formula=own, compare=True)
            reply = me.search.AssessFormula(request, timeout=LONG_DEADLINE_SECONDS)
            entry, gain = reply.entry, reply.comparison
            verdict = _verdict(gain, widgets.score_name(entry)) * reply.HasField("comparison")
            with st.container(key="card-own", border=True):
                widgets.tag("Refitted" if own.refit else "As written")
                widgets.typeset(from_wire(entry.formula), run.gap_variables)
                widgets.notes(list(entry.notes))
                widgets.prose(read_assessment(entry).summary)
                if verdict:
                    widgets.prose(verdict)
            return entry, verdict
    return None


def _verdict(gain: Comparison, score: str) -> str:
    verdict = "These rows do not tell the two apart."
    if gain.low > 0 or gain.high < 0:
        verdict = f"Yours is {'more' if gain.low > 0 else 'less'} accurate."
    return (
        f"With both refitted on the same folds, your {score} less the recommended formula's is "
        f"{gain.difference:+z.3f} (95% interval {gain.low:+z.3f} to {gain.high:+z.3f}). {verdict}"
    )


def _starting_from(me: Participant, run: Run, own: OwnFormula) -> RunPlan:
    if not own.text:
        raise PlainfitError("Type a formula to start from.")
    plan = RunPlan()
    plan.CopyFrom(run.plan)
    plan.own_formula.CopyFrom(own)
    plan.settings.start_from[:] = [own.text]
    plan.taste.saved_json = taste_of(me, run.run_id)
    return plan
