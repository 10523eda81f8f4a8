"""What a classifier's result adds: whether its probabilities come true, and where to cut them."""

from functools import partial

import pandas as pd
import streamlit as st

from plainfit.formula import Formula
from plainfit.formula.exports.multiclass import meaning, names_of
from plainfit.formula.forms import Grid
from plainfit.formula.markup import diagram
from plainfit.formula.multiclass import SHARED_TREE, shared_tree
from plainfit.formula.outcome import Outcome
from plainfit.problem.ranking import ProbabilityHistogram
from plainfit.report.classes import confusion_section, counted_rows, few_flagged, operating_section
from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.formulas import from_wire, to_wire
from plainfit.runtime.rpc.participant import Participant
from plainfit.runtime.rpc.scores import read_scores
from plainfit.v1.feedback_pb2 import RunView
from plainfit.v1.search_pb2 import DescribeFormulaRequest, Entry
from plainfit_ui.frame import choices, widgets
from plainfit_ui.result import charts, views


def show_together(me: Participant, run_id: str, formulas: list[Formula]) -> None:
    """The formulas of three classes or more, and how often they name the right one."""
    if tree := shared_tree(formulas):
        st.html(diagram(tree))
    widgets.aside(f"{SHARED_TREE} {formulas[0].fill_note()}" if tree else meaning(formulas))
    for name, formula in () if tree else zip(names_of(formulas), formulas, strict=True):
        widgets.tag(name)
        beside = isinstance(formula.kind.key(formula), Grid)
        sides = st.columns(2, gap="large") if beside else [st.container()] * 2
        with sides[0]:
            widgets.typeset(formula)
        with sides[1]:
            widgets.meaning(formula)
    with widgets.plainly("classes"):
        request = DescribeFormulaRequest(run_id=run_id)
        for section in me.search.DescribeFormula(request, timeout=LONG_DEADLINE_SECONDS).sections:
            widgets.heading(section.title, 3)
            widgets.prose(section.text)
            if section.rows:
                widgets.table(section.head, (row.cells for row in section.rows))


def at_threshold(view: RunView, entry: Entry) -> Entry:
    """With the threshold that the person has chosen, if it is a classifier's."""
    formula = from_wire(entry.formula)
    if not formula.outcome:
        return entry
    threshold, moved = view.threshold or formula.outcome.threshold, Entry()
    moved.CopyFrom(entry)
    moved.formula.CopyFrom(to_wire(formula.with_threshold(threshold)))
    return moved


def lead(entry: Entry, held_out: bool) -> None:
    """The operating points, right under the model, if its threshold flags almost nobody."""
    outcome, scores = from_wire(entry.formula).outcome, read_scores(entry)
    if outcome and outcome.rule and (warning := few_flagged(scores, outcome)):
        section = operating_section(scores, outcome, counted_rows(held_out))
        widgets.notes([warning])
        widgets.table(section.head, section.rows)
        widgets.aside(section.text)


def decide(run_id: str, entry: Entry, held_out: bool) -> None:
    """Shows the calibration and the threshold, on the holdout or else on the fitted rows."""
    formula, scores, rows = from_wire(entry.formula), read_scores(entry), counted_rows(held_out)
    tally = scores.tally
    if not formula.outcome:
        return
    left, right = st.columns(2, gap="large")
    with left:
        widgets.heading("Where to draw the line", 3)
        label = "Call a row positive if its probability is above"
        shown = min(max(round(100 * formula.outcome.threshold), 1), 99)
        chosen = choices.show(
            partial(st.slider, label, 1, 99, shown, format="%d%%"),
            f"cut-{run_id}",
            shown,
            None,
            change=lambda now: views.change(run_id, threshold=now / 100),
        )
        if chosen != shown:
            st.rerun()  # A move that came with a session's first drawing.
        if tally.bands:
            section = confusion_section(scores, formula.outcome, rows)
            widgets.table(section.head, section.rows)
            widgets.aside(f"{section.text} Downloads use this threshold.")
    if tally.bands:
        with right:
            _calibration(tally, formula.outcome, rows)


def _calibration(tally: ProbabilityHistogram, outcome: Outcome, rows: str) -> None:
    widgets.heading("Do the probabilities come true?", 3)
    widgets.aside(f"Each dot is a group of the {rows}. The nearer to the line, the better.")
    points = pd.DataFrame(
        {"given": band.probability, "seen": band.share, "rows": band.positives + band.negatives}
        for band in tally.calibration()
    )
    top = min(1.0, 1.1 * float(points[["given", "seen"]].to_numpy().max()))
    x, y = (
        {
            "field": field,
            "type": "quantitative",
            "scale": {"domain": [0, top]},
            "axis": {"title": title, "format": ".0%" if top > 0.1 else ".1%"},
        }
        for field, title in (("given", "Probability given"), ("seen", f"Share {outcome.positive}"))
    )
    ends = {"x": {"datum": 0}, "y": {"datum": 0}, "x2": {"datum": top}, "y2": {"datum": top}}
    dots = {"type": "circle", "size": 90, "opacity": 1, "color": charts.GREEN}
    layers = [
        {"mark": dots, "encoding": {"x": x, "y": y, "tooltip": [{"field": "rows"}]}},
        charts.level(0) | {"encoding": ends},
    ]
    charts.draw(points, layers, 300)
