"""One formula, in every export format."""

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.exports import formats
from plainfit.formula.exports.dialects import DIALECTS
from plainfit_ui.frame import choices, widgets

_DATABASES = {"Standard SQL": None} | {dialect.label: key for key, dialect in DIALECTS.items()}


def offer(formula: Formula) -> None:
    refusals = []
    buttons = st.container(horizontal=True)
    database = choices.one(
        st.selectbox, "Database for the SQL", _DATABASES, "Standard SQL", "database", width=220
    )
    with buttons:
        for name, form in formats(_DATABASES[database]).items():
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
