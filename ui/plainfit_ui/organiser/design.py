"""What a study was set up to do, its export, and closing it."""

import io
from functools import partial
from zipfile import ZIP_DEFLATED, ZipFile

import streamlit as st

from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.formulas import forms_of, noun_of
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import study_pb2 as pb
from plainfit.v1.common_pb2 import Task
from plainfit_ui.frame import navigation, widgets
from plainfit_ui.frame.confirmation import confirm, confirm_deletion
from plainfit_ui.organiser import files, trial
from plainfit_ui.start import knowledge_form, method_form


def show(me: Participant, study: pb.Study) -> None:
    widgets.heading("Export", 3)
    widgets.aside("Every participant, answer, survey and result: tidy CSV files and one JSON file.")
    archive = partial(_archive, me, study.study_id)
    files.offer("Export the study", archive, f"study-{study.study_id}.zip", "application/zip")
    _describe(study.design)
    trial.offer(me, study.design.arms, lambda: study.design)
    widgets.heading("Close the study", 3)
    if study.closed:
        widgets.aside("It is closed. Participants can still see the results that they reached.")
    elif st.button("Close it"):
        confirm(
            "It takes no more participants or answers. You keep its dashboard and export, "
            "and participants keep the results that they reached.",
            "Close the study",
            partial(me.studies.CloseStudy, pb.CloseStudyRequest(study_id=study.study_id)),
        )
    widgets.heading("Delete the study", 3)
    widgets.aside("With its links, answers and results. Its tables stay, under Your data.")
    if st.button("Delete it"):
        request = pb.DeleteStudyRequest(study_id=study.study_id)
        confirm_deletion(
            f"{study.design.name} is deleted, with everything about "
            f"{widgets.count(study.participants, 'participant')}.",
            lambda: me.studies.DeleteStudy(request, timeout=LONG_DEADLINE_SECONDS).deletion,
            partial(navigation.go, navigation.STUDIES),
        )


def _archive(me: Participant, study_id: str) -> bytes:
    archive = io.BytesIO()
    with ZipFile(archive, "w", ZIP_DEFLATED) as packed:
        for name, content in me.export(study_id).items():
            packed.writestr(name, content)
    return archive.getvalue()


def _describe(design: pb.StudyDesign) -> None:
    widgets.heading("Design", 3)
    widgets.table(
        ["Table", "Target", "Form", "Columns described", "Groups", "Time", "Test rows"],
        [
            (t.title, t.task.target, _form(t, design), str(len(t.legend)), *_split(t.task))
            for t in design.tables
        ],
    )
    for table in design.tables:
        if known := knowledge_form.in_words(table.knowledge):
            widgets.aside(f"Known of {table.title}: {known}.")
    widgets.table(
        ["Arm", "Preset", "Each table ends after", "Estimator options"],
        [
            (arm.name, _preset(arm), _end(arm, design), method_form.in_words(arm.taste))
            for arm in design.arms
        ],
    )
    widgets.aside(
        f"Participants {'may' if design.may_stop_early else 'may not'} stop sooner. "
        f"{'No' if design.skip_survey else 'A'} blind survey follows each table."
    )
    with st.expander("Consent text", type="compact"):
        widgets.prose(design.consent_text)


def _form(table: pb.StudyTable, design: pb.StudyDesign) -> str:
    if forms_of(table.knowledge):
        return f"{noun_of(table.knowledge)}s"
    return "as the arm says" if any(forms_of(arm.search) for arm in design.arms) else "formulas"


def _split(task: Task) -> tuple[str, str, str]:
    return (
        task.group or "automatic",
        task.time or "automatic",
        "yes" if task.test_table_id else "no",
    )


def _preset(arm: pb.Arm) -> str:
    loss = f", by {arm.search.loss} error" * bool(arm.search.loss)
    return arm.search.preset + loss + ", cards for classes" * arm.search.points


def _end(arm: pb.Arm, design: pb.StudyDesign) -> str:
    if arm.search.preset == method_form.PAPER:
        return f"{arm.search.duration_seconds / 60:.3g} min"
    return widgets.count(design.answer_goal, "answer")
