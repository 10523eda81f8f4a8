"""The controls that say which rows a formula is judged on: groups, times and a test file."""

from collections.abc import Sequence

import streamlit as st

from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.common_pb2 import Task
from plainfit.v1.table_pb2 import ColumnReview
from plainfit_ui.frame import choices, widgets
from plainfit_ui.start.table_picker import read_upload
from plainfit_ui.start.uploads import ask

_ROLES = {
    "group": ("Groups: keep rows together by", "Such as a patient with several rows."),
    "time": ("Time: judge on later rows by", "A column of dates, or of numbers such as years."),
}
_NONE = "none"


def ask_split(me: Participant, columns: Sequence[ColumnReview], task: Task, key: str) -> Task:
    """Only those fields of a task. What is left as it was stays empty, for the services to find."""
    split = Task()
    names = {column.name: column.name for column in columns if column.name != task.target}
    with st.grid(min_column_width=260):
        for role, (label, help) in _ROLES.items():
            found = usual(columns, task).get(role)
            options = {"": f"Automatic: {found or _NONE}", _NONE: "None"} | names
            more = {"format_func": options.__getitem__, "help": help}
            setattr(split, role, choices.one(st.selectbox, label, options, "", key + role, **more))
    label = "Test rows: a second file with the same columns, which the search never reads"
    if upload := ask(label, f"{key}test-file"):
        test = read_upload(me, upload, f"{key}test")
        widgets.aside(f"{test.name}: {widgets.count(test.rows, 'test row')}")
        split.test_table_id = test.table_id
    return split


def usual(columns: Sequence[ColumnReview], task: Task) -> dict[str, str]:
    """The column for each role, where none is chosen."""
    found = {column.splits: column.name for column in columns if column.splits}
    return {role: n for role, n in found.items() if role == "time" or n not in task.inputs}


def in_words(columns: Sequence[ColumnReview], task: Task) -> str:
    group, time = (getattr(task, role) or usual(columns, task).get(role, _NONE) for role in _ROLES)
    parts = [
        *[f"on groups of {group!r} that it has not seen"] * (group != _NONE),
        *[f"on rows later by {time!r}"] * (time != _NONE),
    ]
    return f"Each formula will be judged {', and '.join(parts)}." if parts else ""
