"""The frame around every page. The link decides whose pages are inside it."""

from importlib.resources import files

import streamlit as st

from plainfit.runtime.errors import RefusedError
from plainfit.v1.feedback_pb2 import ROLE_OWNER
from plainfit_ui import owner
from plainfit_ui.frame import choices, reconnecting
from plainfit_ui.frame.connection import visitor
from plainfit_ui.frame.widgets import plainly
from plainfit_ui.participant import journey, leaving
from plainfit_ui.result import views

_STYLE = f"<style>{(files('plainfit_ui.frame') / 'page.css').read_text('utf-8')}</style>"
_SCRIPT = f"<script>{(files('plainfit_ui.frame') / 'page.js').read_text('utf-8')}</script>"
_NAME = '<span class="plain-name">Plainfit</span>'


def show() -> None:
    st.set_page_config(page_title="Plainfit", layout="wide")
    st.html(_STYLE)
    bar = st.container(key="bar", horizontal=True, vertical_alignment="center")
    bar.html(_NAME + reconnecting.BANNER + _SCRIPT, unsafe_allow_javascript=True)
    reconnecting.offer_redraw()
    with plainly("page"):
        if not choices.restore():
            return
        if leaving.LEFT in st.query_params:
            leaving.say_farewell()
            return
        try:
            me = visitor()
            views.save(me)
            (owner.show if me.role == ROLE_OWNER else journey.show)(me, bar)
        except RefusedError as error:
            journey.show_refusal(error)
