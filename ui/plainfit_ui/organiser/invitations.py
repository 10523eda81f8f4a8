"""Personal links and open links. A token is seen only in the visit that made it."""

import io
from functools import partial
from urllib.parse import urlsplit

import pandas as pd
import streamlit as st

from plainfit.errors import PlainfitError
from plainfit.runtime.rpc.participant import Participant
from plainfit.tables.spreadsheet import to_csv
from plainfit.v1 import study_pb2 as pb
from plainfit_ui.frame import navigation, widgets
from plainfit_ui.frame.confirmation import confirm
from plainfit_ui.organiser.dashboard import fetch

_MOST_AT_ONCE = 1000
_ONLY_NOW = "Copy {} before you leave: Plainfit keeps no copy that it could show again."


def show(me: Participant, study: pb.Study) -> None:
    if study.closed:
        widgets.aside("This study is closed, and takes nobody new.")
        return
    if urlsplit(navigation.link("")).hostname in ("127.0.0.1", "localhost", "::1"):
        widgets.notes(
            [
                "These links begin with the address at which you opened this page, so they work "
                "on this machine only. For others, make them at an address that they can reach."
            ]
        )
    personal, shared = st.columns(2, gap="large")
    with personal, widgets.plainly("personal"):
        _personal_links(me, study.study_id)
    with shared, widgets.plainly("open"):
        _open_links(me, study.study_id)


def _personal_links(me: Participant, study_id: str) -> None:
    widgets.heading("Personal links", 3)
    widgets.aside("One for each person, so that you can see who has finished.")
    made: dict[str, pb.Invitation] = st.session_state.setdefault(f"invitations-{study_id}", {})
    names = st.text_area(
        "Names, one on each line", key=f"names-{len(made)}", help="Only you see them."
    )
    unnamed = st.number_input(
        "Links without a name", 0, _MOST_AT_ONCE, key=f"unnamed-{len(made)}", width=260
    )

    def invite(request_id: str) -> None:
        labels = [name.strip() for name in names.splitlines() if name.strip()] + [""] * unnamed
        if not labels:
            raise PlainfitError("Type some names, or a number of links without a name.")
        request = pb.InviteRequest(study_id=study_id, labels=labels, request_id=request_id)
        made.update({each.participant_id: each for each in me.studies.Invite(request).invitations})

    widgets.once("Make personal links", invite, "invite")
    people = {p.participant_id: p for p in fetch(me, study_id).participants} if made else {}
    # Whoever has been erased is left out.
    rows = [
        (each.label, code, "revoked" if people[code].revoked else navigation.link(each.token))
        for code, each in made.items()
        if code in people
    ]
    if rows:
        widgets.notes([_ONLY_NOW.format("or download them")])
        lines = (f"{label} ({code})\n{link}".strip() for label, code, link in rows)
        st.code(
            "\n\n".join(lines),
            language=None,
            wrap_lines=True,
            height=300 if len(rows) > 3 else "content",
        )
        file = io.BytesIO()
        to_csv(pd.DataFrame(rows, columns=["name", "participant_id", "link"]), file)
        widgets.download("Download the links", file.getvalue(), "links.csv", "text/csv")


def _open_links(me: Participant, study_id: str) -> None:
    widgets.heading("An open link", 3)
    widgets.aside("One for everybody. Each person who consents gets a personal link from it.")
    tokens: dict[str, str] = st.session_state.setdefault("open-tokens", {})
    cap = st.number_input("Most people", 1, None, 30, width=260)

    def create(request_id: str) -> None:
        request = pb.CreateOpenLinkRequest(study_id=study_id, cap=cap, request_id=request_id)
        reply = me.studies.CreateOpenLink(request)
        tokens[reply.link.link_id] = reply.token

    widgets.once("Make an open link", create, "open-link")
    links = me.studies.GetStudy(pb.GetStudyRequest(study_id=study_id)).open_links
    for number, link in enumerate(links, 1):
        with st.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                state = ", revoked" if link.revoked else ""
                widgets.prose(f"Open link {number}: {link.used} of {link.cap} places taken{state}")
                if not link.revoked and st.button("Revoke", key=f"revoke-{link.link_id}"):
                    confirm(
                        f"Nobody else can join by open link {number}. Those who have can go on.",
                        "Revoke the link",
                        partial(me.studies.RevokeLink, pb.RevokeLinkRequest(link_id=link.link_id)),
                    )
            if link.link_id in tokens and not link.revoked:
                widgets.notes([_ONLY_NOW.format("it")])
                st.code(navigation.link(tokens[link.link_id]), language=None, wrap_lines=True)
