"""Designing a study."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import study_pb2 as pb
from plainfit_ui.frame import choices, navigation, widgets
from plainfit_ui.organiser import trial
from plainfit_ui.start import method_form
from plainfit_ui.start.knowledge_form import ask_knowledge
from plainfit_ui.start.labels_form import ask_meanings
from plainfit_ui.start.table_picker import pick_table
from plainfit_ui.start.task_form import ask_form, ask_task, ask_validation

T = TypeVar("T")

_MOST_TABLES, _MOST_ARMS, _MOST_ANSWERS, _USUAL_ANSWERS = 10, 8, 500, 20
_KEY = "design-"
_CONSENT = (
    "We record which formulas you choose and how long each choice takes, to learn what makes a "
    "formula easy to read.\n\nTaking part is voluntary, and you can stop at any time. "
    "If you withdraw, your answers are erased."
)


def show(me: Participant) -> None:
    widgets.heading("A new study", 1)
    widgets.aside("Its design cannot be changed once it is created.")
    name = choices.value(
        st.text_input, "Name", "", f"{_KEY}name", placeholder="Participants see it"
    )
    consent = choices.value(
        partial(st.text_area, height="content"),
        "Consent text",
        _CONSENT,
        f"{_KEY}consent",
        help="Plain text. Say who you are and how to reach you.",
    )
    design = pb.StudyDesign(name=name.strip(), consent_text=consent.strip())
    widgets.heading("Tables", 3)
    widgets.aside("Everyone works on every table, each person in a random order.")
    tables = _ask_several("table", "a table", _MOST_TABLES, partial(_ask_table, me))
    widgets.heading("Arms", 3)
    widgets.aside("Each participant is assigned to one at random, and is not told which.")
    design.arms.extend(_ask_several("arm", "an arm", _MOST_ARMS, _ask_arm))
    widgets.heading("Questions", 3)
    design.answer_goal = choices.value(
        partial(st.number_input, min_value=1, max_value=_MOST_ANSWERS, width=260),
        "Answers for each table",
        _USUAL_ANSWERS,
        f"{_KEY}answers",
        help="An arm with the paper preset goes by time instead.",
    )
    sooner = "Participants may stop sooner"
    survey = "A blind survey of up to four pairs after each table"
    design.may_stop_early = choices.value(st.checkbox, sooner, False, f"{_KEY}sooner")
    design.skip_survey = not choices.value(st.checkbox, survey, True, f"{_KEY}survey")
    design.tables.extend(filter(None, tables))

    def whole() -> pb.StudyDesign:
        if None in tables:
            raise PlainfitError("Put right what is marked under Tables, or remove that table.")
        if not design.consent_text:
            raise PlainfitError("Give the study a consent text, which says what people agree to.")
        return design

    def create(request_id: str) -> None:
        request = pb.CreateStudyRequest(design=whole(), request_id=request_id)
        with st.spinner("Checking every arm on every table"):
            study = me.studies.CreateStudy(request, timeout=LONG_DEADLINE_SECONDS).study
        choices.drop(_KEY)
        navigation.go(navigation.STUDY, study=study.study_id, view="Invite")

    widgets.heading("Try it, then create it", 3)
    trial.offer(me, design.arms, whole)
    widgets.once("Create the study", create, "create")


def _ask_several(noun: str, one: str, most: int, ask: Callable[[str, int], T]) -> list[T]:
    """Each keeps the number that it was added under, so removing one leaves the rest as typed."""
    numbers: list[int] = choices.recall(f"{_KEY}{noun}s", [0])
    renumber = partial(choices.keep, f"{_KEY}{noun}s")
    answers = []
    with st.container():
        for number in numbers:
            with st.container(key=f"{noun}-{number}", border=True):
                with st.container():
                    answers.append(ask(f"{_KEY}{noun}{number}", number))
                if len(numbers) > 1:
                    st.button(
                        f"Remove this {noun}",
                        key=f"remove-{noun}{number}",
                        on_click=renumber,
                        args=([other for other in numbers if other != number],),
                    )
    if len(numbers) < most:
        st.button(f"Add {one}", on_click=renumber, args=([*numbers, max(numbers) + 1],))
    return answers


def _ask_table(me: Participant, key: str, _number: int) -> pb.StudyTable | None:
    """None if the table cannot be used as it stands. The rest of the form is still shown."""
    with widgets.plainly(key):
        table = pick_table(me, key)
        task = ask_task(me, table, key)
        form = ask_form(task, key)
        knowledge = ask_knowledge(me, table, task, key)
        knowledge.MergeFrom(form)
        if knowledge.ByteSize():
            widgets.aside(
                "An arm with the paper preset runs as published: "
                "it finds formulas, and does not use what you know."
            )
        ask_validation(me, table, task, key)
        key = f"{key}-{table.table_id}"
        title = choices.value(st.text_input, "Title for participants", table.name, f"{key}-title")
        description = choices.value(st.text_area, "What it is about", "", f"{key}-about", height=68)
        widgets.aside("What each column means. Participants see this beside the formulas.")
        meanings = ask_meanings((task.target, *task.inputs), key)
        return pb.StudyTable(
            task=task,
            knowledge=knowledge if knowledge.ByteSize() else None,
            title=title.strip(),
            description=description.strip(),
            legend=[pb.ColumnMeaning(name=n, meaning=text) for n, text in meanings.items()],
        )
    return None


def _ask_arm(key: str, number: int) -> pb.Arm:
    # The usual second arm is the published method.
    search = method_form.ask_preset(key, method_form.PAPER if number == 1 else "default")
    name = choices.value(
        st.text_input, "Name of the arm", "", f"{key}-name", placeholder=search.preset, width=260
    )
    with st.expander("Estimator options", type="compact"):
        taste = method_form.ask_taste(key)
        taste.saved_json = method_form.ask_saved_taste(key)
    return pb.Arm(name=name.strip() or search.preset, search=search, taste=taste)
