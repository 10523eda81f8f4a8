"""What a study's columns mean."""

from collections.abc import Iterable
from html import escape

import streamlit as st

from plainfit.v1.study_pb2 import ColumnMeaning


def show(meanings: Iterable[ColumnMeaning]) -> None:
    rows = (f"<div><dt>{escape(m.name)}</dt> <dd>{escape(m.meaning)}</dd></div>" for m in meanings)
    st.html(f'<dl class="plain-legend" aria-label="What the names mean">{"".join(rows)}</dl>')
