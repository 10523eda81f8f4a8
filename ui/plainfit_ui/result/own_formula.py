"""A formula of the person's own, on the result page. It is kept in the address."""

import streamlit as st

from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.common_pb2 import OwnFormula, RunPlan
from plainfit.v1.feedback_pb2 import Run
from plainfit.v1.search_pb2 import AssessFormulaRequest, Entry
from plainfit_ui.frame import widgets
from plainfit_ui.start.plan_form import OWN_FORMULA_HELP
from plainfit_ui.start.start_page import start_run

KEY = "own"


def assess(me: Participant, run: Run) -> Entry | None:
    """Shows the form, and scores what was last typed in it or given at the start."""
    own = run.plan.own_formula
    if "own" in st.query_params:
        own = OwnFormula(text=st.query_params["own"], refit="refit" in st.query_params)
    widgets.heading("A formula of my own", 3)
    with st.form("own", border=False):
        text = st.text_input("My formula", own.text, key="own-text", help=OWN_FORMULA_HELP).strip()
        with st.container(horizontal=True):
            st.form_submit_button("Score it", on_click=_keep, args=(False,))
            st.form_submit_button("Refit its numbers", on_click=_keep, args=(True,))
            restart = st.form_submit_button("Start a new search from it")
    with widgets.plainly("own"):
        if restart:
            start_run(me, _starting_from(run.plan, text))
        if own.text:
            request = AssessFormulaRequest(run_id=run.run_id, formula=own)
            return me.search.AssessFormula(request, timeout=LONG_DEADLINE_SECONDS).entry
    return None


def _keep(refit: bool) -> None:
    st.query_params.update(own=st.session_state["own-text"].strip(), pick=KEY, refit="yes")
    if not refit:
        del st.query_params["refit"]


def _starting_from(plan: RunPlan, text: str) -> RunPlan:
    new = RunPlan(
        task=plan.task, settings=plan.settings, taste=plan.taste, own_formula=OwnFormula(text=text)
    )
    new.settings.start_from[:] = [text]
    return new
