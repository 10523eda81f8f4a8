"""A formula that mimics a black box near one row."""

import time
from collections.abc import Sequence
from functools import partial

import streamlit as st

from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import explainer_pb2 as pb
from plainfit.v1.feedback_pb2 import GetRunRequest, Run
from plainfit.v1.table_pb2 import DescribeTableRequest
from plainfit_ui.explain import explain_charts, explain_form
from plainfit_ui.frame import choices, navigation, widgets
from plainfit_ui.result import downloads
from plainfit_ui.start.table_picker import describe

_STAGES = {
    pb.ExplanationProgress.STAGE_QUEUED: "Waiting for a turn",
    pb.ExplanationProgress.STAGE_TRAINING: "Preparing the model",
    pb.ExplanationProgress.STAGE_SEARCHING: "Fitting formulas to the model near this row",
}


def show(me: Participant, run_id: str) -> None:
    """With no run, the person chooses a table here, and no taste is followed."""
    run = me.feedback.GetRun(GetRunRequest(run_id=run_id)).run if run_id else Run()
    widgets.heading(f"Explain one prediction{f' of {run.plan.task.target}' if run_id else ''}")
    widgets.aside(
        "A model such as a random forest is accurate but cannot be read. Plainfit finds a formula "
        f"{'in your taste ' if run_id else ''}that behaves like it near the row that you choose."
    )
    if (chosen := explain_form.ask_black_box(me, run)) is None:
        return
    black_box, table_id = chosen
    added = pb.AddBlackBoxRequest(black_box=black_box, run_id=run_id)
    black_box_id = me.explainer.AddBlackBox(added, timeout=LONG_DEADLINE_SECONDS).black_box_id
    request = pb.RequestExplanationRequest(
        black_box_id=black_box_id,
        options=explain_form.ask_options(me),
        row=_ask_row(me, table_id),
        run_id=run_id,
        min_taste_version=run.taste_version,
    )
    class_key = f"class-{black_box_id}"
    if (class_name := choices.recall(class_key, None)) is not None:
        request.options.class_name = class_name
    key = me.explainer.RequestExplanation(request).explanation_id
    explanation = _wait(me, key)

    widgets.heading(f"Why {explanation.subject} is {explanation.black_box_prediction:.4g}", 3)
    widgets.aside(_about(explanation.black_box))
    entries = [*explanation.front, *explanation.alternatives]
    with st.container(horizontal=True):
        entry = entries[_ask_entry(explanation, entries, key)]
        if classes := list(explanation.black_box.classes):
            box = partial(st.selectbox, placeholder="The predicted one", width=220)
            choices.one(box, "Class", classes, None, class_key)
    _card(explanation, entry, request.row)
    if entry.terms:
        explain_charts.terms(entry)
        explain_charts.what_if(me, key, entry)
    _offer(me, key, entry)


def _ask_row(me: Participant, table_id: str) -> int:
    rows = describe(me, table_id).rows
    asked = min(navigation.number_in_address("row") or 1, rows)
    box = partial(st.number_input, min_value=1, max_value=rows, width=220)
    row: int = choices.value(box, f"Row, from 1 to {rows:,}", asked, f"row-{table_id}")
    request = DescribeTableRequest(table_id=table_id, first_row=row - 1, row_count=1)
    widgets.rows(me.tables.DescribeTable(request, timeout=LONG_DEADLINE_SECONDS))
    return row - 1


def _wait(me: Participant, key: str) -> pb.Explanation:
    place, wanted = st.empty(), pb.GetExplanationRequest(explanation_id=key)
    while not (reply := me.explainer.GetExplanation(wanted)).HasField("explanation"):
        with place:
            widgets.progress(reply.progress.share, _STAGES.get(reply.progress.stage, "Working"))
        time.sleep(0.2)
    place.empty()
    return reply.explanation


def _about(report: pb.BlackBoxReport) -> str:
    if not report.HasField("held_out_score"):
        return f"The model: {report.kind}. No rows were kept from it, so it has no held-out score."
    score = report.held_out_score
    result = f"it names the right class for {score:.0%}" if report.classes else "its R² is "
    return (
        f"The model: {report.kind}. On {widgets.count(report.held_out_rows, 'row')} that it never "
        f"saw, {result}{'' if report.classes else widgets.score(score)}."
    )


def _ask_entry(
    explanation: pb.Explanation, entries: Sequence[pb.ExplanationEntry], key: str
) -> int:
    best = [entry.formula for entry in entries].index(explanation.formula)

    def label(place: int) -> str:
        entry = entries[place]
        kind = "Simpler" if place < best else "More faithful"
        if place == best:
            kind = "In your taste" if explanation.followed_taste else "Recommended"
        elif place >= len(explanation.front):
            kind = "Other features"
        size, features = from_wire(entry.formula).size, ", ".join(entry.features) or "a constant"
        return f"{kind}: fidelity {widgets.score(entry.fidelity)}, size {size}, {features}"

    return st.selectbox("Formula", range(len(entries)), best, label, key=f"entry-{key}")


def _card(explanation: pb.Explanation, entry: pb.ExplanationEntry, row: int) -> None:
    real, recommended = explanation.black_box_prediction, entry.formula == explanation.formula
    gap = entry.prediction - real
    with st.container(key="card-explanation", border=True):
        widgets.tag(f"Near row {row + 1:,}")
        widgets.typeset(from_wire(entry.formula))
        widgets.figures(
            {
                "The model predicts": f"{real:.4g}",
                "The formula gives": f"{entry.prediction:.4g}",
                "Gap at this row": f"{gap:+.2g}" if abs(gap) > 1e-9 * abs(real) else "none",
                "Fidelity: R² against the model, nearby": widgets.score(entry.fidelity),
            }
        )
    if recommended:
        widgets.notes(explanation.notes)
    elif not entry.fidelity >= 0.5:
        widgets.notes(["This formula misses most of what the model does near this row."])


def _offer(me: Participant, key: str, entry: pb.ExplanationEntry) -> None:
    widgets.heading("Take it with you", 3)
    files = me.explainer.ExportExplanation(pb.ExportExplanationRequest(explanation_id=key))
    with st.container(horizontal=True):
        widgets.download("Explanation as a page", files.html, "explanation.html", "text/html")
        widgets.download("Explanation as JSON", files.json, "explanation.json", "application/json")
    with st.expander("The formula alone"):
        downloads.offer(from_wire(entry.formula))
