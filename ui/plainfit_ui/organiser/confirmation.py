"""Asking before something that cannot be undone."""

from collections.abc import Callable

import streamlit as st

from plainfit_ui.frame import widgets


@st.dialog("This cannot be undone")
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
