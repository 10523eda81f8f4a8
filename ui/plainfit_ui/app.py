"""The frame around every page, and the choice of page."""

from importlib.resources import files

import streamlit as st

from plainfit.runtime.participant import Participant
from plainfit.v1.feedback_pb2 import ListRunsRequest
from plainfit_ui import (
    explain_page,
    navigation,
    questions_page,
    reconnecting,
    result_page,
    start_page,
)
from plainfit_ui.connection import visitor
from plainfit_ui.navigation import EXPLAIN, QUESTIONS, RESULT, START
from plainfit_ui.widgets import plainly

_STYLE = f"<style>{(files('plainfit_ui') / 'page.css').read_text('utf-8')}</style>"
_SCRIPT = f"<script>{(files('plainfit_ui') / 'page.js').read_text('utf-8')}</script>"
_NAME = '<span class="plain-name">Plainfit</span>'
_RUN_PAGES = {
    QUESTIONS: ("Questions", questions_page.show),
    RESULT: ("Result", result_page.show),
    EXPLAIN: ("Explain a row", explain_page.show),
}


def show() -> None:
    st.set_page_config(page_title="Plainfit", layout="wide")
    st.html(_STYLE)
    bar = st.container(key="bar", horizontal=True, vertical_alignment="center")
    bar.html(_NAME + reconnecting.NOTICE + _SCRIPT, unsafe_allow_javascript=True)
    with plainly("page"):
        me = visitor()
        page, run_id = _place(me)
        with bar:
            _menu(page, run_id)
        # Each page has a place of its own. Otherwise the last one lingers while this one waits.
        places = {p: st.container() if p == page else st.empty() for p in (START, *_RUN_PAGES)}
        with places[page]:
            if page == START:
                start_page.show(me)
            else:
                _RUN_PAGES[page][1](me, run_id)


def _place(me: Participant) -> tuple[str, str]:
    """The link alone leads back to where the person was last."""
    if "page" not in st.query_params:
        if runs := me.feedback.ListRuns(ListRunsRequest()).runs:
            navigation.resume(runs[0])
        else:
            navigation.go(START)
    page, run_id = st.query_params["page"], st.query_params.get("run", "")
    return page if page in _RUN_PAGES and run_id else START, run_id


def _menu(current: str, run_id: str) -> None:
    labels = {page: label for page, (label, _) in _RUN_PAGES.items() if run_id}
    for page, label in ({START: "New search"} | labels).items():
        st.button(
            label,
            key=f"menu-{'here' if page == current else page}",
            type="tertiary",
            on_click=navigation.go,
            args=(page, run_id),
        )
