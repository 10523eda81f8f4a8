"""Choosing a built-in table, or uploading a file."""

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from plainfit.runtime.participant import Participant
from plainfit.v1.table_pb2 import AddTableResponse, ListBuiltinTablesRequest, ReadOptions, Table
from plainfit_ui import widgets


def pick_table(me: Participant) -> Table:
    own, example = st.columns([3, 2], gap="large")
    upload = own.file_uploader("Upload your own: CSV or Excel, with names in the first row")
    tables = {t.name: t for t in me.tables.ListBuiltinTables(ListBuiltinTablesRequest()).tables}
    name = example.selectbox("Or try an example", list(tables), disabled=upload is not None)
    if upload is None:
        return tables[name]
    added = _add(me, upload, _read_options(upload))
    widgets.notes(added.notes)
    return added.table


def _add(me: Participant, upload: UploadedFile, options: ReadOptions) -> AddTableResponse:
    """Sends the file once, however often the page is redrawn."""
    if st.session_state.get("sent") != (upload.file_id, options):
        with st.spinner("Reading the file"):
            st.session_state["added"] = me.add_table(upload.name, upload.getvalue(), options)
        st.session_state["sent"] = (upload.file_id, options)
    added: AddTableResponse = st.session_state["added"]
    return added


def _read_options(upload: UploadedFile) -> ReadOptions:
    """Labelled with the words that the reader's messages use."""
    with st.expander("How to read the file"):
        cells = iter([*st.columns(5), *st.columns(2)])

        def ask(label: str, hint: str) -> str:
            return next(cells).text_input(label, placeholder=hint, key=f"{label}-{upload.file_id}")

        def ask_many(label: str) -> list[str]:
            key = f"{label}-{upload.file_id}"
            return next(cells).multiselect(
                label, [], accept_new_options=True, placeholder="Type, then Enter", key=key
            )

        return ReadOptions(
            encoding=ask("Encoding", "utf-8").strip(),
            separator=ask("Separator", "automatic").replace(r"\t", "\t"),
            decimal=ask("Decimal mark", "automatic").strip(),
            sheet=ask("Sheet", "automatic"),
            header_line=next(cells).number_input(
                "Header line", 1, 10_000, None, placeholder="automatic", key=f"h-{upload.file_id}"
            )
            or 0,
            missing=ask_many("Missing: further values that mark a gap"),
            text=ask_many("Text: columns to keep as written"),
        )
