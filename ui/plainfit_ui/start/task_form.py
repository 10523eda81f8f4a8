"""The controls that choose a target and its inputs."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from plainfit.errors import PlainfitError
from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.pages import all_pages
from plainfit.runtime.rpc.participant import Participant
from plainfit.runtime.rpc.scores import MOST_CLASSES_IN_A_RUN
from plainfit.v1.common_pb2 import SearchSettings, Task
from plainfit.v1.table_pb2 import ColumnReview, ReviewTableRequest, Table
from plainfit_ui.frame import choices, widgets
from plainfit_ui.start import split_form

_FEW = 10  # different numbers, which may be codes of classes
_ROWS_IN_VIEW, _MOST_LISTED = 12, 300
_ROLES = {
    "exposure": (
        "Exposure: what each count was taken over",
        "Such as years insured. The formula is then a rate, multiplied by this column.",
    ),
    "weight": (
        "Weights: how much each row counts",
        "Whole numbers count rows. Other numbers say how much each row matters to the fit.",
    ),
}
ANY_FORM = "Any of them"


def ask_task(
    me: Participant,
    table: Table,
    key: str = "task",
    *,
    text_target: bool = False,
    multiclass: bool = False,
) -> Task:
    """The target and the inputs, above what was read of each column."""
    names = [column.name for column in table.columns]
    usable = [c for c in _review(me, table, "", key) if not c.left_out]
    likely = [c.name for c in usable if text_target or c.kind == "number"]
    left, right = st.columns([1, 3])
    own = scope(key, table)
    # A guess that was left standing is as good as a choice, for as long as it makes sense.
    usual = table.usual_target or choices.recall(f"{own}guess", "")
    if not table.usual_target and usual not in likely:
        usual = (likely or names)[-1]
        choices.keep(f"{own}guess", usual)
    earlier = choices.recall(f"{own}target", None)
    # Never another column in its place, unasked.
    lost = earlier is not None and earlier not in names
    label = "Target: the column to predict"
    target = choices.one(left.selectbox, label, names, None if lost else usual, f"{own}target")
    if target is None:
        raise PlainfitError(f"The table now has no column {earlier!r}; choose the target again.")
    with right:
        others = [name for name in names if name != target]
        inputs = _ask_inputs(others, [c.name for c in usable if c.name != target], own)
    task = Task(table_id=table.table_id, target=target, inputs=inputs)
    columns = _review(me, table, target, key)
    if not text_target:
        review = next(c for c in columns if c.name == target)
        _ask_classes(review, task, f"{own}{target}-", multiclass)
        _ask_roles(columns, task, f"{own}{target}-role-")
    _show_columns(columns, task)
    return task


def _ask_classes(target: ColumnReview, task: Task, key: str, multiclass: bool) -> None:
    """Text is classes. Numbers are if they have two values, and either guess can be overruled."""
    if not (names := list(target.classes)) or (target.kind == "number" and len(names) > _FEW):
        return
    task.classes = True
    if target.kind == "number" or names == ["False", "True"]:
        label, usual = "Treat the target as classes, and not as a number", len(names) == 2
        task.classes = choices.value(st.checkbox, label, usual, f"{key}classes")
    if task.classes and multiclass and 2 < len(names) <= MOST_CLASSES_IN_A_RUN:
        label = f"Predict which of the {len(names)} classes a row is, with a formula for each"
        task.multiclass = choices.value(st.checkbox, label, True, f"{key}multiclass")
    if task.classes and not task.multiclass:
        label = "The class whose probability to predict"
        task.positive = choices.one(st.selectbox, label, names, names[-1], f"{key}class", width=320)
        others = "the other" if len(names) == 2 else "all the others"
        widgets.aside(
            f"{target.name} has {len(names)} values, so it is treated as classes: "
            f"{task.positive!r} against {others}."
        )


def _ask_roles(columns: list[ColumnReview], task: Task, key: str) -> None:
    names = [c.name for c in columns if c.kind == "number" and c.name != task.target]
    with st.expander("Exposure and weights", choices.made(key)), st.grid(min_column_width=260):
        for role, (label, help) in _ROLES.items():
            if role == "weight" or not task.classes:
                more = {"format_func": lambda name: name or "None", "help": help}
                setattr(
                    task,
                    role,
                    choices.one(st.selectbox, label, ["", *names], "", key + role, **more),
                )
    task.inputs[:] = [name for name in task.inputs if name not in (task.exposure, task.weight)]


def ask_form(task: Task, key: str, usual: str = "") -> SearchSettings:
    """The form of the models, and for classes any demand for sensitivity."""
    labels = {
        "A formula for the log-odds" if task.classes else "A formula": [],
        **({"A card of points, to use on paper": ["card"]} if task.classes else {}),
        "A decision tree": ["tree"],
        "Rules or a checklist" if task.classes else "Rules": ["rules"],
        ANY_FORM: ["any"],
    }
    own = f"{key}-form{'' if task.classes else '-number'}"
    label = choices.one(
        st.radio, "Form", list(labels), usual or next(iter(labels)), own, horizontal=True
    )
    settings = SearchSettings(forms=labels[label])
    if task.classes and not task.multiclass:
        box = partial(st.number_input, min_value=1, max_value=100, width=320)
        said = "The threshold is then set so that this share of new positives is found."
        question, blank = "Sensitivity to reach, in %", "None: call the likelier class"
        if share := choices.value(
            box, question, None, f"{key}-sensitivity", placeholder=blank, help=said
        ):
            settings.sensitivity = share / 100
    return settings


def ask_validation(
    me: Participant, table: Table, task: Task, key: str = "task", *, guess: bool = True
) -> DeltaGenerator:
    """Fills in the task's groups, times and test rows, in a fold that is returned for more."""
    own = scope(f"{key}-validation", table)
    columns = [
        ColumnReview(name=column.name, splits=column.splits if guess else "")
        for column in _review(me, table, task.target, key)
    ]
    with (fold := st.expander("How accuracy is checked", choices.made(own))):
        task.MergeFrom(split_form.ask_split(me, columns, task, own))
    if sentence := split_form.in_words(columns, task):
        widgets.aside(sentence)
    return fold


