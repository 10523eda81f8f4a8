"""A file that stays chosen. Streamlit's uploader is empty again after a visit to another page."""

from typing import Any, NamedTuple

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit_ui.frame import choices, widgets


class Upload(NamedTuple):
    file_id: str
    name: str
    content: bytes | None
    """None once the page's server has let go of it."""

    def read(self) -> bytes:
        if self.content is None:
            raise PlainfitError(f"Upload {self.name} again, or remove it.")
        return self.content


def ask(label: str, key: str, **more: Any) -> Upload | None:
    def hear() -> None:
        file = st.session_state[key]
        choices.keep(key, file and [file.file_id, file.name])
        st.session_state[f"{key}-content"] = {file.file_id: file.getvalue()} if file else {}
        if file:
            _shelf(file.file_id).append(file.getvalue())

    in_uploader = st.file_uploader(label, key=key, on_change=hear, **more)
    if not (chosen := choices.recall(key, None)):
        return None
    file_id, name = chosen
    if in_uploader is None:
        with st.container(horizontal=True, vertical_alignment="center"):
            widgets.aside(f"Uploaded: {name}", width="content")
            st.button("Remove", key=f"{key}-remove", on_click=choices.keep, args=(key, None))
    held = st.session_state.setdefault(f"{key}-content", {})
    if file_id not in held:
        held[file_id] = next(iter(_shelf(file_id)), None)
    return Upload(file_id, name, held[file_id])


def forget(key: str) -> None:
    choices.keep(key, None)
    st.session_state.pop(f"{key}-content", None)
    _shelf.clear()


@st.cache_resource(max_entries=4, ttl="1h", show_spinner=False)
def _shelf(file_id: str) -> list[bytes]:
    """Where the session after a reload finds the file."""
    return []
