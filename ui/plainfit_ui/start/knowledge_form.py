"""The controls for what a person knows and the table does not hold: shape, units and form."""

import math
from functools import partial

import streamlit as st

from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.common_pb2 import SearchSettings, Task
from plainfit.v1.table_pb2 import Table
from plainfit_ui.frame import choices, widgets
from plainfit_ui.start.task_form import numeric_inputs, scope

_MOST_UNITS = 60  # boxes: more would make every redrawing slow


def ask_knowledge(me: Participant, table: Table, task: Task, key: str = "task") -> SearchSettings:
    own, settings = scope(f"{key}-knowledge", table), SearchSettings()
    # A column keeps its unit, but all the rest is known of one target.
    known = f"{own}of-{task.target}-"
    units = numeric_inputs(me, table, task, key)
    inputs, found = [name for name in units if name != task.target], any(units.values())
    with st.expander("What you know: shape, units and form", choices.made(known, f"{own}unit")):
        with st.grid(min_column_width=280):
            for names, verb in (settings.increasing, "Rises"), (settings.decreasing, "Falls"):
                how = "It may also stay level. This is proved over the columns' whole ranges."
                label = f"The target {verb.lower()} with"
                names.extend(choices.several(label, inputs, (), known + verb, help=how))
        if not task.classes:
            with st.grid(min_column_width=280):
                box = partial(st.number_input, format="%g", step=1.0, placeholder="no bound")
                labels = "It is never below", "It is never above"
                ends = [choices.value(box, label, None, known + label) for label in labels]
                if ends != [None, None]:
                    settings.bounds.extend(math.nan if end is None else end for end in ends)
        label = "Use the units that the file gives" if found else "Give units"
        if choices.value(st.checkbox, label, False, f"{own}units"):
            settings.units.update(_ask_units(units, task.target, own))
        how = (
            "The outer form. The search fills in each part, such as f, from the columns in its "
            "brackets. Other names that are not columns stand for numbers to be fitted."
        )
        line = partial(st.text_input, placeholder="f(a, b)*speed**n", help=how)
        settings.template = choices.value(line, "Template", "", f"{known}template").strip()
    if found and not settings.units:
        widgets.aside("The file gives units. To hold formulas to them, open What you know.")
    return settings


def in_words(settings: SearchSettings) -> str:
    low, high = settings.bounds or (math.nan, math.nan)
    parts = {
        f"rises with {', '.join(settings.increasing)}": settings.increasing,
        f"falls with {', '.join(settings.decreasing)}": settings.decreasing,
        f"at least {low:g}": not math.isnan(low),
        f"at most {high:g}": not math.isnan(high),
        "units": settings.units,
        settings.template: settings.template,
    }
    return "; ".join(words for words, given in parts.items() if given)


def _ask_units(found: dict[str, str], target: str, own: str) -> dict[str, str]:
    widgets.aside("Such as m, kg/m**3, degC or USD. A column without one is a pure number.")
    box, units = partial(st.text_input, placeholder="none"), dict(found)
    with st.grid(min_column_width=190):
        for name in list(found)[:_MOST_UNITS]:
            label = f"Unit of {widgets.literal(name)}"
            units[name] = choices.value(box, label, found[name], f"{own}unit-{name}").strip()
    return {name: unit or "1" for name, unit in units.items() if unit or name == target}
