"""A person's taste: what it has learned, the answers behind it, and a copy to keep."""

import math
from functools import partial

import streamlit as st

from plainfit.runtime.rpc.formulas import from_wire
from plainfit.runtime.rpc.pages import all_pages
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import common_pb2 as common
from plainfit.v1 import feedback_pb2 as pb
from plainfit_ui.frame import choices, widgets
from plainfit_ui.questions import asking, taste_panel
from plainfit_ui.start.method_form import start_from_taste, taste_of

_ANSWERS_ON_A_PAGE = 10
_SAID = {
    common.CHOICE_FIRST: "You chose the first",
    common.CHOICE_SECOND: "You chose the second",
    common.CHOICE_TIE: "About the same",
    common.CHOICE_SKIP: "Skipped",
}


def show(me: Participant, run_id: str) -> None:
    listed = all_pages(me.feedback.ListAnswers, pb.ListAnswersRequest(run_id=run_id))
    widgets.heading(taste_panel.TITLE)
    with st.container():
        taste_panel.show(me, listed.run)
    with st.container():
        _offer_to_keep(me, listed.run)
    if listed.answers:
        widgets.heading("Your answers, the newest first", 3)
        with st.container():
            _list(me, listed)


def _offer_to_keep(me: Participant, run: pb.Run) -> None:
    saved = taste_of(me, run.run_id)
    if not saved:
        return
    with st.container(horizontal=True):
        widgets.download("Save my taste", saved, "taste.json", "application/json")
        if me.role == pb.ROLE_OWNER:
            st.button("Use it on another table", on_click=start_from_taste, args=(run.run_id,))


def _list(me: Participant, listed: pb.ListAnswersResponse) -> None:
    run, answers = listed.run, listed.answers[::-1]
    pages = math.ceil(len(answers) / _ANSWERS_ON_A_PAGE)
    key = f"answers-{run.run_id}"
    page = min(choices.recall(key, 1), pages)
    if pages > 1:
        page = choices.show(partial(st.pagination, pages, default=page), key, page, pages)
    start = _ANSWERS_ON_A_PAGE * (page - 1)
    for answer in answers[start : start + _ANSWERS_ON_A_PAGE]:
        with st.container(key=f"answer-{answer.version}"):
            sides = {
                common.CHOICE_FIRST: answer.pair.first,
                common.CHOICE_SECOND: answer.pair.second,
            }
            for side, formula in sides.items():
                kind = "chosen" if side == answer.choice else "side"
                with st.container(key=f"{kind}-{answer.version}-{side}"):
                    widgets.typeset(from_wire(formula), filled=())
            with st.container(horizontal=True, vertical_alignment="center"):
                widgets.aside(_verdict(answer))
                if run.takes_answers and st.button(
                    "Undo", key=f"undo-{answer.version}-{run.taste_version}"
                ):
                    asking.undo(me, run, answer.version)


def _verdict(answer: pb.GivenAnswer) -> str:
    said = _SAID[answer.choice]
    if not answer.predicted or answer.choice not in (common.CHOICE_FIRST, common.CHOICE_SECOND):
        return said
    return f"{said}, {'as predicted' if answer.predicted == answer.choice else 'to our surprise'}"
