"""Two formulas at a time. Their accuracy is never fetched here, so it cannot sway the answer."""

import time
from collections.abc import Callable
from functools import partial

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit.runtime.formulas import from_wire
from plainfit.runtime.participant import Participant
from plainfit.v1 import common_pb2 as common
from plainfit.v1 import feedback_pb2 as pb
from plainfit.v1.search_pb2 import GetFrontRequest
from plainfit_ui import navigation, widgets

# Nobody reads two formulas this fast: such a vote is the second half of a double press.
# page.css keeps the buttons from taking clicks for slightly longer.
_FASTEST_SECONDS = 0.25


def show(me: Participant, run_id: str) -> None:
    question = _next_question(me, run_id)
    if _is_at_goal(question.run):
        _show_goal(me, question.run)
    elif question.HasField("pair"):
        _ask(me, run_id)
    else:
        _wait(me, question)


@st.fragment
def _ask(me: Participant, run_id: str) -> None:
    """A vote redraws only this. Waiting is done outside, as a fragment's clicks cannot end it."""
    if st.query_params.get("page") != navigation.QUESTIONS:
        st.rerun()
    with widgets.plainly("question"):
        question = _next_question(me, run_id)
        if _is_at_goal(question.run) or not question.HasField("pair"):
            st.rerun()
        _show_question(me, question.run, question.pair)


def _next_question(me: Participant, run_id: str) -> pb.NextQuestionResponse:
    not_recorded = st.session_state.pop("not_recorded", "")
    question = me.feedback.NextQuestion(pb.NextQuestionRequest(run_id=run_id))
    if question.run.failure:
        raise PlainfitError(question.run.failure)
    if not_recorded:
        widgets.trouble(not_recorded)
    return question


def _is_at_goal(run: pb.Run) -> bool:
    reached = run.answers == run.answer_goal and run.state != pb.RUN_STATE_ASKING
    return reached and "more" not in st.query_params


def _show_question(me: Participant, run: pb.Run, pair: common.Pair) -> None:
    widgets.heading(f"Which formula for {run.plan.task.target} is easier to read?")
    widgets.aside("Go by your first impression. Leave accuracy to the search.")

    def answer_button(name: str, label: str, choice: common.Choice.ValueType, key: str) -> None:
        request = pb.GiveAnswerRequest(
            run_id=run.run_id, taste_version=run.taste_version, choice=choice
        )
        _vote_button(run, name, label, key, partial(me.feedback.GiveAnswer, request))

    sides = (
        ("first", "This one", pair.first, common.CHOICE_FIRST, "Left"),
        ("second", "This one", pair.second, common.CHOICE_SECOND, "Right"),
    )
    for column, (name, label, formula, choice, key) in zip(st.columns(2), sides, strict=True):
        with column:
            with st.container(
                key=f"card-{name}", border=True, height="stretch", vertical_alignment="center"
            ):
                widgets.typeset(from_wire(formula), with_fills=run.has_gaps)
            answer_button(name, label, choice, key)
    with st.container(horizontal=True, horizontal_alignment="center"):
        answer_button("tie", "About the same", common.CHOICE_TIE, "T")
        answer_button("skip", "Skip", common.CHOICE_SKIP, "S")
        _undo_button(me, run)
    _show_progress(run)


def _show_goal(me: Participant, run: pb.Run) -> None:
    widgets.heading(f"That makes {run.answers} answers")
    widgets.aside("Your result is on its way. More answers would sharpen it, now or afterwards.")
    with st.container(horizontal=True):
        _result_button(run)
        st.button("Go on answering", on_click=navigation.go_on_answering, args=(run.run_id,))
        _undo_button(me, run)


def _wait(me: Participant, question: pb.NextQuestionResponse) -> None:
    run = question.run

    def has_changed() -> bool | None:
        # Nothing will come while the search is away, and this call says so.
        me.search.GetFront(GetFrontRequest(run_id=run.run_id))
        now = me.feedback.NextQuestion(pb.NextQuestionRequest(run_id=run.run_id))
        return now != question or None

    if question.exhausted:
        widgets.heading("There is nothing new to ask")
        widgets.aside("The formulas found so far make no pair that you have not seen.")
        with st.container(horizontal=True):
            _result_button(run)
            _undo_button(me, run)
        widgets.wait_for(has_changed, "Watching for new formulas", every=1)
    else:
        widgets.wait_for(has_changed, "Finding the first formulas")
    st.rerun()


def _show_progress(run: pb.Run) -> None:
    done, goal = run.answers, run.answer_goal
    text = f"{done} of {goal} answers" if done <= goal else f"{done} answers"
    with st.container(key="progress", horizontal=True, vertical_alignment="bottom", gap="large"):
        st.progress(min(done / goal, 1.0), text)
        _result_button(run)


def _result_button(run: pb.Run) -> None:
    st.button(
        "See my result",
        key="finish",
        type="primary" if run.answers >= run.answer_goal else "secondary",
        on_click=navigation.go,
        args=(navigation.RESULT, run.run_id),
    )


def _undo_button(me: Participant, run: pb.Run) -> None:
    request = pb.UndoAnswerRequest(run_id=run.run_id, taste_version=run.taste_version)
    undo = partial(me.feedback.UndoAnswer, request)
    _vote_button(run, "undo", "Undo", "U", undo, disabled=not run.can_undo)


def _vote_button(
    run: pb.Run, name: str, label: str, key: str, send: Callable[[], object], disabled: bool = False
) -> None:
    """The button belongs to one question, so a late click can never land on the next."""
    question = f"{run.run_id}-{run.taste_version}"
    if st.session_state.get("shown", ("",))[0] != question:
        st.session_state["shown"] = (question, time.monotonic())
    side = name in ("first", "second")
    st.button(
        label,
        key=f"vote-{name}-{question}",
        shortcut=key,
        type="primary" if side else "secondary",
        width="stretch" if side else "content",
        disabled=disabled,
        on_click=_vote,
        args=(question, send),
    )


def _vote(question: str, send: Callable[[], object]) -> None:
    shown, since = st.session_state["shown"]
    too_soon = shown != question or time.monotonic() - since < _FASTEST_SECONDS
    if too_soon or st.session_state.get("voted") == question:
        return
    try:
        send()
    except PlainfitError as error:
        st.session_state["not_recorded"] = str(error)
    else:
        st.session_state["voted"] = question
