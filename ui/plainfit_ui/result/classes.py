"""What a classifier's result adds: whether its probabilities come true, and where to cut them."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
import streamlit as st

from plainfit.formula import Formula
from plainfit.formula.exports.multiclass import meaning, names_of
from plainfit.formula.markup import diagram
from plainfit.formula.multiclass import SHARED_TREE, shared_tree
from plainfit.formula.outcome import Outcome
from plainfit.problem.ranking import ProbabilityHistogram
from plainfit.report.classes import counted_rows
from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.formulas import from_wire, to_wire
from plainfit.runtime.rpc.participant import Participant
from plainfit.runtime.rpc.scores import read_scores
from plainfit.v1.feedback_pb2 import RunView
from plainfit.v1.search_pb2 import DescribeFormulaRequest, Entry, Section
from plainfit_ui.frame import choices, widgets
from plainfit_ui.result import account, charts, views


def show_together(me: Participant, run_id: str, formulas: list[Formula]) -> None:
    """The formulas of three classes or more, and how often they name the right one."""
    if tree := shared_tree(formulas):
        st.html(diagram(tree))
    widgets.aside(f"{SHARED_TREE} {formulas[0].fill_note()}" if tree else meaning(formulas))
    names = names_of([each.worded for each in formulas])
    for name, formula in () if tree else zip(names, formulas, strict=True):
        widgets.tag(name)
        widgets.model(formula)
    with widgets.plainly("classes"):
        request = DescribeFormulaRequest(run_id=run_id)
        for section in me.search.DescribeFormula(request, timeout=LONG_DEADLINE_SECONDS).sections:
            account.section(section)


def at_threshold(view: RunView, entry: Entry) -> Entry:
    """With the threshold that the person has chosen, if it is a classifier's."""
    formula = from_wire(entry.formula)
    if not formula.outcome:
        return entry
    threshold, moved = view.threshold or formula.outcome.threshold, Entry()
    moved.CopyFrom(entry)
    moved.formula.CopyFrom(to_wire(formula.with_threshold(threshold)))
    return moved


def decide(run_id: str, entry: Entry, held_out: bool, sections: Sequence[Section]) -> None:
    """Shows the calibration and the threshold, on the holdout or else on the fitted rows."""
    outcome, tally = from_wire(entry.formula).worded.outcome, read_scores(entry).tally
    assert outcome
    left, right = st.columns(2, gap="large")
    with left:
        widgets.heading("Where to draw the line", 3)
        label = "Call a row positive if its probability is above"
        shown = min(max(round(100 * outcome.threshold), 1), 99)
        chosen = choices.show(
            partial(st.slider, label, 1, 99, shown, format="%d%%"),
            f"cut-{run_id}",
            shown,
            None,
            change=lambda now: views.change(run_id, threshold=now / 100),
        )
        if chosen != shown:
            st.rerun()  # A move that came with a session's first drawing.
        for section in (each for each in sections if each.role == "threshold"):
            account.table(section)
            widgets.aside(f"{section.text} Downloads use this threshold.")
    if tally.bands:
        with right:
            _calibration(tally, outcome, counted_rows(held_out))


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
