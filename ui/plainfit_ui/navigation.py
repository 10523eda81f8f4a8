"""Where the visitor is. It is kept in the address, so that a reload comes back to it."""

import streamlit as st

from plainfit.v1 import feedback_pb2 as pb

START, QUESTIONS, RESULT, EXPLAIN = "start", "questions", "result", "explain"


def go(page: str, run_id: str = "", **details: str) -> None:
    place = {"token": st.query_params.get("token", ""), "page": page, "run": run_id} | details
    st.query_params.from_dict({name: value for name, value in place.items() if value})


def resume(run: pb.Run) -> None:
    go(QUESTIONS if run.state == pb.RUN_STATE_ASKING else RESULT, run.run_id)


def go_on_answering(run_id: str) -> None:
    go(QUESTIONS, run_id, more="yes")


def number_in_address(name: str) -> int | None:
    text = st.query_params.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 10 else None
