"""What a formula says, how accurate it is, and how far to trust it."""

import math

import streamlit as st

from plainfit.problem.scores import error_text
from plainfit.v1.search_pb2 import Baseline, DescribeFormulaResponse, Entry, TestScores
from plainfit_ui.frame import widgets


def accuracy(entry: Entry, said: DescribeFormulaResponse, target: str, test: TestScores) -> None:
    score, error = said.score_name, said.error_name[:1].upper() + said.error_name[1:]
    own, classes = widgets.headline(entry), entry.HasField("train_auc")
    if math.isfinite(own.validation_r2):
        values = {f"{score} on new rows": widgets.score(own.validation_r2)}
        values["95% interval"] = _interval(entry)
        values[error if classes or entry.loss else f"{error} in {target}"] = _error(entry)
    else:
        values = {f"{score} on the fitted rows": widgets.score(own.train_r2)}
    widgets.figures({name: value for name, value in values.items() if value})
    if test.rows:
        _tested(entry, test, score, error)
    rivals = [(rival.name, rival.scores) for rival in said.rivals]
    rows = [
        [name, widgets.score(widgets.headline(s).validation_r2), _interval(s), _error(s)]
        for name, s in rivals
    ]
    if rows:
        widgets.table(("For comparison", score, "95% interval", error), rows)
    none = 0.5 if classes else 0
    widgets.aside(
        f"{score} is 1 if perfect, and {none} if no better than a constant. {said.method}"
    )


def _tested(entry: Entry, test: TestScores, score: str, error: str) -> None:
    got = test.auc if test.HasField("auc") else test.r2
    widgets.figures(
        {
            f"{score} on the {test.rows:,} test rows of {test.table_name}": widgets.score(got),
            f"{error} there": error_text(test.typical_error, entry.loss),
        }
    )
    if test.undefined:
        widgets.notes(
            [f"It is undefined on {test.undefined:,} of them, where a constant stood in."]
        )
    if got < widgets.headline(entry).validation_low:
        widgets.notes(["That is below the interval: the test rows may be few, or unlike the rest."])


def trust(said: DescribeFormulaResponse) -> None:
    if not said.sections:
        return
    with st.expander("How far to trust it: " + ", ".join(s.title.lower() for s in said.sections)):
        for section in said.sections:
            widgets.heading(section.title, 3)
            widgets.aside(section.text)
            if section.rows:
                widgets.table(section.head, (row.cells for row in section.rows))


def _interval(scored: Entry | Baseline) -> str:
    if not math.isfinite((own := widgets.headline(scored)).validation_low):
        return ""
    return f"{widgets.score(own.validation_low)} to {widgets.score(own.validation_high)}"


def _error(scored: Entry | Baseline) -> str:
    known = scored.HasField("typical_error") and math.isfinite(scored.typical_error)
    return error_text(scored.typical_error, scored.loss) if known else ""
