"""The choice of page. The service says where a participant stands, so any device can resume."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from plainfit.runtime.errors import RefusedError
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import study_pb2 as study
from plainfit.v1.journey_pb2 import GetJourneyRequest
from plainfit_ui.frame import connection, widgets
from plainfit_ui.participant import device, ending, failure, leaving, survey, table, welcome

_PAGES = {
    study.STAGE_CONSENT: welcome.show,
    study.STAGE_READY: table.introduce,
    study.STAGE_QUESTIONS: table.ask,
    study.STAGE_SURVEY: survey.show,
    study.STAGE_FAILED: failure.show,
}


def show(me: Participant, bar: DeltaGenerator) -> None:
    journey = me.journey.GetJourney(GetJourneyRequest()).journey
    stage = study.STAGE_FAILED if failure.is_undecided(journey) else journey.stage
    stage = study.STAGE_DONE if journey.closed else stage
    page = widgets.place_for(stage, (*_PAGES, study.STAGE_DONE))
    # Drawn before the page, which may wait.
    with st.container():
        if journey.participant_id:
            leaving.offer(me, journey.trial)
            device.remember(me.token)
    with page:
        if stage not in _PAGES:
            ending.show(me, journey, bar)
            return
        if stage not in (study.STAGE_CONSENT, study.STAGE_FAILED) and journey.table_count > 1:
            with bar:
                widgets.aside(
                    f"Table {journey.current + 1} of {journey.table_count}", width="content"
                )
        _PAGES[stage](me, journey)


def show_refusal(error: RefusedError) -> None:
    """A revoked personal link can still withdraw, and an open one still leads its people back."""
    token = st.query_params.get("token", "")
    with st.container(key="refused"):
        widgets.trouble(str(error))
        try:
            leaver = connection.join(token, to_withdraw=True)
        except RefusedError:
            welcome.offer_return(token)
        else:
            widgets.aside("Any answers that you gave stay in the study, unless you withdraw.")
            leaving.offer(leaver, trial=False)
