"""What the deployment keeps of the owner's, and deleting it."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import streamlit as st
from google.protobuf.timestamp_pb2 import Timestamp

from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.formulas import noun_of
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
_STATES = {
    feedback.RUN_STATE_ASKING: "open",
    feedback.RUN_STATE_FINISHING: "finishing",
    feedback.RUN_STATE_FINISHED: "finished",
    feedback.RUN_STATE_FAILED: "failed",
}


class _Item(NamedTuple):
    key: str
    name: str
    facts: str
    time: Timestamp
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
            when = f"{item.time.ToDatetime():%d %b %Y, %H:%M:%S} UTC"
            widgets.aside(f"{item.name} · {item.facts} · {when}")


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
            table.stored_time,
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
            f"{noun_of(run.plan.settings)}, "
            f"{run.plan.settings.preset or 'default'} preset · "
            f"{_STATES[run.state]}, {widgets.count(run.answers, 'answer')}",
            run.active_time,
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
            model.stored_time,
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
        name = f"The explanation of {_scope(each.request)} {names.get(task.table_id, 'a table')}"
        model = (task.name or "your model") if kind == "own" else kind
        state = "under way" if each.under_way else each.failure.rstrip(".") or "ready"
        facts = f"{model} for {task.target or 'its target'}{_how(each.request.options)} · {state}"
        key = each.explanation_id
        items.append(_Item(key, name, facts, each.stored_time, partial(delete, key)))
    return items


def _scope(request: explainer.RequestExplanationRequest) -> str:
    if request.whole_model:
        return "the whole model on"
    if request.row_count:
        return f"up to {widgets.count(request.row_count, 'row')} from row {request.row + 1} of"
    return f"row {request.row + 1} of"


def _how(options: explainer.ExplanationOptions) -> str:
    """What tells apart several explanations of one row."""
    parts = {
        "the published method": options.preset == "paper",
        f"{options.neighbourhood} neighbourhood": options.neighbourhood not in ("", "possible"),
        f"at most {widgets.count(options.max_features, 'feature')}": options.max_features,
        f"class {options.class_name}": options.HasField("class_name"),
        f"changing {', '.join(each.feature for each in options.vary)}": options.vary,
        f"to reach {options.to_class or 'a range'}": options.WhichOneof("to"),
    }
    return "".join(f", {words}" for words, given in parts.items() if given)
