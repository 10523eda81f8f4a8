"""The controls that choose a target and its inputs."""

import streamlit as st

from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.pages import all_pages
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.common_pb2 import Task
from plainfit.v1.table_pb2 import ColumnReview, ReviewTableRequest, Table
from plainfit_ui.frame import widgets

_ROWS_IN_VIEW, _MOST_LISTED = 12, 300


def ask_task(
    me: Participant, table: Table, key: str = "task", *, text_target: bool = False
) -> Task:
    """The target and the inputs, above what was read of each column."""
    names = [column.name for column in table.columns]
    usable = [c for c in _review(me, table, "", key) if not c.left_out]
    likely = [c.name for c in usable if text_target or c.kind == "number"]
    left, right = st.columns([1, 3])
    target = left.selectbox(
        "Target: the column to predict",
        names,
        names.index(table.usual_target or (likely or names)[-1]),
        key=f"{key}-target-{table.table_id}",
    )
    inputs = right.multiselect(
        "Inputs: the columns to predict it from",
        [name for name in names if name != target],
        [column.name for column in usable if column.name != target],
        key=f"{key}-inputs-{table.table_id}-{target}",
        wrap=True,
    )
    task = Task(table_id=table.table_id, target=target, inputs=inputs)
    _show_columns(_review(me, table, target, key), task)
    return task


def variables(me: Participant, table: Table, task: Task, key: str = "task") -> list[str]:
    """What formulas call the task's inputs."""
    called = {column.name: column.variable for column in _review(me, table, "", key)}
    return [called[name] for name in task.inputs]


def _review(me: Participant, table: Table, target: str, key: str) -> list[ColumnReview]:
    """Kept between redraws: one review without a target, and one for the newest target."""
    request = ReviewTableRequest(table_id=table.table_id, target=target)
    slot = f"{key}-review-{bool(target)}"
    if st.session_state.get(slot, [None])[0] != request:
        reply = all_pages(me.tables.ReviewTable, request, timeout=LONG_DEADLINE_SECONDS)
        st.session_state[slot] = (request, reply)
    return list(st.session_state[slot][1].columns)


def _show_columns(columns: list[ColumnReview], task: Task) -> None:
    inputs = set(task.inputs)

    def use(column: ColumnReview) -> str:
        if column.name in inputs:
            return "input" if column.variable == column.name else f"input, as {column.variable}"
        if column.name == task.target:
            return "target"
        return f"left out: {column.left_out or 'as you asked'}"

    widgets.notes([c.warning for c in columns if c.warning and c.name in inputs])
    unused = [c for c in columns if c.left_out and c.name not in inputs and c.name != task.target]
    if len(columns) > _MOST_LISTED:
        columns = sorted(columns, key=lambda c: (use(c) == "input", not c.missing))[:_MOST_LISTED]
    plain = not unused and all(c.kind == "number" and not c.missing for c in columns)
    summary = "all numbers, none missing" if plain else f"{len(unused) or 'none'} left out"
    with st.expander(f"The columns as they were read: {summary}", expanded=not plain):
        if unused:
            widgets.aside("To use a column that is left out, add it to the inputs.")
        with st.container(height=420 if len(columns) > _ROWS_IN_VIEW else "content", border=False):
            widgets.table(
                ("Column", "Kind", "Missing", "Use"),
                ((c.name, c.kind, f"{c.missing:,}", use(c)) for c in columns),
            )
