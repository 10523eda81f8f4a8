"""Run by Streamlit on every visit and every click."""

from plainfit_ui.app import show

show()
