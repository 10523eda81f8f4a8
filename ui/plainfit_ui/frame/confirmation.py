"""Asking before something that cannot be undone."""

from collections.abc import Callable

import streamlit as st

from plainfit.v1.common_pb2 import Deletion
from plainfit_ui.frame import widgets


@st.dialog("This cannot be undone", on_dismiss="rerun")
def confirm(consequence: str, label: str, action: Callable[[], object]) -> None:
    widgets.prose(consequence)
    with st.container(horizontal=True):
        if st.button("Cancel"):
            st.rerun()
        confirmed = st.button(label, key="confirm", type="primary")
    if confirmed:
        with widgets.plainly("confirm"):
            action()
            st.rerun()


def confirm_deletion(
    what: str, delete: Callable[[], Deletion], then: Callable[[], None] = lambda: None
) -> None:
    """Stays open until every service has done its part."""

    def action() -> None:
        delete()
        then()
        message = "Deleting. If you close this, it goes on by itself."
        widgets.wait_for(lambda: delete().complete or None, message, every=0.5)

    confirm(
        f"{what}\n\nExports and backups that you made earlier still hold it.",
        "Delete for good",
        action,
    )
