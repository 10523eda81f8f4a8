"""What was found for one row, for many rows, and for the whole model."""

import io
import re
from collections.abc import Sequence

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from plainfit.report import charts, page
from plainfit.report.sentences import digits_for, figure, signed
from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import explainer_pb2 as pb
from plainfit.v1.table_pb2 import DescribeTableRequest, Table
from plainfit_ui.explain import explain_charts, explain_form, what_if
from plainfit_ui.frame import choices, widgets
from plainfit_ui.result import downloads

_MOST_BARS = 12


def one_row(
    me: Participant, key: str, found: pb.Explanation, table: Table, row: int, own: str
) -> None:
    real = figure(found.black_box_prediction, found.digits)
    _head(f"Why {found.subject} is {real}", found.about, found.black_box)
    if found.HasField("base_value"):
        steps = [(reason.name, reason.amount) for reason in found.reasons]
        _blocks(charts.waterfall(found.base_value, steps, found.digits))
    if found.remarks:
        widgets.prose(" ".join(found.remarks))
    widgets.heading("What would change it", 3)
    prefix = f"what-if-{own}{row}-"
    what_if.offer_changes(found, prefix)
    explain_form.ask_changes(found, table, own)

    place = st.container()  # The what-if comes first, but needs the formula that is chosen below.
    entries = [*found.front, *found.alternatives]
    best = [entry.formula for entry in entries].index(found.formula)
    with _section("The model near this row, as a formula", entries[best].low_fidelity):
        entry = entries[_ask_entry(found, entries, best, key)]
        _card(found, entry, row)
        _blocks(page.bullets(term.sentence for term in entry.terms))
    with place:
        what_if.form(me, key, entry, found, prefix)
    with st.expander("All the row's values"):
        request = DescribeTableRequest(table_id=table.table_id, first_row=row, row_count=1)
        widgets.rows(me.tables.DescribeTable(request, timeout=LONG_DEADLINE_SECONDS))
    _offer(me, pb.ExportExplanationRequest(explanation_id=key, formula=entry.formula), found.about)


def many_rows(found: pb.RowsExplanation) -> None:
    _head("The leading reasons for each row", found.about, found.black_box)
    table = pd.read_csv(io.StringIO(found.csv), dtype=str, keep_default_na=False)
    spread = table["prediction"].astype(float).std()

    def cells(line: dict[str, str]) -> list[str]:
        prediction = float(line["prediction"])
        reasons = [
            f"{line[f'reason_{n}']} is {line[f'value_{n}']} ({signed(float(share))})"
            if share
            else ""
            for n in "123"
            for share in [line[f"contribution_{n}"]]
        ]
        shown = figure(prediction, digits_for(prediction, spread))
        return [line["row"], line["output"], shown, *reasons]

    head = ("Row", "Of", "Prediction", "First reason", "Second", "Third")
    widgets.download("These reasons as CSV", found.csv, f"{_stem(found.about)}.csv", "text/csv")
    widgets.table(head, (cells(dict(line)) for _, line in table.iterrows()))


def whole_model(me: Participant, key: str, found: pb.ModelExplanation) -> None:
    _head(f"What drives {found.subject}", found.about, found.black_box)
    leading = [share for share in found.importance[:_MOST_BARS] if share.amount]
    bars = [charts.Bar(s.name, 0, s.amount, figure(s.amount, 3)) for s in leading]
    _blocks(page.paragraph("How far each feature moves it, on average:"), charts.bars(bars))
    if found.curves:
        widgets.heading("What each feature does, on average", 3)
        explain_charts.effects(found.curves, with_formula=not found.low_fidelity)
    with _section("The whole model as one formula", found.low_fidelity):
        with st.container(key="card-explanation", border=True):
            widgets.typeset(from_wire(found.formula))
            widgets.aside(found.summary)
        _blocks(page.bullets(found.sentences))
    _offer(me, pb.ExportExplanationRequest(explanation_id=key, formula=found.formula), found.about)


def _section(title: str, low_fidelity: bool) -> DeltaGenerator:
    if low_fidelity:
        return st.expander(f"{title} (a poor fit)")
    widgets.heading(title, 3)
    return st.container()


def _blocks(*blocks: str) -> None:
    st.html(page.fragment(blocks))


def _head(title: str, about: str, report: pb.BlackBoxReport) -> None:
    widgets.heading(title, 3)
    score = ""
    if report.HasField("held_out_score"):
        value = report.held_out_score
        does = (
            f"names the right class for {value:.0%}"
            if report.classes
            else f"has an R² of {widgets.score(value)}"
        )
        score = f" On {widgets.count(report.held_out_rows, 'row')} that it never saw, it {does}."
    widgets.aside(f"{about or report.kind}.{score}")


def _ask_entry(
    explanation: pb.Explanation, entries: Sequence[pb.ExplanationEntry], best: int, key: str
) -> int:
    def label(place: int) -> str:
        entry = entries[place]
        kind = "Simpler" if place < best else "More faithful"
        if place == best:
            kind = "In your taste" if explanation.followed_taste else "Recommended"
        elif place >= len(explanation.front):
            kind = "Other features"
        size, features = from_wire(entry.formula).size, ", ".join(entry.features) or "a constant"
        return f"{kind}: fidelity {widgets.score(entry.fidelity)}, size {size}, {features}"

    labels = {str(place): label(place) for place in range(len(entries))}
    chosen = choices.one(
        st.selectbox, "Formula", labels, str(best), f"entry-{key}", format_func=labels.get
    )
    return int(chosen)


def _card(explanation: pb.Explanation, entry: pb.ExplanationEntry, row: int) -> None:
    real, mimicked = (
        figure(value, explanation.digits)
        for value in (explanation.black_box_prediction, entry.prediction)
    )
    gap = signed(entry.prediction - explanation.black_box_prediction)
    with st.container(key="card-explanation", border=True):
        widgets.tag(f"Near row {row + 1:,}")
        widgets.typeset(from_wire(entry.formula))
        widgets.figures(
            {
                "The model predicts": real,
                "The formula gives": mimicked,
                **({} if real == mimicked else {"Gap at this row": gap}),
                "Fidelity: R² against the model, nearby": widgets.score(entry.fidelity),
            }
        )
    if entry.formula == explanation.formula:
        widgets.notes(explanation.notes)
    elif entry.low_fidelity:
        widgets.notes(["This formula misses most of what the model does near this row."])


def _offer(me: Participant, request: pb.ExportExplanationRequest, about: str) -> None:
    widgets.heading("Take it with you", 3)
    files, stem = (
        me.explainer.ExportExplanation(request, timeout=LONG_DEADLINE_SECONDS),
        _stem(about),
    )
    with st.container(horizontal=True):
        widgets.download("Explanation as a page", files.html, f"{stem}.html", "text/html")
        widgets.download("Explanation as JSON", files.json, f"{stem}.json", "application/json")
    with st.expander("The formula alone"):
        downloads.offer_code(from_wire(request.formula))


def _stem(about: str) -> str:
    """Short enough for a file system, with the row and the model at its end."""
    return "-".join(["explanation", *re.findall(r"\w+", about[-70:])])
