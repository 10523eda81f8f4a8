"""Choosing a built-in table, or uploading a file."""

import streamlit as st

from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import table_pb2 as pb
from plainfit_ui.frame import choices, widgets
from plainfit_ui.start import read_options, uploads

_PREVIEW_ROWS = 4


def pick_table(me: Participant, key: str = "table") -> pb.Table:
    """Also shows the table's size and first rows. Raises PlainfitError for an unreadable file."""
    own, example = st.columns([3, 2])
    with own:
        upload = uploads.ask("Upload your own: CSV, Excel, ODS or Parquet", f"{key}-file")
    tables = {t.name: t for t in me.tables.ListBuiltinTables(pb.ListBuiltinTablesRequest()).tables}
    name = choices.one(
        example.selectbox,
        "Or try an example",
        tables,
        next(iter(tables)),
        f"{key}-example",
        disabled=upload is not None,
    )
    with st.container():
        table = tables[name] if upload is None else read_upload(me, upload, key)
    if upload:
        choices.keep(f"{key}-file-table", table.table_id)
    size = f"{widgets.count(table.rows, 'row')}, {widgets.count(len(table.columns), 'column')}"
    widgets.aside(f"{table.name}: {size}")
    request = pb.DescribeTableRequest(table_id=table.table_id, row_count=_PREVIEW_ROWS)
    widgets.rows(me.tables.DescribeTable(request, timeout=LONG_DEADLINE_SECONDS))
    return table


def describe(me: Participant, table_id: str) -> pb.Table:
    request = pb.DescribeTableRequest(table_id=table_id, row_count=1)
    return me.tables.DescribeTable(request, timeout=LONG_DEADLINE_SECONDS).table


def forget(table_id: str) -> None:
    """Lets go of the file of a table that was deleted."""
    for key in choices.holding(table_id):
        if key.endswith("-file-table"):
            uploads.forget(key.removesuffix("-table"))


def read_upload(me: Participant, upload: uploads.Upload, key: str) -> pb.Table:
    """Sends the file once for each set of options, however often the page is redrawn."""
    read, key = f"{key}-read-{upload.name}", f"{key}-{upload.file_id}"
    if upload.content is None and (table_id := choices.recall(f"{key}-id", "")):
        widgets.aside("To change how the file is read, upload it again.")
        return describe(me, table_id)
    options, state = read_options.chosen(read), st.session_state
    controls = st.container()
    try:
        if state.get(f"{key}-sent") != options:
            with st.spinner("Reading the file"):
                state[f"{key}-added"] = me.add_table(upload.name, upload.read(), options)
            state[f"{key}-sent"] = options
            choices.keep(f"{key}-id", state[f"{key}-added"].table.table_id)
    finally:  # The controls come last, to offer the sheets and columns that were found.
        added: pb.AddTableResponse = state.get(f"{key}-added", pb.AddTableResponse())
        with controls:
            read_options.ask(read, added, failed=state.get(f"{key}-sent") != options)
    widgets.notes(added.notes)
    return added.table
