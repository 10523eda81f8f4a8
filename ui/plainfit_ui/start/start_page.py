"""From a table to a running search, and the list of earlier runs."""

import secrets

import streamlit as st

from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.pages import all_pages
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.common_pb2 import RunPlan
from plainfit.v1.feedback_pb2 import ListRunsRequest, Run, StartRunRequest
from plainfit.v1.table_pb2 import Table
from plainfit_ui.frame import choices, navigation, widgets
from plainfit_ui.start.plan_form import ask_plan, check_filled_in
from plainfit_ui.start.table_picker import pick_table
from plainfit_ui.start.task_form import scope

_RECENT_RUNS = 5


def show(me: Participant) -> None:
    widgets.heading("Find a formula that you can read", 1)
    widgets.aside(
        "Plainfit searches for short formulas that predict one column of your table. "
        "While it does, it asks which of two you find easier to read, and learns your taste."
    )
    widgets.fetch_typesetter()
    with st.container(), widgets.plainly("start"):
        _new_run(me)
    recent = me.feedback.ListRuns(ListRunsRequest(page_size=_RECENT_RUNS))
    if recent.runs:
        widgets.heading("Earlier searches", 3)
        _list(list(recent.runs))
    if recent.next_page_token and (older := st.expander("Older", on_change="rerun")).open:
        rest = ListRunsRequest(page_token=recent.next_page_token)
        with older:
            _list(list(all_pages(me.feedback.ListRuns, rest).runs))


def start_run(me: Participant, plan: RunPlan) -> None:
    # The id changes only once a run has started, so a double click starts one run.
    request_id = st.session_state.setdefault("request_id", secrets.token_hex())
    with st.spinner("Preparing the table"):
        request = StartRunRequest(plan=plan, request_id=request_id)
        run = me.feedback.StartRun(request, timeout=LONG_DEADLINE_SECONDS).run
    navigation.go(navigation.QUESTIONS, run.run_id)
    del st.session_state["request_id"]
    st.rerun()


def _new_run(me: Participant) -> None:
    widgets.heading("1. Choose a table", 3)
    with st.container():
        table = pick_table(me)
    widgets.heading("2. Say what to predict", 3)
    plan = ask_plan(me, table)
    if not next(column.numeric for column in table.columns if column.name == plan.task.target):
        _offer_explanation(table)
    if st.button("Start", key="start", type="primary", width=200):
        check_filled_in(plan)
        start_run(me, plan)


def _offer_explanation(table: Table) -> None:
    def go() -> None:
        choices.copy("table-", "explained-table-")
        choices.copy(scope("task", table), scope("explained", table))
        navigation.go(navigation.EXPLAIN)

    st.button("Explain a model of it", on_click=go, type="tertiary")


def _list(runs: list[Run]) -> None:
    for run in runs:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Open", key=f"open-{run.run_id}", on_click=navigation.resume, args=(run,))
            when = run.active_time.ToDatetime().strftime("%d %b %Y, %H:%M UTC")
            answers = widgets.count(run.answers, "answer")
            widgets.aside(f"{run.plan.task.target} in {run.table_name} · {answers} · {when}")
