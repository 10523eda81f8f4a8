"""The controls that choose a black box, and how to explain it."""

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import explainer_pb2 as pb
from plainfit.v1.feedback_pb2 import ROLE_OWNER, Run
from plainfit.v1.table_pb2 import DescribeTableRequest, Table
from plainfit_ui.frame import widgets
from plainfit_ui.start.table_picker import pick_table
from plainfit_ui.start.task_form import ask_task

_FOREST, _BOOSTING, _OWN = "Random forest", "Gradient boosting", "My own, from a skops file"
_NEIGHBOURHOODS = {
    "continuous": "How the prediction moves as values change",
    "binary": "Which of this row's ranges matter",
}
_PART_BYTES = 1024 * 1024


def ask_black_box(me: Participant, run: Run) -> tuple[pb.BlackBox, str] | None:
    """The recipe and its table's id, or None while a file is awaited."""
    table = _described(me, run.plan.task.table_id) if run.run_id else _ask_table(me)
    kinds = [_FOREST, _BOOSTING, *([_OWN] if me.role == ROLE_OWNER else [])]
    kind = st.radio("Model to explain", kinds, horizontal=True, key="model")
    if kind == _OWN:
        own = _ask_own(me, table, run.plan.task.target)
        return (pb.BlackBox(own=own), table.table_id) if own else None
    task, classify = run.plan.task, False
    if not run.run_id:
        task = ask_task(me, table, key="explained", text_target=True)
        if not task.inputs:
            raise PlainfitError("Choose at least one input column.")
        if any(column.numeric for column in table.columns if column.name == task.target):
            key = f"classify-{table.table_id}-{task.target}"
            classify = st.checkbox("The target's numbers stand for classes", key=key)
    recipe = pb.BlackBox(forest=task) if kind == _FOREST else pb.BlackBox(boosting=task)
    recipe.classify = classify
    return recipe, table.table_id


def ask_options(me: Participant) -> pb.ExplanationOptions:
    with st.expander("How to explain"):
        neighbourhood = st.radio(
            "What the formula tells", list(_NEIGHBOURHOODS), format_func=_NEIGHBOURHOODS.__getitem__
        )
        paper = me.role == ROLE_OWNER and st.checkbox(
            "Use the published method, which takes about a minute and follows no taste or limit"
        )
        most = st.slider("Most features", 1, 10, 5, disabled=paper, width=320)
    return pb.ExplanationOptions(
        preset="paper" if paper else "default", neighbourhood=neighbourhood, max_features=most
    )


def _described(me: Participant, table_id: str) -> Table:
    request = DescribeTableRequest(table_id=table_id, row_count=1)
    return me.tables.DescribeTable(request, timeout=LONG_DEADLINE_SECONDS).table


def _ask_table(me: Participant) -> Table:
    """The one in the address, if another page has sent the person here with it."""
    if "table" not in st.query_params:
        return pick_table(me, "explained-table")
    table = _described(me, st.query_params["table"])
    if (target := st.query_params.get("target")) in [column.name for column in table.columns]:
        table.usual_target = str(target)
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.aside(f"{table.name}, {widgets.count(table.rows, 'row')}", width="content")
        st.button("Choose another table", on_click=_forget_table)
    return table


def _ask_own(me: Participant, table: Table, target: str) -> pb.OwnModel | None:
    upload = st.file_uploader(
        "A scikit-learn model or pipeline, saved with skops.io.dump",
        key="own-model",
        max_upload_size=100,
    )
    names = [column.name for column in table.columns]
    target = target or (
        st.selectbox("The column that it predicts", names, None, placeholder="None in this table")
        or ""
    )
    if upload is None:
        return None
    # Sent once, however often the page is redrawn.
    if st.session_state.get("model-sent", ("", ""))[0] != upload.file_id:
        content = upload.getvalue()
        parts = (
            pb.UploadModelRequest(content=content[start : start + _PART_BYTES])
            for start in range(0, len(content), _PART_BYTES)
        )
        with st.spinner("Checking the model"):
            model_id = me.explainer.UploadModel(parts, timeout=LONG_DEADLINE_SECONDS).model_id
        st.session_state["model-sent"] = (upload.file_id, model_id)
    model_id = st.session_state["model-sent"][1]
    return pb.OwnModel(model_id=model_id, table_id=table.table_id, target=target)


def _forget_table() -> None:
    st.query_params.pop("table", "")
