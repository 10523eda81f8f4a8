"""The controls that make a run's plan."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit.formula.operators import DEFAULT_OPERATORS, OPERATOR_NAMES
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.common_pb2 import OwnFormula, RunPlan, SearchSettings
from plainfit.v1.table_pb2 import Table
from plainfit_ui.frame import choices, widgets
from plainfit_ui.start.knowledge_form import ask_knowledge
from plainfit_ui.start.labels_form import ask_labels
from plainfit_ui.start.method_form import PAPER, ask_method
from plainfit_ui.start.task_form import (
    ANY_FORM,
    ask_form,
    ask_task,
    ask_validation,
    scope,
    variables,
)

_SCORE, _REFIT, _START = "Score it as written", "Refit its numbers", "Start the search from it"
_MOST_SIZE = 100
OWN_FORMULA_BOX = partial(
    st.text_input,
    placeholder="a*x + b",
    help="Use the column names, with back ticks around any that has spaces or signs. "
    "Names that are not columns, such as a or Vmax, stand for numbers to be fitted.",
)


def ask_plan(me: Participant, table: Table) -> RunPlan:
    task = ask_task(me, table, multiclass=True)
    plan = RunPlan(task=task, settings=ask_form(task, "task", ANY_FORM))
    known, limits, validation, own = (st.container() for _ in range(4))
    plan.MergeFrom(ask_method(me))
    # The paper's search has its own operators and limits, and starts from random trees.
    free = plan.settings.preset != PAPER
    if not free and plan.settings.forms == ["any"]:
        del plan.settings.forms[:]
    key = scope("limits", table)
    if free:
        with known:
            plan.settings.MergeFrom(ask_knowledge(me, table, task))
            plan.settings.MergeFrom(ask_labels(task, scope("labels", table)))
        with limits.expander("Limits on the formulas", choices.made(key)):
            plan.settings.MergeFrom(_ask_limits(variables(me, table, task), key))
    with validation, ask_validation(me, table, plan.task, guess=free):
        plan.settings.MergeFrom(_ask_share(scope("task-validation", table)))
    if task.multiclass:  # A formula of one's own is for one class.
        return plan
    key = f"{scope('own', table)}{task.target}-"
    with own.expander("A formula of my own", choices.made(key)):
        text = choices.value(OWN_FORMULA_BOX, "My formula", "", f"{key}text").strip()
        uses = [_SCORE, _REFIT, *[_START] * free]
        use = choices.one(
            st.radio, "What to do with it", uses, _SCORE, f"{key}use", horizontal=True
        )
        if choices.recall(f"{key}use", use) != use:
            widgets.notes(["The paper's search starts from random trees, so yours is only scored."])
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


def _ask_limits(inputs: list[str], key: str) -> SearchSettings:
    def most(label: str, low: int, high: int, usual: int | None = None, help: str = "") -> Any:
        box = partial(st.number_input, min_value=low, max_value=high, placeholder="any", help=help)
        return choices.value(box, label, usual, key + label)

    def some(label: str, options: Sequence[str], usual: Sequence[str] = (), help: str = "") -> Any:
        return choices.several(label, options, usual, key + label, help=help)

    conditions = "`>` makes terms such as (age > 28)."
    operators = some("Operators", OPERATOR_NAMES, DEFAULT_OPERATORS, conditions)
    with st.grid(min_column_width=190):
        settings = SearchSettings(
            operators=operators,
            max_size=most("Largest size", 1, _MOST_SIZE, help="Symbols, as printed."),
            max_variables=most("Most variables", 1, 1000),
            max_terms=most(
                "Most terms",
                1,
                _MOST_SIZE,
                help="Usually 12 effects, 6 conditions, 8 leaves or 5 rules.",
            ),
            max_constants=most("Most constants", 0, _MOST_SIZE),
            digits=most("Most digits in a constant", 1, 15, help="Significant digits."),
        )
    with st.grid(min_column_width=280):
        settings.required_variables.extend(some("Required variables", inputs))
        settings.excluded_variables.extend(some("Excluded variables", inputs))
    return settings


def _ask_share(key: str) -> SearchSettings:
    share = choices.value(
        partial(st.number_input, min_value=0.0, max_value=0.5, step=0.05, format="%g"),
        "Share of the rows to keep from the search",
        None,
        f"{key}share",
        placeholder="The preset's own",
        help="From 0 to 0.5. Accuracy on new rows is then measured on those rows.",
        width=320,
    )
    return SearchSettings(validation_fraction=share)
