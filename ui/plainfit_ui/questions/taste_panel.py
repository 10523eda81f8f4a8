"""What a taste has learned, in plain words."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.estimator_pb2 import Finding
from plainfit.v1.feedback_pb2 import GetTasteRequest, Run
from plainfit_ui.frame import widgets

TITLE = "What we have learned about you"
SETTLED = "More answers would change little."


def show(me: Participant, run: Run) -> None:
    reply = me.feedback.GetTaste(GetTasteRequest(run_id=run.run_id))
    if not reply.HasField("description"):
        widgets.aside("This estimator learns from your answers, but cannot put that into words.")
        return
    taste = reply.description
    figures = {"Answers given": str(run.answers)}
    if taste.predictions:
        figures["Predicted before you gave them"] = (
            f"{taste.right_predictions} of {taste.predictions}"
        )
    widgets.figures(figures)
    if taste.right_predictions < 0.7 * taste.predictions:
        widgets.aside("Surprises are normal: the questions that teach most are the close calls.")
    if taste.settled:
        widgets.tag(SETTLED)
    elif run.takes_answers:
        widgets.aside("It is still learning: more answers would sharpen it.")
    if taste.findings:
        st.html(_findings(taste.findings))
        widgets.aside(
            "Each dot is the best guess, and its bar is the range that fits your answers."
        )
    else:
        widgets.aside("No particular like or dislike stands out.")


def _findings(findings: Sequence[Finding]) -> str:
    reach = max(abs(end) for finding in findings for end in (finding.low, finding.high)) or 1.0

    def at(symbols: float) -> float:
        return 50 + 48 * symbols / reach

    rows = (
        f'<li><span>{escape(finding.sentence)}</span><span class="plain-range" aria-hidden="true">'
        f'<i style="left: {at(finding.low):.1f}%; right: {100 - at(finding.high):.1f}%"></i>'
        f'<b style="left: {at(finding.symbols):.1f}%"></b></span></li>'
        for finding in findings
    )
    ends = "<span>← you like it</span><span>it bothers you →</span>"
    scale = f'<li aria-hidden="true"><span></span><small>{ends}</small></li>'
    return f'<ul class="plain-findings">{scale}{"".join(rows)}</ul>'
