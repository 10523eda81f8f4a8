"""The controls that choose a black box, and how to explain it."""

from functools import partial

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import explainer_pb2 as pb
from plainfit.v1.feedback_pb2 import ROLE_OWNER, Run
from plainfit.v1.table_pb2 import Table
from plainfit_ui.frame import choices
from plainfit_ui.start import uploads
from plainfit_ui.start.table_picker import describe, pick_table
from plainfit_ui.start.task_form import ask_task, scope

_FOREST, _BOOSTING, _OWN = "Random forest", "Gradient boosting", "My own, from a skops file"
_NEIGHBOURHOODS = {
    "continuous": "How the prediction moves as values change",
    "binary": "Which of this row's ranges matter",
}
_TABLE = "explained-table"
_PART_BYTES = 1024 * 1024


def ask_black_box(me: Participant, run: Run) -> tuple[pb.BlackBox, str] | None:
    """The recipe and its table's id, or None while a file is awaited."""
    table = describe(me, run.plan.task.table_id) if run.run_id else pick_table(me, _TABLE)
    kinds = [_FOREST, _BOOSTING, *([_OWN] if me.role == ROLE_OWNER else [])]
    kind = choices.one(st.radio, "Model to explain", kinds, _FOREST, "model", horizontal=True)
    if kind == _OWN:
        own = _ask_own(me, table, run.plan.task.target)
        return (pb.BlackBox(own=own), table.table_id) if own else None
    task, classify = run.plan.task, False
    if not run.run_id:
        task = ask_task(me, table, key="explained", text_target=True)
        if not task.inputs:
            raise PlainfitError("Choose at least one input column.")
        if any(column.numeric for column in table.columns if column.name == task.target):
            key = f"{scope('explained', table)}classify-{task.target}"
            classify = choices.value(
                st.checkbox, "The target's numbers stand for classes", False, key
            )
    recipe = pb.BlackBox(forest=task) if kind == _FOREST else pb.BlackBox(boosting=task)
    recipe.classify = classify
    return recipe, table.table_id


def ask_options(me: Participant) -> pb.ExplanationOptions:
    with st.expander("How to explain", choices.made("how-")):
        radio = partial(st.radio, format_func=_NEIGHBOURHOODS.__getitem__)
        neighbourhood = choices.one(
            radio, "What the formula tells", _NEIGHBOURHOODS, "continuous", "how-neighbourhood"
        )
        label = "Use the published method, which takes about a minute and follows no taste or limit"
        paper = me.role == ROLE_OWNER and choices.value(st.checkbox, label, False, "how-paper")
        slider = partial(st.slider, min_value=1, max_value=10, disabled=paper, width=320)
        most = choices.value(slider, "Most features", 5, "how-most")
    return pb.ExplanationOptions(
        preset="paper" if paper else "default", neighbourhood=neighbourhood, max_features=most
    )


def _ask_own(me: Participant, table: Table, target: str) -> pb.OwnModel | None:
    label = "A scikit-learn model or pipeline, saved with skops.io.dump"
    upload = uploads.ask(label, "own-model", max_upload_size=100)
    if not target:
        names, key = [column.name for column in table.columns], f"{scope('explained', table)}own"
        box = partial(st.selectbox, placeholder="None in this table")
        target = choices.one(box, "The column that it predicts", names, None, key) or ""
    if upload is None:
        return None
    # Sent once, however often the page is redrawn.
    if st.session_state.get("model-sent", ("", ""))[0] != upload.file_id:
        content = upload.read()
        parts = (
            pb.UploadModelRequest(content=content[start : start + _PART_BYTES])
            for start in range(0, len(content), _PART_BYTES)
        )
        with st.spinner("Checking the model"):
            model_id = me.explainer.UploadModel(parts, timeout=LONG_DEADLINE_SECONDS).model_id
        st.session_state["model-sent"] = (upload.file_id, model_id)
    model_id = st.session_state["model-sent"][1]
    return pb.OwnModel(model_id=model_id, table_id=table.table_id, target=target)
