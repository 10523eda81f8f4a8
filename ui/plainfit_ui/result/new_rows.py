"""Predictions for an uploaded file. The services neither see nor keep it."""

import io

import pandas as pd
import streamlit as st

from plainfit.formula import Formula
from plainfit.formula.exports.multiclass import names_of
from plainfit.report.predictions import with_predictions
from plainfit.report.sentences import figure
from plainfit.runtime.rpc.reading import options_from_wire
from plainfit.tables.new_rows import read_new_rows
from plainfit.tables.spreadsheet import to_csv
from plainfit.v1.table_pb2 import AddTableResponse, Column, Table
from plainfit_ui.frame import choices, widgets
from plainfit_ui.start import read_options, uploads

_IN_VIEW, _MOST_CHECKS = 5, 4
_HEADS = ("Prediction", "Low", "High")


def offer(formulas: list[Formula], run_id: str) -> None:
    key = f"new-rows-{run_id}"
    with st.expander("Predict for new rows", choices.made(key)), widgets.plainly(key):
        needed = ", ".join(dict.fromkeys(n for each in formulas for n in each.sources.values()))
        widgets.aside(f"The file needs these columns: {needed}." if needed else "Any rows will do.")
        if upload := uploads.ask("A file of new rows: CSV, Excel, ODS or Parquet", key):
            _predict(formulas, upload, f"{key}-{upload.name}")


def _predict(formulas: list[Formula], upload: uploads.Upload, key: str) -> None:
    controls, known, options = st.container(), AddTableResponse(), read_options.chosen(key)
    try:
        request = (upload.file_id, [each.to_json() for each in formulas], options)
        if st.session_state.get("predicted", [None])[0] != request:
            source, how = io.BytesIO(upload.read()), options_from_wire(upload.name, options)
            file, inputs = read_new_rows(source, how, formulas)
            st.session_state["predicted"] = (
                request,
                file,
                with_predictions(file.cells, inputs, *formulas),
            )
        _, file, (table, added) = st.session_state["predicted"]
        columns = [Column(name=name) for name in file.table.columns]
        known = AddTableResponse(table=Table(columns=columns), sheets=file.sheets)
    finally:
        with controls:
            read_options.ask(key, known, failed=not known.HasField("table"))
    checks = table[added[-1]][table[added[-1]] != ""].value_counts().head(_MOST_CHECKS)
    widgets.notes(
        [*file.notes, *(f"{widgets.count(n, 'row')}: {why}" for why, n in checks.items())]
    )
    first = table[added[:-1]].head(_IN_VIEW).itertuples(index=False, name=None)
    formula = formulas[0]
    chances = (
        [f"Probability of {name}" for name in names_of(formulas)]
        if formulas[1:]
        else ["Probability"]
    )
    widgets.table(
        ["Row", *((*chances, "Class") if formula.outcome else _HEADS[: len(added) - 1])],
        ([str(n), *map(_cell, row)] for n, row in enumerate(first, 1)),
    )
    interval = " Nine in ten actual values should lie from low to high." * bool(formula.spread)
    rows = widgets.count(len(table), "row")
    widgets.aside(f"The download has all {rows}, with your columns and any doubts.{interval}")
    widgets.download("Predictions", lambda: _csv(table), "predictions.csv", "text/csv")


def _cell(value: float | str | None) -> str:
    return figure(value) if isinstance(value, float) else value or "undefined"


def _csv(table: pd.DataFrame) -> bytes:
    to_csv(table, stream := io.BytesIO())
    return stream.getvalue()
