"""One formula, as a report, a workbook and code."""

from functools import partial

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.exports import formats
from plainfit.formula.exports.dialects import DIALECTS
from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.search_pb2 import Entry, ExportFormulaRequest
from plainfit_ui.frame import choices, widgets

_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_DATABASES = {"Standard SQL": None} | {dialect.label: key for key, dialect in DIALECTS.items()}


def offer(me: Participant, run_id: str, *entries: Entry) -> None:
    """One entry, or one for each class."""

    def export(form: str) -> bytes:
        request = ExportFormulaRequest(run_id=run_id, entry=entries[0], format=form)
        return me.search.ExportFormula(request, timeout=LONG_DEADLINE_SECONDS).content

    widgets.heading("Hand it on", 3)
    with st.container(horizontal=True):
        widgets.download("Report", partial(export, "html"), "report.html", "text/html")
        widgets.download("Workbook", partial(export, "xlsx"), "formula.xlsx", _WORKBOOK)
    widgets.aside("The report is one page to send. The workbook predicts for rows typed into it.")
    offer_code(*(from_wire(entry.formula) for entry in entries))


def offer_code(*formulas: Formula) -> None:
    refusals = []
    buttons = st.container(horizontal=True)
    database = choices.one(
        st.selectbox, "Database for the SQL", _DATABASES, "Standard SQL", "database", width=220
    )
    with buttons:
        for name, form in formats(_DATABASES[database]).items():
            try:
                content = (
                    form.render_multiclass(formulas) if formulas[1:] else form.render(*formulas)
                )
            except PlainfitError as error:
                refusals.append(f"{form.label}: {error}")
                continue
            st.download_button(
                f"SQL for {database}" if name == "sql" and _DATABASES[database] else form.label,
                content,
                file_name=f"formula{form.suffix}",
                mime=form.mime,
                key=f"download-{name}",
                on_click="ignore",
                icon=":material/download:",
            )
    widgets.notes(refusals)
    if not formulas[1:]:
        st.code(str(formulas[0]), language=None, wrap_lines=True)
