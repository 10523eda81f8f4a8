"""A participant's code, and the way out. Both are on every page."""

import streamlit as st

from plainfit.runtime.ids import link_id
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.journey_pb2 import WithdrawRequest
from plainfit_ui.frame import widgets
from plainfit_ui.frame.confirmation import confirm
from plainfit_ui.participant import device

# In the address in place of the token, which no longer opens anything.
LEFT = "left"


def offer(me: Participant, trial: bool) -> None:
    code = link_id(me.token)

    def leave() -> None:
        me.journey.Withdraw(WithdrawRequest())
        st.session_state.clear()
        st.query_params.from_dict({LEFT: "trial" if trial else code})

    with st.container(key="leaving", horizontal=True, vertical_alignment="center"):
        if trial:
            widgets.aside("This is a trial. Nothing of it is kept.", width="content")
            if st.button("End the trial", key="withdraw", type="tertiary"):
                leave()
                st.rerun()
            return
        widgets.aside(f"Your code: {code}", width="content")
        if st.button("Withdraw and be erased", key="withdraw", type="tertiary"):
            confirm(
                "Your answers, results and everything else about you are erased, and your link "
                "stops working. The organiser can do the same later, if you quote your code.",
                "Withdraw and be erased",
                leave,
            )
            # A page that waits would hold up the dialog's buttons, and a ballot take its keys.
            st.stop()


def say_farewell() -> None:
    trial = st.query_params[LEFT] == "trial"
    with st.container(key="prose"):
        widgets.heading("The trial has ended" if trial else "You have withdrawn", 1)
        what = "of it" if trial else "about you"
        widgets.prose(f"Everything {what} is being erased. You can close this page.")
    device.forget(st.query_params[LEFT])
