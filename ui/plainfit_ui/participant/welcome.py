"""What a study asks of a person, and their consent."""

import secrets

import streamlit as st

from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.journey_pb2 import ConsentRequest, Journey
from plainfit_ui.frame import widgets
from plainfit_ui.participant import device


def show(me: Participant, journey: Journey) -> None:
    # It is renewed once it has led somewhere, so a second click takes no second place.
    request_id = st.session_state.setdefault("consent", secrets.token_hex())
    with st.container(key="prose"):
        widgets.heading(journey.study_name, 1)
        earlier = [] if journey.participant_id else device.joiners(me.token)
        if earlier is None:
            return
        if earlier and st.session_state.get("someone-new") != request_id:
            _ask_code(earlier)
            st.button(
                "No, I am someone new",
                on_click=st.session_state.update,
                args=({"someone-new": request_id},),
            )
        elif journey.full:
            widgets.trouble("All the places on this link are taken; ask the study's organiser.")
            widgets.aside("If you have joined already, open your personal link.")
        else:
            _ask_consent(me, journey, request_id)


def offer_return(open_token: str) -> None:
    """Where an open link admits nobody new."""
    if earlier := device.joiners(open_token):
        _ask_code(earlier)


def _ask_code(earlier: list[device.Joiner]) -> None:
    widgets.prose(
        "Someone has already joined on this device. If it was you, type the code that stood at "
        "the foot of your pages, or open your personal link."
    )
    with st.form("return", clear_on_submit=True, border=False):
        label = f"Your code, or its first {device.SHORT_CODE} characters"
        code = st.text_input(label, autocomplete="off")
        if st.form_submit_button("Go back to my place", type="primary"):
            if token := device.token_for(code, earlier):
                st.query_params.from_dict({"token": token})
                st.rerun()
            widgets.trouble("Nobody has joined on this device with that code; check it.")


def _ask_consent(me: Participant, journey: Journey, request_id: str) -> None:
    widgets.prose(_what_to_expect(journey))
    widgets.heading("Your consent", 3)
    with st.container(border=True):
        widgets.prose(journey.consent_text)
    agreed = st.button("I agree, and want to take part", type="primary")
    widgets.aside("If you do not agree, close this page.")
    if agreed:
        if token := me.journey.Consent(ConsentRequest(request_id=request_id)).token:
            device.will_remember(me.token, token)
        st.query_params.from_dict({"token": token or me.token})
        st.rerun()


def _what_to_expect(journey: Journey) -> str:
    pairs = (
        f"about {journey.answer_goal} such pairs" if journey.answer_goal else "a series of pairs"
    )
    tables = f"each of {journey.table_count} tables" if journey.table_count > 1 else "one table"
    clock = (
        ""
        if journey.answer_goal
        else " A table may run for a set time; you are told before it starts."
    )
    return (
        "Welcome. You will see two formulas at a time, and say which you find easier to read. "
        "There are no wrong answers, and nothing to calculate.\n\n"
        f"Expect {pairs} on {tables} of data.{clock} At the end you see the formulas found for you."
    )
