"""The controls for what columns mean. A study's legend is asked for with them too."""

from collections.abc import Iterable

import streamlit as st

from plainfit.v1.common_pb2 import SearchSettings, Task
from plainfit_ui.frame import choices, widgets


def ask_labels(task: Task, key: str) -> SearchSettings:
    settings = SearchSettings()
    with st.expander("Labels: a title, and what the columns mean", choices.made(key)):
        # A box for each column would slow every redrawing of a wide table's form.
        if choices.value(st.checkbox, "Give labels", False, f"{key}given"):
            settings.title = choices.value(st.text_input, "Title", "", f"{key}title").strip()
            if task.classes and not task.multiclass:
                label = "What to do with a positive row, such as refer"
                settings.action = choices.value(st.text_input, label, "", f"{key}action").strip()
            settings.labels.update(ask_meanings((task.target, *task.inputs), key))
    return settings


def ask_meanings(names: Iterable[str], key: str) -> dict[str, str]:
    widgets.aside(
        "Write a meaning with its unit, such as “Weight (kg)”, or with its codes, such as "
        "“Sex; 1=male; 2=female”. A column with named codes is treated as a category."
    )
    with st.grid(min_column_width=260):
        texts = {
            name: choices.value(st.text_input, widgets.literal(name), "", f"{key}-meaning-{name}")
            for name in names
        }
    return {name: text.strip() for name, text in texts.items() if text.strip()}
