"""The front as a table of typeset formulas, none of them cut off."""

from collections.abc import Callable, Mapping
from html import escape

import streamlit as st

from plainfit.runtime.formulas import from_wire
from plainfit.v1.search_pb2 import Baseline, Entry
from plainfit_ui import widgets

_WIDTHS = [1.1, 7, 3.4]


def show(
    entries: Mapping[str, Entry],
    tags: Mapping[str, str],
    baseline: Baseline,
    picked: str,
    pick: Callable[[str], None],
) -> None:
    with st.container(key="front", gap=None):
        with st.container(key="row-head"):
            _, name, numbers = st.columns(_WIDTHS, vertical_alignment="center")
            name.html(_cells("Formula, easiest to read first"))
            numbers.html(_cells("Size", "Train R²", "Validation R²"))
        with st.container(key="row-baseline"):
            _, name, numbers = st.columns(_WIDTHS, vertical_alignment="center")
            name.html(_cells("Linear regression on all the inputs, for comparison"))
            numbers.html(_scores(baseline))
        for key, entry in entries.items():
            with st.container(key=f"row-{'picked' if key == picked else key}"):
                button, name, numbers = st.columns(_WIDTHS, vertical_alignment="center")
                button.button(
                    "Shown" if key == picked else "Pick",
                    key=f"pick-{key}",
                    disabled=key == picked,
                    on_click=pick,
                    args=(key,),
                )
                with name, st.container(gap=None):
                    if key in tags:
                        st.html(f'<span class="plain-tag">{escape(tags[key])}</span>')
                    widgets.typeset(from_wire(entry.formula))
                numbers.html(_scores(entry))


def _scores(scored: Entry | Baseline) -> str:
    return _cells(str(scored.size), *map(widgets.score, (scored.train_r2, scored.validation_r2)))


def _cells(*texts: str) -> str:
    return f'<div class="plain-cells">{"".join(f"<span>{escape(t)}</span>" for t in texts)}</div>'
