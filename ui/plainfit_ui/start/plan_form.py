"""The controls that make a run's plan."""

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit.formula.operators import DEFAULT_OPERATORS, OPERATOR_NAMES
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.common_pb2 import OwnFormula, RunPlan, SearchSettings
from plainfit.v1.table_pb2 import Table
from plainfit_ui.start.method_form import PAPER, ask_method
from plainfit_ui.start.task_form import ask_task, variables

OWN_FORMULA_HELP = (
    "Use the column names, with back ticks around any that has spaces or signs. "
    "Short names that are not columns, such as a or k1, stand for numbers to be fitted."
)
_SCORE, _REFIT, _START = "Score it as written", "Refit its numbers", "Start the search from it"
_USUAL_SIZE, _MOST_SIZE = 40, 100


def ask_plan(me: Participant, table: Table) -> RunPlan:
    task = ask_task(me, table)
    plan = RunPlan(task=task)
    limits, own = st.container(), st.container()
    plan.MergeFrom(ask_method(me))
    # The paper's search has its own operators and limits, and starts from random trees.
    free = plan.settings.preset != PAPER
    if free:
        with limits.expander("Limits on the formulas"):
            plan.settings.MergeFrom(_ask_settings(variables(me, table, task)))
    with own.expander("A formula of my own"):
        text = st.text_input("My formula", placeholder="a*x + b", help=OWN_FORMULA_HELP).strip()
        use = st.radio("What to do with it", [_SCORE, _REFIT, *[_START] * free], horizontal=True)
    if text:
        plan.own_formula.CopyFrom(OwnFormula(text=text, refit=use == _REFIT))
        plan.settings.start_from.extend([text] if use == _START else [])
    return plan


def check_filled_in(plan: RunPlan) -> None:
    """To the services, an empty list means the default; on this form it is an oversight."""
    if not plan.task.inputs:
        raise PlainfitError("Choose at least one input column.")
    if not plan.settings.operators and plan.settings.preset != PAPER:
        raise PlainfitError("Choose at least one operator, under Limits on the formulas.")


def _ask_settings(inputs: list[str]) -> SearchSettings:
    operators = st.multiselect(
        "Operators", OPERATOR_NAMES, DEFAULT_OPERATORS, help="`>` makes terms such as (age > 28)."
    )
    size, most, required, excluded = st.columns([1, 1, 2, 2])
    return SearchSettings(
        operators=operators,
        max_size=size.number_input(
            "Largest size", 1, _MOST_SIZE, _USUAL_SIZE, help="Symbols, as printed."
        ),
        max_variables=most.number_input("Most variables", 1, 1000, None, placeholder="any"),
        required_variables=required.multiselect("Required variables", inputs, key="required"),
        excluded_variables=excluded.multiselect("Excluded variables", inputs, key="excluded"),
    )
