"""A formula that mimics a random forest near one row."""

import streamlit as st

from plainfit.runtime.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.formulas import from_wire
from plainfit.runtime.participant import Participant
from plainfit.v1 import explainer_pb2 as pb
from plainfit.v1.feedback_pb2 import GetRunRequest, Run
from plainfit.v1.table_pb2 import DescribeTableRequest
from plainfit_ui import downloads, navigation, widgets


def show(me: Participant, run_id: str) -> None:
    run = me.feedback.GetRun(GetRunRequest(run_id=run_id)).run
    task = run.plan.task
    widgets.heading(f"Explain one prediction of {task.target}")
    widgets.aside(
        "A random forest is accurate but cannot be read. Plainfit trains one on your table, "
        "then finds a formula in your taste that behaves like it near the row that you choose."
    )
    asked = navigation.number_in_address("row") or 1
    request = DescribeTableRequest(table_id=task.table_id, first_row=asked - 1, row_count=1)
    described = me.tables.DescribeTable(request, timeout=LONG_DEADLINE_SECONDS)
    last = described.table.rows
    st.number_input(
        f"Row, from 1 to {last:,}", 1, last, min(asked, last), key="row", width=220, on_change=_keep
    )
    widgets.rows(described)
    with st.container():
        explanation = _explain(me, run, asked - 1)
    formula = from_wire(explanation.formula)
    with st.container(key="card-explanation", border=True):
        st.html(f'<span class="plain-tag">Near row {asked:,}</span>')
        widgets.typeset(formula, with_fills=run.has_gaps)
        widgets.figures(
            {
                "The forest predicts": f"{explanation.black_box_prediction:.5g}",
                "The formula gives": f"{explanation.formula_prediction:.5g}",
                "Fidelity: R² against the forest, nearby": widgets.score(explanation.fidelity),
            }
        )
    widgets.notes(explanation.notes)
    downloads.offer(formula)


def _keep() -> None:
    st.query_params["row"] = str(st.session_state["row"])


def _explain(me: Participant, run: Run, row: int) -> pb.Explanation:
    black_box = pb.AddBlackBoxRequest(black_box=pb.BlackBox(forest=run.plan.task))
    request = pb.RequestExplanationRequest(
        black_box_id=me.explainer.AddBlackBox(
            black_box, timeout=LONG_DEADLINE_SECONDS
        ).black_box_id,
        row=row,
        run_id=run.run_id,
        min_taste_version=run.taste_version,
    )
    wanted = pb.GetExplanationRequest(
        explanation_id=me.explainer.RequestExplanation(request).explanation_id
    )

    def poll() -> pb.Explanation | None:
        reply = me.explainer.GetExplanation(wanted)
        return reply.explanation if reply.HasField("explanation") else None

    return widgets.wait_for(poll, "Training the forest and fitting a formula to it")
