"""The controls that settle how a file is read, labelled with the words of the reader's messages."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from plainfit.v1.table_pb2 import AddTableResponse, ReadOptions
from plainfit_ui.frame import choices

_ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "shift_jis", "gb18030", "mac_roman")
_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "spaces": " "}
_DECIMALS = {"point: 1,234.5": ".", "comma: 1.234,5": ","}


def chosen(key: str) -> ReadOptions:
    """What the controls hold, which is known before they are drawn."""

    def value(name: str) -> Any:
        return choices.recall(f"{key}-{name}", None)

    return ReadOptions(
        encoding=value("encoding"),
        separator=_SEPARATORS.get(value("separator"), value("separator")),
        decimal=_DECIMALS.get(value("decimal"), ""),
        header_line=value("header"),
        names=value("names").split(",") if value("names") else (),
        sheet=value("sheet"),
        missing=value("missing"),
        text=value("text"),
    )


def ask(key: str, known: AddTableResponse, *, failed: bool) -> None:
    """`known` is from the last reading that worked. The controls open once one has failed."""
    opened = st.session_state[f"{key}-open"] = failed or st.session_state.get(f"{key}-open", False)

    def one(label: str, name: str, options: Sequence[str], *, others: bool = True) -> None:
        box = partial(st.selectbox, placeholder="automatic")
        choices.one(box, label, options, None, f"{key}-{name}", accept_new_options=others)

    def several(label: str, name: str, options: Sequence[str]) -> None:
        hint = "Type, then Enter"
        choices.several(
            label, options, [], f"{key}-{name}", placeholder=hint, accept_new_options=True
        )

    with st.expander("How to read the file", opened or len(known.sheets) > 1 or choices.made(key)):
        with st.grid(min_column_width=190):
            one("Sheet", "sheet", list(known.sheets))
            one("Encoding", "encoding", _ENCODINGS)
            one("Separator", "separator", list(_SEPARATORS))
            one("Decimal mark", "decimal", list(_DECIMALS), others=False)
            line = partial(st.number_input, min_value=0, max_value=10_000, placeholder="automatic")
            choices.value(line, "Header line; 0 for none", None, f"{key}-header")
        with st.grid(min_column_width=280):
            several("Missing: further values that mark a gap", "missing", [])
            several("Text: columns of categories", "text", [c.name for c in known.table.columns])
            names = partial(st.text_input, placeholder="a, b, c")
            choices.value(names, "Names: one for each column", "", f"{key}-names")
