"""A file that stays chosen. Streamlit's uploader is empty again after a visit to another page."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit.v1.table_pb2 import AddTableResponse
from plainfit_ui.frame import choices, widgets


@dataclass
class Upload:
    """Shared by the sessions of all tabs that show it."""

    file_id: str
    name: str
    content: bytes | None = None
    """None once the page's server has let go of it."""
    readings: dict[bytes, AddTableResponse] = field(default_factory=dict)
    """The tables that were stored from it, by their options."""

    def read(self) -> bytes:
        if self.content is None:
            raise PlainfitError(f"Upload {self.name} again, or remove it.")
        return self.content


def ask(label: str, key: str, **more: Any) -> Upload | None:
    def hear() -> None:
        file = st.session_state[key]
        choices.keep(key, file and [file.file_id, file.name])
        st.session_state[f"{key}-held"] = held = file and _shared(file.file_id, file.name)
        if held:
            held.content = file.getvalue()

    in_uploader = st.file_uploader(label, key=key, on_change=hear, **more)
    if not (chosen := choices.recall(key, None)):
        return None
    file_id, name = chosen
    if in_uploader is None:
        with st.container(horizontal=True, vertical_alignment="center"):
            widgets.aside(f"Uploaded: {name}", width="content")
            st.button("Remove", key=f"{key}-remove", on_click=choices.keep, args=(key, None))
    held: Upload | None = st.session_state.get(f"{key}-held")
    if held is None or held.file_id != file_id:
        held = st.session_state[f"{key}-held"] = _shared(file_id, name)
    return held


def forget(keys: Iterable[str]) -> None:
    """Removes those uploads, and lets go of every file that is kept only for a reload."""
    for key in keys:
        choices.keep(key, None)
        if held := st.session_state.pop(f"{key}-held", None):
            held.content = None
    _shared.clear()


@st.cache_resource(max_entries=4, ttl="1h", show_spinner=False)
def _shared(file_id: str, name: str) -> Upload:
    """Where the session after a reload finds the file."""
    return Upload(file_id, name)
