"""Why a black box predicts what it does: for one row, for many, or as a whole."""

from functools import partial

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import explainer_pb2 as pb
from plainfit.v1.feedback_pb2 import ROLE_OWNER, GetRunRequest, Run
from plainfit.v1.table_pb2 import Table
from plainfit_ui.explain import explain_form, jobs, results
from plainfit_ui.frame import choices, navigation, widgets

_ONE, _MANY, _WHOLE = "One row", "Many rows", "The whole model"
_USUAL_ROWS, _MOST_ROWS = 50, 1000


def show(me: Participant, run_id: str) -> None:
    """With no run, the person chooses a table here, and no taste is followed."""
    run = me.feedback.GetRun(GetRunRequest(run_id=run_id)).run if run_id else Run()
    widgets.heading(f"Explain a model{f' of {run.plan.task.target}' if run_id else ''}")
    widgets.aside(
        "A model such as a random forest is accurate but cannot be read. Plainfit gives its "
        "reasons, what would change its mind, and a formula that mimics it"
        f"{', in your taste' if run_id else ''}."
    )
    with st.expander("Choose the model" if run_id else "Choose the table and the model"):
        chosen = explain_form.ask_black_box(me, run)
        options = explain_form.ask_options(me)
    if chosen is None:
        widgets.aside("Upload your model above.")
        return
    black_box, table = chosen
    added = pb.AddBlackBoxRequest(black_box=black_box, run_id=run_id)
    request = pb.RequestExplanationRequest(
        black_box_id=me.explainer.AddBlackBox(added, timeout=LONG_DEADLINE_SECONDS).black_box_id,
        options=options,
        run_id=run_id,
        min_taste_version=run.taste_version,
    )
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        _ask_scope(me, table, request)
    own = f"asked-{request.black_box_id}-"
    explain_form.add_chosen(request.options, own, changes=not request.WhichOneof("scope"))
    try:
        if (made := jobs.result(me, request)) is None:
            return
    except PlainfitError:
        if request.options.vary:  # Its controls stand under a result, and there is none.
            st.button("Let every feature change", on_click=choices.drop, args=(f"{own}vary",))
        raise
    key, reply = made
    found = (
        reply.model
        if request.whole_model
        else reply.rows
        if request.row_count
        else reply.explanation
    )
    with controls:
        usual = "The usual one" if request.whole_model else "The predicted one"
        explain_form.ask_class(found.black_box, own, usual)
    if request.whole_model:
        results.whole_model(me, key, reply.model)
    elif request.row_count:
        results.many_rows(reply.rows)
    else:
        results.one_row(me, key, reply.explanation, table, request.row, own)


def _ask_scope(me: Participant, table: Table, request: pb.RequestExplanationRequest) -> None:
    scope, rows = _ONE, table.rows
    if me.role == ROLE_OWNER:
        scope = choices.one(
            st.radio, "Explain", (_ONE, _MANY, _WHOLE), _ONE, "scope", horizontal=True
        )
    if scope == _WHOLE:
        request.whole_model = True
        return
    box = partial(st.number_input, min_value=1, max_value=rows, width=170)
    asked = min(navigation.number_in_address("row") or 1, rows)
    label = f"{'Row' if scope == _ONE else 'First row'}, from 1 to {rows:,}"
    request.row = choices.value(box, label, asked, f"explained-row-{table.table_id}") - 1
    if scope == _MANY:
        request.row_count = choices.value(
            box, "How many", _USUAL_ROWS, "count", max_value=_MOST_ROWS
        )
