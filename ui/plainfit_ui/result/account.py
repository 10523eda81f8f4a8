"""The sections that the report and the terminal show too, each in its place on the page."""

from collections.abc import Sequence

import streamlit as st

from plainfit.v1.search_pb2 import Section
from plainfit_ui.frame import widgets


def show(sections: Sequence[Section]) -> None:
    """All but the counts at a threshold, which stand under its slider."""

    def having(*roles: str) -> list[Section]:
        return [each for each in sections if each.role in roles]

    with st.container():
        for each in having("warning"):
            widgets.notes([each.text])
            table(each)
    for column, roles in zip(
        st.columns(2, gap="large"), (["accuracy", "test"], ["effects"]), strict=True
    ):
        with column:
            for each in having(*roles):
                section(each)
    with st.container():
        widgets.notes([line for each in having("notes") for line in each.text.split("\n")])
    if folded := having("", "private", "detail"):
        with st.expander("How far to trust it: " + ", ".join(s.title.lower() for s in folded)):
            for each in folded:
                section(each)


def section(each: Section) -> None:
    widgets.heading(each.title, 3)
    table(each)
    for line in each.text.split("\n"):
        (widgets.aside if each.rows else widgets.prose)(line)


def table(each: Section) -> None:
    if each.rows:
        widgets.table(each.head, (row.cells for row in each.rows))
