"""A table whose search failed: trying it again, or going on without it."""

import streamlit as st

from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.feedback_pb2 import RetryRunRequest, Run
from plainfit.v1.journey_pb2 import Journey
from plainfit.v1.study_pb2 import STAGE_DONE, STAGE_FAILED, STAGE_READY
from plainfit_ui.frame import widgets


def is_undecided(journey: Journey) -> bool:
    if not journey.current or journey.stage not in (STAGE_READY, STAGE_DONE):
        return False
    last = journey.tables[journey.current - 1]
    return last.stage == STAGE_FAILED and st.query_params.get("without") != last.run.run_id


def show(me: Participant, journey: Journey) -> None:
    run = journey.tables[journey.current - 1].run
    with st.container(key="prose"):
        offer_retry(me, run)
        st.button(
            "Go on without this table",
            on_click=lambda: st.query_params.update(without=run.run_id),
        )


def offer_retry(me: Participant, run: Run) -> None:
    widgets.heading("The search failed")
    widgets.trouble(run.failure)
    widgets.aside("Your answers are kept, and a new try starts from them.")
    if st.button("Try again", type="primary"):
        me.feedback.RetryRun(RetryRunRequest(run_id=run.run_id))
        st.rerun()
