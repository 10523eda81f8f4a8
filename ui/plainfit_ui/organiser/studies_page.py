"""Every study, and the deployment's backup."""

from datetime import date
from functools import partial

import streamlit as st

from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.pages import all_pages
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.backup_pb2 import BackUpRequest
from plainfit.v1.study_pb2 import ListStudiesRequest, Study
from plainfit_ui.frame import navigation, widgets
from plainfit_ui.organiser import files


def show(me: Participant) -> None:
    widgets.heading("Studies", 1)
    widgets.aside(
        "Invite people by link. Each steers a search of their own, and a blind survey tells you "
        "whether they prefer what it found to formulas that knew nothing of them."
    )
    st.button("New study", type="primary", on_click=navigation.go, args=(navigation.NEW_STUDY,))
    with st.container():
        for study in all_pages(me.studies.ListStudies, ListStudiesRequest()).studies:
            _list(study)
    widgets.heading("Backup", 3)
    widgets.aside(
        "One file with every table, search and study here, participants' answers included. "
        "The command plainfit restore puts it into an empty deployment."
    )
    name = f"{date.today()}.plainfit-backup"
    files.offer("Back up everything", partial(_back_up, me), name, "application/octet-stream")


def _back_up(me: Participant) -> bytes:
    parts = me.backups.BackUp(BackUpRequest(), timeout=LONG_DEADLINE_SECONDS)
    return b"".join(part.content for part in parts)


def _list(study: Study) -> None:
    with st.container(border=True, gap=None):
        st.button(
            f"**{widgets.literal(study.design.name)}**",
            key=f"study-{study.study_id}",
            type="tertiary",
            icon=":material/arrow_forward:",
            icon_position="right",
            on_click=navigation.go,
            args=(navigation.STUDY,),
            kwargs={"study": study.study_id},
        )
        widgets.aside(_in_brief(study))


def _in_brief(study: Study) -> str:
    facts = [
        "Closed" if study.closed else "Open",
        widgets.count(study.participants, "participant"),
        widgets.count(len(study.design.tables), "table"),
        widgets.count(len(study.design.arms), "arm"),
        f"created {study.create_time.ToDatetime():%d %b %Y}",
    ]
    return " · ".join(facts)
