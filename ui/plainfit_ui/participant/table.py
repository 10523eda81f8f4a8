"""One of a participant's tables: what it is about, and its questions."""

from functools import partial

import streamlit as st

from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.feedback_pb2 import FinishRunRequest, Run
from plainfit.v1.journey_pb2 import Journey, StartTableRequest
from plainfit_ui.frame import navigation, widgets
from plainfit_ui.participant import device
from plainfit_ui.questions import asking, legend


def introduce(me: Participant, journey: Journey) -> None:
    current = journey.tables[journey.current]
    table = current.table
    with st.container(key="prose"):
        widgets.heading(table.title)
        widgets.prose(f"{table.description}\n\nThe aim is to predict {table.task.target}.".strip())
        if table.legend:
            legend.show(table.legend)
        if seconds := current.duration_seconds:
            widgets.notes(
                [
                    f"This table has a clock: its questions end after {seconds / 60:.3g} min. "
                    "If you stop answering or leave, the clock waits for you."
                ]
            )
        if not journey.current and device.has_just_joined(me.token):
            code = journey.participant_id[: device.SHORT_CODE]
            widgets.notes(
                [f"Write down {code}, the start of your code. You will need it to come back."]
            )
        started = st.button("Start", key=f"start-{journey.current}", type="primary", width=200)
        _offer_link(me)
    widgets.fetch_typesetter()
    if started:
        me.journey.StartTable(
            StartTableRequest(index=journey.current), timeout=LONG_DEADLINE_SECONDS
        )
        st.rerun()


def ask(me: Participant, journey: Journey) -> None:
    """Nothing here says what the taste has learned, which would give the survey away."""
    current = journey.tables[journey.current]
    question = asking.next_question(me, current.run.run_id)
    run = question.run
    if not run.takes_answers:
        st.rerun()
    has_pair = question.HasField("pair")
    with widgets.place_for(has_pair, (True, False)):
        if has_pair:
            asking.ask(me, run, lambda now: not now.takes_answers, current.table.legend)
            if run.can_finish:
                with st.popover("Stop early"):
                    widgets.aside("You cannot come back to this table's questions.")
                    _offer_to_end(me, run)
            _offer_link(me)
        else:
            asking.wait(me, question, partial(_offer_to_end, me, run))


def _offer_to_end(me: Participant, run: Run) -> None:
    if st.button("End these questions", key=f"end-{run.run_id}", type="primary"):
        me.feedback.FinishRun(FinishRunRequest(run_id=run.run_id))
        st.rerun()


def _offer_link(me: Participant) -> None:
    with st.expander("Carry on later, or on another device", type="compact"):
        widgets.aside("This link is yours alone, and leads back to wherever you stopped.")
        st.code(navigation.link(me.token), language=None, wrap_lines=True)
