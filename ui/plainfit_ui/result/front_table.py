"""The front as a table of typeset formulas, none of them cut off."""

from collections.abc import Container, Mapping
from html import escape

import streamlit as st

from plainfit.runtime.rpc.formulas import from_wire
from plainfit.v1.search_pb2 import Baseline, Entry
from plainfit_ui.frame import widgets

_WIDTHS = [1.1, 7, 3.4]


def show(
    entries: Mapping[str, Entry],
    tags: Mapping[str, str],
    baseline: Baseline,
    picked: str,
    filled: Container[str],
) -> None:
    with st.container(key="front", gap=None):
        _text_row("head", "Formula", _cells("Size", "Train R²", "Validation R²"))
        _text_row("baseline", "Linear regression, for comparison", _scores(baseline))
        with st.container(key="entries", gap=None):
            for key, entry in entries.items():
                _entry_row(key, entry, tags.get(key), key == picked, filled)


def _text_row(key: str, label: str, cells: str) -> None:
    with st.container(key=f"row-{key}"):
        _, name, numbers = st.columns(_WIDTHS, vertical_alignment="center")
        name.html(_cells(label))
        numbers.html(cells)


def _entry_row(
    key: str, entry: Entry, tag: str | None, picked: bool, filled: Container[str]
) -> None:
    with st.container(key=f"row-{key}"):
        button, name, numbers = st.columns(_WIDTHS, vertical_alignment="center")
        label = "Shown" if picked else "Pick"
        button.button(label, key=f"pick-{key}", disabled=picked, on_click=_pick, args=(key,))
        with name, st.container(gap=None):
            if tag:
                st.html(f'<span class="plain-tag">{escape(tag)}</span>')
            widgets.typeset(from_wire(entry.formula), filled)
        numbers.html(_scores(entry))


def _pick(key: str) -> None:
    st.query_params["pick"] = key


def _scores(scored: Entry | Baseline) -> str:
    return _cells(str(scored.size), *map(widgets.score, (scored.train_r2, scored.validation_r2)))


def _cells(*texts: str) -> str:
    return f'<div class="plain-cells">{"".join(f"<span>{escape(t)}</span>" for t in texts)}</div>'
