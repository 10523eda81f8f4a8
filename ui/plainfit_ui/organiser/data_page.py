"""What the deployment keeps of the owner's, and deleting it."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.pages import all_pages
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import explainer_pb2 as explainer
from plainfit.v1 import feedback_pb2 as feedback
from plainfit.v1 import table_pb2
from plainfit.v1.common_pb2 import Deletion
from plainfit_ui.frame import navigation, widgets
from plainfit_ui.frame.confirmation import confirm_deletion
from plainfit_ui.start import table_picker

_ON_A_PAGE = 20
_PATIENT: dict[str, Any] = {"timeout": LONG_DEADLINE_SECONDS}


class _Item(NamedTuple):
    key: str
    name: str
    facts: str
    delete: Callable[[], Deletion]


def show(me: Participant) -> None:
    widgets.heading("Your data", 1)
    widgets.aside(
        "Everything here stays until you delete it, which also overwrites it on disk. "
        "A study is deleted on its own page."
    )
    for title, items, with_it in (
        ("Tables", _tables, ", with every search, answer and explanation on it"),
        ("Searches", _runs, ", with its answers, results and explanations"),
        ("Uploaded models", _models, ", with its explanations"),
        ("Explanations", _explanations, ""),
    ):
        widgets.heading(title, 3)
        with st.container(key=f"kept-{title}"), widgets.plainly(title):
            _list(title, items(me), with_it)


def _list(title: str, items: Sequence[_Item], with_it: str) -> None:
    if not items:
        widgets.aside("None.")
    pages = math.ceil(len(items) / _ON_A_PAGE)
    start = _ON_A_PAGE * (st.pagination(pages, key=f"{title}-{pages}") - 1) if pages > 1 else 0
    for item in items[start : start + _ON_A_PAGE]:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            if st.button("Delete", key=f"delete-{item.key}"):
                forget = partial(_forget, item.key)
                confirm_deletion(f"{item.name} is deleted{with_it}.", item.delete, forget)
            widgets.aside(f"{item.name} · {item.facts}")


def _forget(key: str) -> None:
    table_picker.forget(key)
    navigation.go(navigation.DATA)  # The menu's run may have gone with it.


def _added(me: Participant) -> Sequence[table_pb2.Table]:
    return all_pages(me.tables.ListTables, table_pb2.ListTablesRequest(), **_PATIENT).tables


def _tables(me: Participant) -> list[_Item]:
    def delete(key: str) -> Deletion:
        request = feedback.DeleteTableRequest(table_id=key)
        return me.feedback.DeleteTable(request, **_PATIENT).deletion

    return [
        _Item(
            table.table_id,
            table.name,
            f"{widgets.count(table.rows, 'row')}, {widgets.count(len(table.columns), 'column')}",
            partial(delete, table.table_id),
        )
        for table in _added(me)
    ]


def _runs(me: Participant) -> list[_Item]:
    def delete(key: str) -> Deletion:
        return me.feedback.DeleteRun(feedback.DeleteRunRequest(run_id=key), **_PATIENT).deletion

    return [
        _Item(
            run.run_id,
            f"The search for {run.plan.task.target} in {run.table_name}",
            f"{widgets.count(run.answers, 'answer')} · "
            f"{run.active_time.ToDatetime():%d %b %Y, %H:%M} UTC",
            partial(delete, run.run_id),
        )
        for run in all_pages(me.feedback.ListRuns, feedback.ListRunsRequest()).runs
    ]


def _models(me: Participant) -> list[_Item]:
    def delete(key: str) -> Deletion:
        request = explainer.DeleteModelRequest(model_id=key)
        return me.explainer.DeleteModel(request, **_PATIENT).deletion

    listed = all_pages(me.explainer.ListModels, explainer.ListModelsRequest(), **_PATIENT)
    return [
        _Item(
            model.model_id,
            model.name or f"Model {model.model_id}",
            f"{math.ceil(model.bytes / 1000):,} kB",
            partial(delete, model.model_id),
        )
        for model in listed.models
    ]


def _explanations(me: Participant) -> list[_Item]:
    def delete(key: str) -> Deletion:
        request = explainer.DeleteExplanationRequest(explanation_id=key)
        return me.explainer.DeleteExplanation(request, **_PATIENT).deletion

    examples = me.tables.ListBuiltinTables(table_pb2.ListBuiltinTablesRequest()).tables
    names = {table.table_id: table.name for table in (*examples, *_added(me))}
    request, items = explainer.ListExplanationsRequest(), []
    for each in all_pages(me.explainer.ListExplanations, request, **_PATIENT).explanations:
        kind = str(each.black_box.WhichOneof("model"))
        task = getattr(each.black_box, kind)
        table = names.get(task.table_id, "a table")
        name = f"The explanation of row {each.request.row + 1} of {table}"
        facts = f"{'your model' if kind == 'own' else kind} for {task.target or 'its target'}"
        items.append(_Item(each.explanation_id, name, facts, partial(delete, each.explanation_id)))
    return items
