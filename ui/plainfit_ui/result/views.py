"""The pick, the threshold and one's own formula, which are stored with the run."""

from contextlib import suppress
from typing import Any

import streamlit as st

from plainfit.runtime.errors import ForbiddenError, NotFoundError
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.feedback_pb2 import GetRunViewRequest, RunView, UpdateRunViewRequest

_UNSAVED = "views-unsaved"


def load(me: Participant, run_id: str) -> RunView:
    """Read once in a session, so that another tab does not move this one's controls."""
    if (key := f"view-{run_id}") not in st.session_state:
        st.session_state[key] = me.feedback.GetRunView(GetRunViewRequest(run_id=run_id)).view
    view: RunView = st.session_state[key]
    return view


def change(run_id: str, **fields: Any) -> None:
    """Callbacks cannot show a failure, so it is `save` that sends the change."""
    unsaved = st.session_state.setdefault(_UNSAVED, {}).setdefault(run_id, RunView())
    for view in (st.session_state[f"view-{run_id}"], unsaved):
        view.MergeFrom(RunView(**fields))


def save(me: Participant) -> None:
    unsaved: dict[str, RunView] = st.session_state.get(_UNSAVED, {})
    for run_id, view in list(unsaved.items()):
        # The run may have been deleted, or be a participant's that the organiser is looking at.
        with suppress(NotFoundError, ForbiddenError):
            me.feedback.UpdateRunView(UpdateRunViewRequest(run_id=run_id, view=view))
        del unsaved[run_id]
