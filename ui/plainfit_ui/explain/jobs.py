"""Asking for an explanation, and waiting for it."""

import time

import streamlit as st

from plainfit.runtime.ids import derive_id
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import explainer_pb2 as pb
from plainfit_ui.frame import choices, widgets

_STAGES = {
    pb.ExplanationProgress.STAGE_QUEUED: "Waiting for a turn",
    pb.ExplanationProgress.STAGE_TRAINING: "Preparing the model",
    pb.ExplanationProgress.STAGE_SEARCHING: "Asking the model, and fitting formulas to it",
}
_AWAITED, _CANCELLED = "explanation-awaited", "explanation-cancelled"


def result(
    me: Participant, request: pb.RequestExplanationRequest
) -> tuple[str, pb.GetExplanationResponse] | None:
    """Its id and what was made, or None if the person has cancelled it."""
    state = st.session_state

    def cancel(key: str) -> None:
        me.explainer.CancelExplanation(pb.CancelExplanationRequest(explanation_id=key))

    def stop(key: str) -> None:
        choices.keep(_CANCELLED, mark)
        state.pop(_AWAITED, None)
        cancel(key)

    # Among the choices, which outlast a reload.
    mark = derive_id(request)
    if choices.recall(_CANCELLED, "") == mark:
        widgets.aside("You cancelled this explanation.")
        st.button("Start it again", on_click=choices.drop, args=(_CANCELLED,))
        return None
    key = me.explainer.RequestExplanation(request).explanation_id
    # Nobody waits any longer for one that the person has moved on from.
    earlier, state[_AWAITED] = state.get(_AWAITED, key), key
    if earlier != key:
        cancel(earlier)
    wanted, bar, button = pb.GetExplanationRequest(explanation_id=key), st.empty(), st.empty()
    if (reply := me.explainer.GetExplanation(wanted)).HasField("progress"):
        button.button("Cancel", on_click=stop, args=(key,))
    while reply.HasField("progress"):
        with bar:
            widgets.progress(reply.progress.share, _STAGES.get(reply.progress.stage, "Working"))
        time.sleep(0.2)
        reply = me.explainer.GetExplanation(wanted)
    del state[_AWAITED]
    bar.empty()
    button.empty()
    return key, reply
