"""What a study's columns mean."""

from collections.abc import Iterable
from html import escape

import streamlit as st

from plainfit.v1.study_pb2 import ColumnMeaning


def show(meanings: Iterable[ColumnMeaning]) -> None:
    rows = (f"<dt>{escape(each.name)}</dt><dd>{escape(each.meaning)}</dd>" for each in meanings)
    st.html(f'<dl class="plain-legend" aria-label="What the names mean">{"".join(rows)}</dl>')
