"""The front as a table of typeset formulas, none of them cut off."""

from collections.abc import Mapping
from functools import partial
from html import escape

import streamlit as st

from plainfit.problem.scores import error_name, error_text
from plainfit.report.classes import measures_for
from plainfit.report.sections import choice_facts, choices_section
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.runtime.rpc.scores import read_assessment
from plainfit.v1.feedback_pb2 import Run
from plainfit.v1.search_pb2 import Baseline, Entry
from plainfit_ui.frame import widgets
from plainfit_ui.result import picking

_WIDTHS = [1.1, 7, 3.4]


def lead(run: Run, entries: Mapping[str, Entry], tags: Mapping[str, str], picked: str) -> None:
    """The few real choices, side by side."""
    named = [(tags[key], read_assessment(entry)) for key, entry in entries.items()]
    section = choices_section(named, named[0][1].formula, measures_for(named[0][1]))
    widgets.aside("The choices, each with the accuracy to expect on new rows:")
    with st.container(key="choices"):
        for (key, entry), row in zip(entries.items(), section.rows, strict=True):
            with st.container(key=f"choice-{key}", border=True, gap="xsmall"):
                with st.container(horizontal=True, vertical_alignment="center"):
                    widgets.tag(tags[key])
                    _button(run, key, entry, key == picked, "choose")
                widgets.typeset(from_wire(entry.formula), (), whole=False)
                widgets.aside(choice_facts(section, row))


def _button(run: Run, key: str, entry: Entry, picked: bool, name: str) -> None:
    pick = partial(picking.pick, run.run_id, key, entry)
    st.button("Shown" if picked else "Pick", key=f"{name}-{key}", disabled=picked, on_click=pick)


def show(
    run: Run, entries: Mapping[str, Entry], tags: Mapping[str, str], baseline: Baseline, picked: str
) -> None:
    with st.container(key="front", gap=None):
        # R² on the fitted rows gives way to the error that the formulas were chosen by.
        name = widgets.score_name(baseline)
        second = error_name(baseline.loss) if baseline.loss else f"{name}, fitted rows"
        _text_row("head", "Formula", _cells("Size", second, f"{name}, new rows"))
        _text_row(
            "baseline",
            f"{'Logistic' if name == 'AUC' else 'Ridge'} regression, for comparison",
            _scores(baseline),
        )
        with st.container(key="entries", gap=None):
            for key, entry in entries.items():
                _entry_row(run, key, entry, tags.get(key), key == picked)


def _text_row(key: str, label: str, cells: str) -> None:
    with st.container(key=f"row-{key}"):
        _, name, numbers = st.columns(_WIDTHS, vertical_alignment="center")
        name.html(_cells(label))
        numbers.html(cells)


def _entry_row(run: Run, key: str, entry: Entry, tag: str | None, picked: bool) -> None:
    with st.container(key=f"row-{key}"):
        button, name, numbers = st.columns(_WIDTHS, vertical_alignment="center")
        with button:
            _button(run, key, entry, picked, "pick")
        with name, st.container(gap=None):
            if tag:
                widgets.tag(tag)
            widgets.typeset(from_wire(entry.formula), run.gap_variables, whole=False)
        numbers.html(_scores(entry))


def _scores(scored: Entry | Baseline) -> str:
    own = widgets.headline(scored)
    second = _error(scored) if scored.loss else widgets.score(own.train_r2)
    return _cells(str(scored.size), second, widgets.score(own.validation_r2))


def _error(scored: Entry | Baseline) -> str:
    return error_text(scored.typical_error, scored.loss)


def _cells(*texts: str) -> str:
    return f'<div class="plain-cells">{"".join(f"<span>{escape(t)}</span>" for t in texts)}</div>'
