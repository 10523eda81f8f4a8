"""One formula, in every export format."""

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.exports import FORMATS
from plainfit_ui.frame import widgets


def offer(formula: Formula) -> None:
    refusals = []
    with st.container(horizontal=True):
        for name, form in FORMATS.items():
            try:
                content = form.render(formula)
            except PlainfitError as error:
                refusals.append(f"{form.label}: {error}")
                continue
            st.download_button(
                form.label,
                content,
                file_name=f"formula{form.suffix}",
                mime=form.mime,
                key=f"download-{name}",
                on_click="ignore",
                icon=":material/download:",
            )
    widgets.notes(refusals)
    st.code(str(formula), language=None, wrap_lines=True)
