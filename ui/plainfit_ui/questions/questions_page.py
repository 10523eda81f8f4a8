"""The questions of someone who works alone, and may stop or go on as they like."""

from functools import partial

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import feedback_pb2 as pb
from plainfit_ui.frame import choices, navigation, widgets
from plainfit_ui.questions import asking, taste_panel

_SIGNAL_SECONDS = 12  # A vote that coincides with it is slower.


def show(me: Participant, run_id: str) -> None:
    question = asking.next_question(me, run_id)
    run = question.run
    if run.failure:
        raise PlainfitError(run.failure)
    view = "pause" if _pauses(run) else "ask" if question.HasField("pair") else "wait"
    with widgets.place_for(view, ("ask", "pause", "wait")):
        if view == "ask":
            asking.ask(me, run, _pauses)
            _way_out(me, run_id)
        elif view == "pause":
            _show_pause(me, run)
        else:
            asking.wait(me, question, partial(_ways_on, me, run))


def _pauses(run: pb.Run) -> bool:
    at_goal = run.answers == run.answer_goal and run.state != pb.RUN_STATE_ASKING
    return not run.takes_answers or (at_goal and not choices.made(f"more-{run.run_id}"))


def _show_pause(me: Participant, run: pb.Run) -> None:
    widgets.heading(f"That makes {widgets.count(run.answers, 'answer')}")
    if run.takes_answers:
        widgets.aside("Your result is on its way. You can answer more, now or afterwards.")
    else:
        widgets.aside("This search has had its time, and takes no more answers.")
    _ways_on(me, run, go_on=run.takes_answers)
    widgets.heading(taste_panel.TITLE, 3)
    taste_panel.show(me, run)


def _ways_on(me: Participant, run: pb.Run, go_on: bool = False) -> None:
    with st.container(horizontal=True):
        _result_button(run.run_id, ripe=True)
        if go_on:
            st.button("Go on answering", on_click=navigation.go_on_answering, args=(run.run_id,))
        if run.can_undo and st.button("Undo", key=f"undo-{run.taste_version}", shortcut="U"):
            asking.undo(me, run)


@st.fragment(run_every=_SIGNAL_SECONDS)
def _way_out(me: Participant, run_id: str) -> None:
    """On a timer of its own, so that no vote waits for the taste's description."""
    if st.query_params.get("page") != navigation.QUESTIONS:
        st.rerun()
    with widgets.plainly("signal"):
        settled = me.feedback.GetTaste(pb.GetTasteRequest(run_id=run_id)).description.settled
        with st.container(horizontal=True, vertical_alignment="center"):
            _result_button(run_id, ripe=settled)
            if settled:
                widgets.aside(taste_panel.SETTLED)


def _result_button(run_id: str, ripe: bool) -> None:
    st.button(
        "See my result",
        key="finish",
        type="primary" if ripe else "secondary",
        on_click=navigation.go,
        args=(navigation.RESULT, run_id),
    )
