"""The controls that make a run's plan."""

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit.formula.operators import DEFAULT_OPERATORS, OPERATOR_NAMES
from plainfit.v1.common_pb2 import OwnFormula, RunPlan, SearchSettings, Task
from plainfit.v1.table_pb2 import Table

OWN_FORMULA_HELP = (
    "Use the column names, with back ticks around any that has spaces or signs. "
    "Short names that are not columns, such as a or k1, stand for numbers to be fitted."
)
_SCORE, _REFIT, _START = "Score it as written", "Refit its numbers", "Start the search from it"
_USUAL_SIZE = 40


def ask_plan(table: Table) -> RunPlan:
    names = [column.name for column in table.columns]
    numeric = [column.name for column in table.columns if column.numeric]
    usual = table.usual_target or (numeric or names)[-1]
    left, right = st.columns([1, 3], gap="large")
    target = left.selectbox(
        "Target: the column to predict", names, names.index(usual), key=f"target-{table.table_id}"
    )
    others = [name for name in names if name != target]
    inputs = right.multiselect(
        "Inputs: the columns to predict it from",
        others,
        others,
        key=f"in-{table.table_id}-{target}",
        wrap=True,
    )
    plan = RunPlan(task=Task(table_id=table.table_id, target=target, inputs=inputs))
    with st.expander("Limits on the formulas"):
        plan.settings.CopyFrom(_ask_settings(inputs))
    with st.expander("A formula of my own"):
        text = st.text_input("My formula", placeholder="a*x + b", help=OWN_FORMULA_HELP).strip()
        use = st.radio("What to do with it", [_SCORE, _REFIT, _START], horizontal=True)
    if text:
        plan.own_formula.CopyFrom(OwnFormula(text=text, refit=use == _REFIT))
        plan.settings.start_from.extend([text] if use == _START else [])
    return plan


def check_filled_in(plan: RunPlan) -> None:
    """To the services, an empty list means the default; on this form it is an oversight."""
    if not plan.task.inputs:
        raise PlainfitError("Choose at least one input column.")
    if not plan.settings.operators:
        raise PlainfitError("Choose at least one operator, under Limits on the formulas.")


def _ask_settings(inputs: list[str]) -> SearchSettings:
    operators = st.multiselect(
        "Operators", OPERATOR_NAMES, DEFAULT_OPERATORS, help="`>` makes terms such as (age > 28)."
    )
    size, most, required, excluded = st.columns([1, 1, 2, 2])
    return SearchSettings(
        operators=operators,
        max_size=size.number_input(
            "Largest size", 1, 1000, _USUAL_SIZE, help="Numbers, names and operators, as printed."
        ),
        max_variables=most.number_input("Most variables", 1, 1000, None, placeholder="any"),
        required_variables=required.multiselect("Required variables", inputs, key="required"),
        excluded_variables=excluded.multiselect("Excluded variables", inputs, key="excluded"),
    )
