"""Going through a design as a participant, with nothing kept."""

from collections.abc import Callable, Sequence

import streamlit as st

from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.study_pb2 import Arm, StudyDesign, TryStudyRequest
from plainfit_ui.frame import navigation, widgets


def offer(me: Participant, arms: Sequence[Arm], design: Callable[[], StudyDesign]) -> None:
    widgets.aside("Go through it as a participant would. Nothing of a trial is kept or counted.")
    with st.container(horizontal=True):
        clicked = [
            st.button(
                f"Try the arm {widgets.literal(arm.name)}" if len(arms) > 1 else "Try it",
                key=f"try-{at}",
            )
            for at, arm in enumerate(arms)
        ]
    with st.container(), widgets.plainly("trial"):
        if any(clicked):
            request = TryStudyRequest(design=design(), arm=clicked.index(True))
            with st.spinner("Checking every arm on every table"):
                token = me.studies.TryStudy(request, timeout=LONG_DEADLINE_SECONDS).token
            st.link_button(
                "Open the trial in a new tab", navigation.link(token), icon=":material/open_in_new:"
            )
