"""Who has joined by an open link in this browser, which alone remembers that."""

from importlib.resources import files
from typing import NamedTuple

import streamlit as st

from plainfit.runtime.ids import derive_id

_mount = st.components.v2.component(
    "plainfit_device", js=(files("plainfit_ui.participant") / "device.js").read_text("utf-8")
)


class Joiner(NamedTuple):
    token: str
    when: str
    """As the browser writes its local time."""


def joiners(open_token: str) -> list[Joiner] | None:
    """The newest first. None until the browser has said."""
    key = _link(open_token)
    # A new key for each arrival, so that an earlier answer is never taken for this one.
    arrival = st.session_state.setdefault("arrival", 0)
    heard = _mount(key=f"device-{arrival}", data={"ask": key}, on_known_change=lambda: None).get(
        "known"
    )
    return None if heard is None else [Joiner(str(e["token"]), str(e["when"])) for e in heard]


def will_remember(open_token: str, token: str) -> None:
    st.session_state["joined"] = {"link": _link(open_token), "token": token}
    st.session_state["arrival"] += 1


def remember(token: str, participant_id: str) -> None:
    if (joined := st.session_state.get("joined")) and joined["token"] == token:
        # Whoever agrees next on this device is someone else.
        st.session_state.pop("consent", None)
        _mount(key="device", data={"add": joined | {"code": participant_id}})


def forget(participant_id: str) -> None:
    _mount(key="device", data={"drop": participant_id})


def _link(open_token: str) -> str:
    return derive_id(b"device", open_token.encode())
