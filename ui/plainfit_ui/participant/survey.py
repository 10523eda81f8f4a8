"""The blind survey. The page is never told where either formula of a pair comes from."""

from functools import partial

import streamlit as st

from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import journey_pb2 as pb
from plainfit.v1.study_pb2 import STAGE_SURVEY
from plainfit_ui.frame import widgets
from plainfit_ui.questions import asking
from plainfit_ui.questions.ballot import CHOICES, Ballot, Vote


def show(me: Participant, journey: pb.Journey) -> None:
    current = journey.tables[journey.current]
    run_id = current.run.run_id
    survey = _survey(me, run_id)
    has_pair = survey.HasField("pair")
    with widgets.place_for(has_pair, (True, False)):
        if has_pair:
            form, pairs = asking.form(current.run), widgets.count(survey.total, "comparison")
            widgets.heading(f"Finally, {pairs} of finished {form}s")
            widgets.aside(
                f"Which {form} for {current.table.task.target} is easier to read? "
                "Take your time: these answers cannot be undone."
            )
            _pairs(me, current)
        else:
            widgets.heading("Thank you, those were all the questions")
            widgets.wait_for(
                partial(_is_ready, me, run_id),
                "Finishing your formulas, to compare a few of them",
                every=0.5,
            )
            st.rerun()


@st.fragment
def _pairs(me: Participant, current: pb.JourneyTable) -> None:
    run = current.run
    with widgets.plainly("survey"):
        ballot = Ballot(f"survey-{run.run_id}")
        survey = ballot.deliver(partial(_send, me, run.run_id)) or _survey(me, run.run_id)
        if not survey.HasField("pair"):
            st.rerun()
        widgets.progress(
            survey.answered / survey.total, f"Comparison {survey.answered + 1} of {survey.total}"
        )
        ballot.show(
            run, survey.answered, survey.pair, ["first", "second", "tie"], current.table.legend
        )


def _survey(me: Participant, run_id: str) -> pb.Survey:
    return me.journey.GetSurvey(pb.GetSurveyRequest(run_id=run_id)).survey


def _is_ready(me: Participant, run_id: str) -> bool | None:
    journey = me.journey.GetJourney(pb.GetJourneyRequest()).journey
    if journey.closed or journey.stage != STAGE_SURVEY:
        return True
    return _survey(me, run_id).HasField("pair") or None


def _send(me: Participant, run_id: str, vote: Vote) -> pb.Survey:
    request = pb.AnswerSurveyRequest(
        run_id=run_id,
        index=vote.number,
        choice=CHOICES[vote.choice],
        response_seconds=vote.seconds,
        screen_width=vote.width,
    )
    return me.journey.AnswerSurvey(request).survey
