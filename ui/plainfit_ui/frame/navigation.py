"""Where the visitor is. It is kept in the address, so that a reload comes back to it."""

from collections.abc import Mapping

import streamlit as st

from plainfit.v1 import feedback_pb2 as pb
from plainfit_ui.frame import choices

START, QUESTIONS, TASTE, RESULT, EXPLAIN = "start", "questions", "taste", "result", "explain"
STUDIES, NEW_STUDY, STUDY, THANKS = "studies", "new-study", "study", "thanks"
DATA, EXPLAIN_MODEL = "data", "explain-model"


def go(page: str, run_id: str = "", **details: str) -> None:
    place = {"token": st.query_params.get("token", ""), "page": page, "run": run_id} | details
    place[choices.PARAMETER] = st.query_params.get(choices.PARAMETER, "")
    st.query_params.from_dict({name: value for name, value in place.items() if value})


def resume(run: pb.Run) -> None:
    go(QUESTIONS if run.state == pb.RUN_STATE_ASKING else RESULT, run.run_id)


def go_on_answering(run_id: str) -> None:
    choices.keep(f"more-{run_id}", True)
    go(QUESTIONS, run_id)


def menu(labels: Mapping[str, str], here: str, run_id: str) -> None:
    with st.container(key="menu", horizontal=True, width="content"):
        for page, label in labels.items():
            # The mark goes on a wrapper: a button whose key changed would lose the focus.
            with st.container(
                key=f"menu-{'here' if page == here else 'to'}-{page}", width="content"
            ):
                st.button(
                    label, key=f"go-{page}", type="tertiary", on_click=go, args=(page, run_id)
                )


def link(token: str) -> str:
    """By the address at which this visitor reached the page, which a proxy may have changed."""
    return f"{(st.context.url or '').rstrip('/')}/?token={token}"


def number_in_address(name: str) -> int | None:
    text = st.query_params.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 10 else None