def scope(key: str, table: Table) -> str:
    """Choices about a table go by its name, because each way of reading it has another id."""
    return f"{key}-{table.name}-"


def _ask_inputs(names: list[str], usual: list[str], own: str) -> list[str]:
    """What was added and removed is kept, or if less is left than was removed, what is left."""
    key = f"{own}inputs"
    was: dict[str, list[str]] = choices.recall(key, {"added": [], "removed": []})
    offered, removed = set(names), set(was.get("removed", usual))
    wanted = [*(name for name in usual if name not in removed), *was["added"]]

    def change(now: list[str]) -> None:
        away = {part: [name for name in was[part] if name not in offered] for part in was}
        gone = sorted({*usual, *removed} & offered - set(now))
        if len(now) < len(gone) or "removed" not in was:
            choices.keep(key, {"added": away["added"] + now})
        else:
            added = [name for name in now if name in was["added"] or name not in usual]
            choices.keep(key, {"added": away["added"] + added, "removed": away["removed"] + gone})

    shown = [name for name in dict.fromkeys(wanted) if name in offered]
    label = "Inputs: the columns to predict it from"
    draw = partial(st.multiselect, label, names, shown, wrap=True)
    return choices.show(draw, key, shown, [names, usual], change=change)


def variables(me: Participant, table: Table, task: Task, key: str = "task") -> list[str]:
    """What formulas call the task's inputs."""
    called = {column.name: column.variable for column in _review(me, table, "", key)}
    return [called[name] for name in task.inputs]


def numeric_inputs(me: Participant, table: Table, task: Task, key: str = "task") -> dict[str, str]:
    """A numeric target, and the inputs that are numbers, each with any unit that the file gives."""
    columns = {c.name: c for c in _review(me, table, "", key) if c.kind != "category"}
    used = (columns[name] for name in (task.target, *task.inputs) if name in columns)
    return {column.variable: column.unit for column in used}


def _review(me: Participant, table: Table, target: str, key: str) -> list[ColumnReview]:
    """Kept between redraws: one review without a target, and one for the newest target."""
    request = ReviewTableRequest(table_id=table.table_id, target=target)
    slot = f"{key}-review-{bool(target)}"
    if st.session_state.get(slot, [None])[0] != request:
        reply = all_pages(me.tables.ReviewTable, request, timeout=LONG_DEADLINE_SECONDS)
        st.session_state[slot] = (request, reply)
    return list(st.session_state[slot][1].columns)


def _show_columns(columns: list[ColumnReview], task: Task) -> None:
    inputs = set(task.inputs)
    roles = {task.weight: "weights", task.exposure: "exposure", task.target: "target"}

    def use(column: ColumnReview) -> str:
        if column.name in inputs:
            parts = f", as {column.variable}"
            if column.left_out == "date":
                parts += " and any season, month, weekday and hour"
            return "input" + parts * (column.variable != column.name)
        if column.name in roles:
            return roles[column.name]
        return f"left out: {column.left_out or 'as you asked'}"

    widgets.notes([c.warning for c in columns if c.warning and c.name in inputs])
    unused = [c for c in columns if c.left_out and c.name not in inputs and c.name not in roles]
    if len(columns) > _MOST_LISTED:
        columns = sorted(columns, key=lambda c: (use(c) == "input", not c.missing))[:_MOST_LISTED]
    plain = not unused and all(c.kind == "number" and not c.missing for c in columns)
    summary = "all numbers, none missing" if plain else f"{len(unused) or 'none'} left out"
    with st.expander(f"The columns as they were read: {summary}", expanded=not plain):
        if unused:
            widgets.aside("To use a column that is left out, add it to the inputs.")
        with st.container(height=420 if len(columns) > _ROWS_IN_VIEW else "content", border=False):
            widgets.table(
                ("Column", "Kind", "Missing", "Use"),
                ((c.name, c.kind, f"{c.missing:,}", use(c)) for c in columns),
            )
