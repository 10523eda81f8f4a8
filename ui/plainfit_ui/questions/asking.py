"""A run's questions. The formulas' accuracy is never fetched here, so it cannot sway an answer."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from plainfit.runtime.rpc.formulas import noun_of
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import feedback_pb2 as pb
from plainfit.v1.search_pb2 import GetProgressRequest
from plainfit.v1.study_pb2 import ColumnMeaning
from plainfit_ui.frame import widgets
from plainfit_ui.questions.ballot import CHOICES, UNDO, Ballot, Vote

_CLOCK_SECONDS = 3


def next_question(me: Participant, run_id: str) -> pb.NextQuestionResponse:
    return me.feedback.NextQuestion(pb.NextQuestionRequest(run_id=run_id))


def form(run: pb.Run) -> str:
    return noun_of(run.plan.settings)


def ask(
    me: Participant,
    run: pb.Run,
    pauses: Callable[[pb.Run], bool],
    legend: Sequence[ColumnMeaning] = (),
) -> None:
    """Pair after pair. The whole page is drawn again when there is none, or `pauses` says so."""
    widgets.heading(f"Which {form(run)} for {run.plan.task.target} is easier to read?")
    scaled = " Each variable is scaled, so that 0 is its middle value." if run.bare else ""
    widgets.aside(f"Go by your first impression. Leave accuracy to the search.{scaled}")
    labels = sorted(run.plan.settings.labels.items())
    legend = legend or [ColumnMeaning(name=name, meaning=text) for name, text in labels]
    _pairs(me, run.run_id, pauses, legend)
    if run.duration_seconds:
        _clock(me, run.run_id)


def wait(me: Participant, question: pb.NextQuestionResponse, ways_on: Callable[[], None]) -> None:
    """While there is no pair to show."""
    run = question.run

    def has_changed() -> bool | None:
        # Nothing will come while the search is away, and this call notices.
        me.search.GetProgress(GetProgressRequest(run_id=run.run_id))
        return next_question(me, run.run_id) != question or None

    if question.exhausted and not run.duration_seconds:
        widgets.heading("There is nothing new to ask")
        widgets.aside("The formulas found so far make no pair that you have not seen.")
        ways_on()
        widgets.wait_for(has_changed, "Watching for new formulas", every=1)
    else:
        which = "more" if run.answers else "the first"
        widgets.wait_for(has_changed, f"Finding {which} formulas", every=0.15)
    st.rerun()


def undo(me: Participant, run: pb.Run, answer_version: int = 0) -> None:
    request = pb.UndoAnswerRequest(
        run_id=run.run_id, taste_version=run.taste_version, answer_version=answer_version
    )
    me.feedback.UndoAnswer(request)
    st.rerun()


@st.fragment
def _pairs(
    me: Participant, run_id: str, pauses: Callable[[pb.Run], bool], legend: Sequence[ColumnMeaning]
) -> None:
    """A vote redraws only this. Waiting is done outside, as a fragment's clicks cannot end it."""
    with widgets.plainly("question"):
        ballot = Ballot(f"questions-{run_id}")
        sent = ballot.deliver(partial(_send, me, run_id))
        if sent and sent.HasField("next"):
            run, pair = sent.run, sent.next
        else:
            question = next_question(me, run_id)
            run, pair = question.run, question.pair
        if pauses(run) or not pair.HasField("first"):
            st.rerun()
        if goal := run.answer_goal:
            of_goal = f" of {goal}" if run.answers <= goal else ""
            widgets.progress(run.answers / goal, f"{run.answers}{of_goal} answers")
        else:
            widgets.aside(f"{widgets.count(run.answers, 'answer')} so far")
        ballot.show(run, run.taste_version, pair, [*CHOICES, UNDO], legend)


def _send(
    me: Participant, run_id: str, vote: Vote
) -> pb.GiveAnswerResponse | pb.UndoAnswerResponse:
    if vote.choice == UNDO:
        return me.feedback.UndoAnswer(
            pb.UndoAnswerRequest(run_id=run_id, taste_version=vote.number)
        )
    request = pb.GiveAnswerRequest(
        run_id=run_id,
        taste_version=vote.number,
        choice=CHOICES[vote.choice],
        response_seconds=vote.seconds,
        screen_width=vote.width,
        with_next=True,
    )
    return me.feedback.GiveAnswer(request)


@st.fragment(run_every=_CLOCK_SECONDS)
def _clock(me: Participant, run_id: str) -> None:
    with widgets.plainly("clock"):
        run = me.feedback.GetRun(pb.GetRunRequest(run_id=run_id)).run
        if not run.takes_answers:
            st.rerun()
        progress = me.search.GetProgress(GetProgressRequest(run_id=run_id))
        left = progress.seconds_left
        text = f"About {math.ceil(left / 60)} minutes" if left > 60 else "Less than a minute"
        pace = "Answer at your own pace."
        if progress.clock_stopped:
            pace = "The clock has stopped until your next answer."
        widgets.progress(1 - left / run.duration_seconds, f"{text} left. {pace}")
