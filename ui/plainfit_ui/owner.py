"""The choice of page for the deployment's owner, who works alone or organises studies."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from plainfit.errors import PlainfitError
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.feedback_pb2 import GetRunRequest, ListRunsRequest
from plainfit_ui.explain import explain_page
from plainfit_ui.frame import navigation, widgets
from plainfit_ui.frame.navigation import (
    DATA,
    EXPLAIN,
    EXPLAIN_MODEL,
    NEW_STUDY,
    QUESTIONS,
    RESULT,
    START,
    STUDIES,
    STUDY,
    TASTE,
)
from plainfit_ui.organiser import data_page, studies_page, study_form, study_page
from plainfit_ui.participant import failure
from plainfit_ui.questions import questions_page, taste_page
from plainfit_ui.result import result_page
from plainfit_ui.start import start_page

_PAGES = {
    START: start_page.show,
    EXPLAIN_MODEL: lambda me: explain_page.show(me, ""),
    STUDIES: studies_page.show,
    NEW_STUDY: study_form.show,
    STUDY: study_page.show,
    DATA: data_page.show,
}
_RUN_PAGES = {
    QUESTIONS: questions_page.show,
    TASTE: taste_page.show,
    RESULT: result_page.show,
    EXPLAIN: explain_page.show,
}
_RUN_MENU = {
    QUESTIONS: "Questions",
    TASTE: "Your taste",
    RESULT: "Result",
    EXPLAIN: "Explain a row",
}


def show(me: Participant, bar: DeltaGenerator) -> None:
    page, run_id = _place(me)
    middle = (_RUN_MENU if run_id else {}) | {EXPLAIN_MODEL: "Explain a model"}
    with bar:
        here = STUDIES if page in (NEW_STUDY, STUDY) else page
        labels = {START: "New search", **middle, STUDIES: "Studies", DATA: "Your data"}
        navigation.menu(labels, here, run_id)
    with widgets.place_for(page, _PAGES | _RUN_PAGES):
        if run_id and page in _RUN_PAGES:
            _show_run(me, page, run_id)
        else:
            _PAGES[page](me)


def _show_run(me: Participant, page: str, run_id: str) -> None:
    try:
        _RUN_PAGES[page](me, run_id)
    except PlainfitError:
        if not (run := me.feedback.GetRun(GetRunRequest(run_id=run_id)).run).failure:
            raise
        failure.offer_retry(me, run)


def _place(me: Participant) -> tuple[str, str]:
    """The link alone leads back to where the person was last."""
    if "page" not in st.query_params:
        if runs := me.feedback.ListRuns(ListRunsRequest(page_size=1)).runs:
            navigation.resume(runs[0])
        else:
            navigation.go(START)
    page, run_id = st.query_params["page"], st.query_params.get("run", "")
    page = EXPLAIN_MODEL if page == EXPLAIN and not run_id else page
    return page if page in _PAGES or (run_id and page in _RUN_PAGES) else START, run_id
