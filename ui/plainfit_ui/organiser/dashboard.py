"""A study's statistics, kept up to date. The service works them out; this only draws them."""

from collections.abc import Sequence

import streamlit as st

from plainfit.runtime.rpc.pages import all_pages
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import study_pb2 as pb
from plainfit_ui.frame import widgets
from plainfit_ui.organiser.intervals import Point, plot

REFRESH_SECONDS = 5


def fetch(me: Participant, study_id: str) -> pb.GetDashboardResponse:
    return all_pages(me.studies.GetDashboard, pb.GetDashboardRequest(study_id=study_id))


def show(me: Participant, study: pb.Study) -> None:
    _live(me, study.study_id)


@st.fragment(run_every=REFRESH_SECONDS)
def _live(me: Participant, study_id: str) -> None:
    with widgets.plainly("dashboard"):
        board = fetch(me, study_id)
        widgets.figures(
            {
                "Study": "Closed" if board.study.closed else "Open",
                "Consented": f"{board.study.participants:,}",
                "Finished": f"{sum(arm.completed for arm in board.arms):,}",
                "Answers": f"{sum(person.answers for person in board.participants):,}",
            }
        )
        if not board.study.participants:
            widgets.aside("Nobody has joined yet. Make links under Invite, and watch this fill.")
            return
        _compare(board.arms)
        if not board.study.design.skip_survey:
            _survey(board.arms)
        _trends(board.arms)


def _compare(arms: Sequence[pb.ArmSummary]) -> None:
    columns = {
        "Arm": [arm.arm for arm in arms],
        "Finished": [f"{arm.completed} of {arm.participants}" for arm in arms],
        "Seconds for an answer": [_in_words(arm.response_seconds, ".1f") for arm in arms],
    }
    if any(arm.survey.share.people for arm in arms):
        columns["Own formula won, tied, lost"] = [
            f"{arm.survey.wins}, {arm.survey.ties}, {arm.survey.losses}" for arm in arms
        ]
        columns["Ties that were the same model twice"] = [str(arm.survey.same) for arm in arms]
        columns["Share won"] = [_in_words(arm.survey.share, ".0%") for arm in arms]
    if any(arm.survey_lead.people for arm in arms):
        columns[f"Lead over {arms[0].arm}"] = [_in_words(arm.survey_lead, "+.0%") for arm in arms]
    widgets.table(list(columns), zip(*columns.values(), strict=True))
    widgets.aside(
        "Brackets and bars are 95% confidence intervals, in which each person counts once. "
        "There is none while too few people have answered."
    )


def _survey(arms: Sequence[pb.ArmSummary]) -> None:
    names = [arm.arm for arm in arms]
    left, right = st.columns(2, gap="large")
    with left:
        widgets.heading("Do people prefer their own formulas?", 3)
        widgets.aside(
            "Above 50% in the blind survey, they do. A tie counts as a half. "
            "Where the rival found the same model, nobody is asked and the pair is a tie."
        )
        points = [
            Point(arm.arm, (result.rival_taste, -result.tau or -100), _rival(result), result.share)
            for arm in arms
            for result in (arm.survey, *arm.survey_by_rival)
        ]
        plot(points, names, "Rival search", "Share won")
        widgets.aside(
            "Neither rival knew the person: size favours short formulas, and phi is a published "
            "score. τ is the own formula's percentile of readability; 0 is the most accurate."
        )
    with right:
        widgets.heading("Does answering more help?", 3)
        widgets.aside("The same share, by how many answers the person gave on that table.")
        points = [
            _over(arm, each.answers, each.share) for arm in arms for each in arm.survey_by_answers
        ]
        plot(points, names, "Answers given", "Share won")


def _trends(arms: Sequence[pb.ArmSummary]) -> None:
    names = [arm.arm for arm in arms]
    left, right = st.columns(2, gap="large")
    with left:
        widgets.heading("Does the estimator learn?", 3)
        widgets.aside("How often it expected the other answer. Guessing gives 50%.")
        points = [_over(arm, t.answers, t.misprediction) for arm in arms for t in arm.trends]
        plot(points, names, "Answer number", "Mispredicted", joined=True)
    with right:
        widgets.heading("How long does an answer take?", 3)
        widgets.aside("The geometric mean of people's median times.")
        points = [_over(arm, t.answers, t.response_seconds) for arm in arms for t in arm.trends]
        plot(points, names, "Answer number", "Seconds", joined=True, shares=False)


def _over(arm: pb.ArmSummary, answers: pb.AnswerRange, estimate: pb.Estimate) -> Point:
    label = (
        f"{answers.first}\N{EN DASH}{answers.last}"
        if answers.last > answers.first
        else str(answers.first)
    )
    return Point(arm.arm, ("", answers.first), label, estimate)


def _rival(result: pb.SurveyResult) -> str:
    return (result.rival_taste or "both") + (f" τ={result.tau}" if result.tau else "")


def _in_words(estimate: pb.Estimate, form: str) -> str:
    if not estimate.people:
        return ""
    interval = f" ({estimate.low:{form}} to {estimate.high:{form}})"
    return f"{estimate.value:{form}}{interval if estimate.HasField('low') else ''}"
