"""One study, in tabs."""

import streamlit as st

from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.study_pb2 import GetStudyRequest
from plainfit_ui.frame import widgets
from plainfit_ui.organiser import dashboard, design, invitations, people

_VIEWS = {
    "Dashboard": dashboard.show,
    "Participants": people.show,
    "Invite": invitations.show,
    "Design and data": design.show,
}


def show(me: Participant) -> None:
    study = me.studies.GetStudy(GetStudyRequest(study_id=st.query_params.get("study", ""))).study
    widgets.heading(study.design.name)
    asked = st.query_params.get("view")
    key = f"view-{study.study_id}"
    tabs = st.tabs(
        list(_VIEWS),
        default=asked if asked in _VIEWS else None,
        key=key,
        on_change=lambda: st.query_params.update(view=st.session_state[key]),
    )
    for tab, view in zip(tabs, _VIEWS.values(), strict=True):
        if tab.open:
            with tab, widgets.plainly("view"):
                view(me, study)
