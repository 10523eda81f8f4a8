"""Files that take a while to make."""

from collections.abc import Callable

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit_ui.frame import widgets


def offer(label: str, make: Callable[[], bytes], file_name: str, mime: str) -> None:
    """Made in the script and not by the download, whose failure Streamlit would only log."""
    with st.container():
        if st.button(label):
            try:
                with st.spinner("Gathering it"):
                    content = make()
            except PlainfitError as error:
                widgets.trouble(str(error))
            else:
                widgets.download(f"Download {file_name}", content, file_name, mime)
