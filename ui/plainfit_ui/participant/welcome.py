"""What a study asks of a person, and their consent."""

import secrets

import streamlit as st

from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.journey_pb2 import ConsentRequest, Journey
from plainfit_ui.frame import widgets


def show(me: Participant, journey: Journey) -> None:
    with st.container(key="prose"):
        widgets.heading(journey.study_name, 1)
        widgets.prose(_what_to_expect(journey))
        widgets.heading("Your consent", 3)
        with st.container(border=True):
            widgets.prose(journey.consent_text)
        agreed = st.button("I agree, and want to take part", type="primary")
        widgets.aside("If you do not agree, close this page.")
    if agreed:
        # Never renewed, so that a second click, or the browser's Back, takes no second place.
        request_id = st.session_state.setdefault("consent", secrets.token_hex())
        token = me.journey.Consent(ConsentRequest(request_id=request_id)).token
        st.query_params.from_dict({"token": token or me.token})
        st.rerun()


def _what_to_expect(journey: Journey) -> str:
    pairs = (
        f"about {journey.answer_goal} such pairs" if journey.answer_goal else "a series of pairs"
    )
    tables = f"each of {journey.table_count} tables" if journey.table_count > 1 else "one table"
    return (
        "Welcome. You will see two formulas at a time, and say which you find easier to read. "
        "There are no wrong answers, and nothing to calculate.\n\n"
        f"Expect {pairs} on {tables} of data. At the end you see the formulas found for you."
    )
