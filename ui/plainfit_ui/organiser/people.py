"""Each participant's progress, and revoking or erasing one."""

from datetime import UTC
from functools import partial

import pandas as pd
import streamlit as st

from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import study_pb2 as pb
from plainfit_ui.frame import widgets
from plainfit_ui.frame.confirmation import confirm
from plainfit_ui.organiser.dashboard import REFRESH_SECONDS, fetch

_CHOSEN = "person"
_STAGES = {
    pb.STAGE_CONSENT: "Invited",
    pb.STAGE_READY: "About to start a table",
    pb.STAGE_QUESTIONS: "Answering",
    pb.STAGE_SURVEY: "In the survey",
    pb.STAGE_DONE: "Finished",
    pb.STAGE_FAILED: "Search failed",
}


def show(me: Participant, study: pb.Study) -> None:
    _progress(me, study.study_id)
    # A dialog would close when its fragment is next drawn, so the actions stand outside it.
    if code := st.session_state.get(_CHOSEN):
        for person in fetch(me, study.study_id).participants:
            if person.participant_id == code:
                _offer_actions(me, person)


@st.fragment(run_every=REFRESH_SECONDS)
def _progress(me: Participant, study_id: str) -> None:
    with widgets.plainly("progress"):
        board = fetch(me, study_id)
        if not board.participants:
            widgets.aside("Nobody is here yet. Make links under Invite.")
        else:
            tables = len(board.study.design.tables)
            st.dataframe(
                pd.DataFrame(_row(each, tables) for each in board.participants),
                hide_index=True,
                placeholder="",
                column_config={
                    "Code": st.column_config.TextColumn(width="small"),
                    "Progress": st.column_config.ProgressColumn(format="percent", max_value=1),
                    "Median seconds": st.column_config.NumberColumn(format="%.1f"),
                    "Last active": st.column_config.DatetimeColumn(format="distance"),
                },
            )
        erased = sum(erasure.complete for erasure in board.erasures)
        if erased:
            widgets.aside(f"{widgets.count(erased, 'participant')} erased by every service.")
        widgets.notes(
            [f"Still erasing {e.participant_id}." for e in board.erasures if not e.complete]
        )
        if board.participants:
            _choose({each.participant_id: _entry(each) for each in board.participants})


def _choose(names: dict[str, str]) -> None:
    widgets.heading("Revoke or erase", 3)
    before = st.session_state.get("offered-for")
    code = st.selectbox(
        "Participant",
        names,
        None,
        lambda each: names.get(each, ""),
        key=_CHOSEN,
        placeholder="Type a name or a code",
        width=480,
    )
    st.session_state["offered-for"] = code
    if code != before:
        st.rerun()


def _row(person: pb.ParticipantProgress, tables: int) -> dict[str, object]:
    answered = person.answers / person.answer_goal if person.answer_goal else 0
    share = min(max(answered, person.tables_done / tables), 1.0)
    timed, active = person.HasField("median_response_seconds"), person.HasField("active_time")
    return {
        "Name": person.label,
        "Code": person.participant_id,
        "Arm": person.arm,
        "Stage": "Link revoked" if person.revoked else _STAGES[person.stage],
        # A run that goes by time has no goal to measure its answers against.
        "Progress": share if share or person.answer_goal else None,
        "Tables done": person.tables_done,
        "Answers": person.answers,
        "Median seconds": person.median_response_seconds if timed else None,
        "Last active": person.active_time.ToDatetime(UTC) if active else None,
    }


def _name(person: pb.ParticipantProgress) -> str:
    return f"{person.label} ({person.participant_id})" if person.label else person.participant_id


def _entry(person: pb.ParticipantProgress) -> str:
    return _name(person) + (", link revoked" if person.revoked else "")


def _offer_actions(me: Participant, person: pb.ParticipantProgress) -> None:
    code = person.participant_id

    with st.container(horizontal=True):
        if st.button("Revoke their link", disabled=person.revoked):
            confirm(
                f"The link of {_name(person)} stops working. Their answers stay in the study.",
                "Revoke the link",
                partial(me.studies.RevokeLink, pb.RevokeLinkRequest(link_id=code)),
            )
        if st.button("Erase them"):
            confirm(
                f"Everything about {_name(person)} is deleted: their link, "
                f"{widgets.count(person.answers, 'answer')}, surveys, results and explanations.\n\n"
                "Exports and backups that you made earlier still hold it.",
                "Erase for good",
                partial(
                    me.studies.EraseParticipant, pb.EraseParticipantRequest(participant_id=code)
                ),
            )
