"""Choosing a built-in table, or uploading a file."""

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit.runtime.errors import NotFoundError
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
    keys = (key for key in choices.holding(table_id) if key.endswith("-file-table"))
    uploads.forget(key.removesuffix("-table") for key in keys)


def read_upload(me: Participant, upload: uploads.Upload, key: str) -> pb.Table:
    """Sends the file once for each set of options, and never once a table of it is deleted."""
    read, own = f"{key}-read-{upload.name}", f"{key}-{upload.file_id}-id"
    if upload.content is None and (table_id := choices.recall(own, "")):
        table = _still_stored(me, upload, table_id)
        widgets.aside("To change how the file is read, upload it again.")
        return table
    options, readings, controls = read_options.chosen(read), upload.readings, st.container()
    how = options.SerializeToString(deterministic=True)
    for earlier in [readings[how]] if how in readings else list(readings.values()):
        _still_stored(me, upload, earlier.table.table_id)
    try:
        if how not in readings:
            with st.spinner("Reading the file"):
                readings[how] = me.add_table(upload.name, upload.read(), options)
    finally:  # The controls come last, to offer the sheets and columns that were found.
        added = readings.get(how) or next(reversed(readings.values()), pb.AddTableResponse())
        with controls:
            read_options.ask(read, added, failed=how not in readings)
    for name in (own, f"{key}-file-table"):
        choices.keep(name, added.table.table_id)
    widgets.notes(added.notes)
    return added.table


def _still_stored(me: Participant, upload: uploads.Upload, table_id: str) -> pb.Table:
    try:
        return describe(me, table_id)
    except NotFoundError:
        upload.content = None
        raise PlainfitError(f"{upload.name} was deleted; upload it again, or remove it.") from None
