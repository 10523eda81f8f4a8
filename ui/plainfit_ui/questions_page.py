"""Two formulas at a time. Their accuracy is never fetched here, so it cannot sway the answer."""

from functools import partial

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit.runtime.participant import Participant
from plainfit.v1 import feedback_pb2 as pb
from plainfit.v1.search_pb2 import GetFrontRequest
from plainfit_ui import navigation, widgets
from plainfit_ui.ballot import CHOICES, UNDO, Ballot, Vote


def show(me: Participant, run_id: str) -> None:
    question = _next_question(me, run_id, Ballot(run_id))
    run = question.run
    if _is_at_goal(run):
        _show_goal(me, run)
    elif question.HasField("pair"):
        widgets.heading(f"Which formula for {run.plan.task.target} is easier to read?")
        widgets.aside("Go by your first impression. Leave accuracy to the search.")
        _ask(me, run_id)
        _result_button(run)
    else:
        _wait(me, question)


@st.fragment
def _ask(me: Participant, run_id: str) -> None:
    """A vote redraws only this. Waiting is done outside, as a fragment's clicks cannot end it."""
    with widgets.plainly("question"):
        ballot = Ballot(run_id)
        question = _next_question(me, run_id, ballot)
        run = question.run
        if _is_at_goal(run) or not question.HasField("pair"):
            st.rerun()
        ballot.show(
            run.taste_version,
            question.pair,
            [*CHOICES, UNDO],
            with_fills=run.has_gaps,
            can_undo=run.can_undo,
        )
        done, goal = run.answers, run.answer_goal
        widgets.progress(
            done / goal, f"{done} of {goal} answers" if done <= goal else f"{done} answers"
        )


def _next_question(me: Participant, run_id: str, ballot: Ballot) -> pb.NextQuestionResponse:
    ballot.deliver(partial(_send, me, run_id))
    question = me.feedback.NextQuestion(pb.NextQuestionRequest(run_id=run_id))
    if question.run.failure:
        raise PlainfitError(question.run.failure)
    return question


def _send(me: Participant, run_id: str, vote: Vote) -> None:
    if vote.choice == UNDO:
        me.feedback.UndoAnswer(pb.UndoAnswerRequest(run_id=run_id, taste_version=vote.number))
    else:
        me.feedback.GiveAnswer(
            pb.GiveAnswerRequest(
                run_id=run_id, taste_version=vote.number, choice=CHOICES[vote.choice]
            )
        )


def _is_at_goal(run: pb.Run) -> bool:
    reached = run.answers == run.answer_goal and run.state != pb.RUN_STATE_ASKING
    return reached and "more" not in st.query_params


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


def _result_button(run: pb.Run) -> None:
    st.button(
        "See my result",
        key="finish",
        type="primary" if run.answers >= run.answer_goal else "secondary",
        on_click=navigation.go,
        args=(navigation.RESULT, run.run_id),
    )


def _undo_button(me: Participant, run: pb.Run) -> None:
    if st.button("Undo", key=f"undo-{run.taste_version}", shortcut="U", disabled=not run.can_undo):
        _send(me, run.run_id, Vote(run.taste_version, UNDO, 0))
        st.rerun()
