"""The controls that choose a black box, and how to explain it."""

from functools import partial

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import explainer_pb2 as pb
from plainfit.v1.feedback_pb2 import ROLE_OWNER, Run
from plainfit.v1.table_pb2 import Table
from plainfit_ui.frame import choices, widgets
from plainfit_ui.start import uploads
from plainfit_ui.start.table_picker import describe, pick_table
from plainfit_ui.start.task_form import ask_task, scope

_FOREST, _BOOSTING, _OWN = "Random forest", "Gradient boosting", "My own, from a file"
_NEIGHBOURHOODS = {
    "possible": "What happens as a few values change to others from the table",
    "continuous": "How the prediction moves as all values drift",
    "binary": "Which of this row's ranges matter",
}
_EITHER = "Either way"
_WAYS = {_EITHER: "", "Only down": "down", "Only up": "up"}
_TABLE = "explained-table"
_PART_BYTES = 1024 * 1024


def ask_black_box(me: Participant, run: Run) -> tuple[pb.BlackBox, Table] | None:
    """The recipe and its table, or None while a file is awaited."""
    table = describe(me, run.plan.task.table_id) if run.run_id else pick_table(me, _TABLE)
    kinds = [_FOREST, _BOOSTING, *([_OWN] if me.role == ROLE_OWNER else [])]
    kind = choices.one(st.radio, "Model to explain", kinds, _FOREST, "model", horizontal=True)
    if kind == _OWN:
        own = _ask_own(me, table, run.plan.task.target)
        return (pb.BlackBox(own=own), table) if own else None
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
    return recipe, table


def ask_options(me: Participant) -> pb.ExplanationOptions:
    with st.expander("How to explain", choices.made("how-")):
        radio = partial(st.radio, format_func=_NEIGHBOURHOODS.__getitem__)
        neighbourhood = choices.one(
            radio, "What the formula tells", _NEIGHBOURHOODS, "possible", "how-neighbourhood"
        )
        label = "Use the published method, which takes minutes and follows no taste or limit"
        paper = me.role == ROLE_OWNER and choices.value(st.checkbox, label, False, "how-paper")
        slider = partial(st.slider, min_value=1, max_value=10, disabled=paper, width=320)
        most = choices.value(slider, "Most features", 5, "how-most")
        label = "Threshold: the output, or second class's probability, from which it says yes"
        looks = {"format": "%g", "width": 480, "placeholder": "The model's own"}
        threshold = choices.value(st.number_input, label, None, "how-threshold", **looks)
    return pb.ExplanationOptions(
        preset="paper" if paper else "default",
        neighbourhood=neighbourhood,
        max_features=most,
        threshold=threshold,
    )


def _ask_own(me: Participant, table: Table, target: str) -> pb.OwnModel | None:
    label = "A model saved by skops, XGBoost or LightGBM, or as ONNX"
    upload = uploads.ask(label, "own-model", max_upload_size=100)
    if not target:
        names, key = [column.name for column in table.columns], f"{scope('explained', table)}own"
        box = partial(st.selectbox, placeholder="None in this table")
        target = choices.one(box, "The column that it predicts", names, None, key) or ""
    label, key = "Gap code: the number that it takes for a gap", f"{scope('explained', table)}gap"
    box = partial(st.selectbox, placeholder="Not stated", accept_new_options=True, width=320)
    code = choices.one(box, label, ["nan", "-999", "-9999", "-1"], None, key)
    try:
        gap_code = None if code is None else float(code)
    except ValueError:
        raise PlainfitError("Give the gap code as a number, or as nan if there is none.") from None
    if upload is None:
        return None
    # Sent once, however often the page is redrawn.
    sent, model_id = choices.recall("model-sent", ("", ""))
    if sent != upload.file_id:
        content = upload.read()
        parts = (
            pb.UploadModelRequest(content=content[start : start + _PART_BYTES], name=upload.name)
            for start in range(0, len(content), _PART_BYTES)
        )
        with st.spinner("Checking the model"):
            model_id = me.explainer.UploadModel(parts, timeout=LONG_DEADLINE_SECONDS).model_id
        choices.keep("model-sent", [upload.file_id, model_id])
    return pb.OwnModel(
        model_id=model_id,
        table_id=table.table_id,
        target=target,
        name=upload.name,
        gap_code=gap_code,
    )


def ask_class(report: pb.BlackBoxReport, own: str, usual: str) -> None:
    if report.classes:
        box = partial(st.selectbox, placeholder=usual, width=220)
        choices.one(box, "Class", list(report.classes), None, f"{own}class")


def ask_changes(explanation: pb.Explanation, table: Table, own: str) -> None:
    """They are drawn under the result that they shape, and `add_chosen` reads them."""
    classes = list(explanation.black_box.classes)
    with st.expander("What may change, and to what end", not explanation.outlook):
        names = sorted(share.name for share in explanation.contributions)
        varied = choices.several(
            "Features that may change", names, [], f"{own}vary", placeholder="All"
        )
        for name in (c.name for c in table.columns if c.numeric and c.name in varied):
            key = f"{own}way-{name}"
            choices.one(st.radio, widgets.literal(name), _WAYS, _EITHER, key, horizontal=True)
        with st.container(horizontal=True):
            if classes:
                box = partial(st.selectbox, placeholder="Any other", width=220)
                choices.one(box, "The class to reach", classes, None, f"{own}to")
            first = "Or a prediction of at least" if classes else "A prediction of at least"
            for end, label in (("low", first), ("high", "and at most")):
                looks = {"format": "%g", "width": 220, "placeholder": "No limit"}
                choices.value(st.number_input, label, None, own + end, **looks)


def add_chosen(options: pb.ExplanationOptions, own: str, *, changes: bool) -> None:
    if (class_name := choices.recall(f"{own}class", None)) is not None:
        options.class_name = class_name
    if not changes:
        return
    for name in choices.recall(f"{own}vary", list[str]()):
        options.vary.add(feature=name, direction=_WAYS[choices.recall(f"{own}way-{name}", _EITHER)])
    ends: list[float | None] = [choices.recall(own + end, None) for end in ("low", "high")]
    if given := sorted(end for end in ends if end is not None):
        low, high = given if given[1:] else ends
        options.to_range.CopyFrom(pb.NumberRange(low=low, high=high))
    elif (to := choices.recall(f"{own}to", None)) is not None:
        options.to_class = to
