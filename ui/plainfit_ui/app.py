"""The frame around every page. The link decides whose pages are inside it."""

from importlib.resources import files

import streamlit as st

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
        choices.write_address()  # The browser's Back button brings an older one.
        if leaving.LEFT in st.query_params:
            leaving.say_farewell()
            return
        me = visitor()
        views.save(me)
        if me.role == ROLE_OWNER:
            owner.show(me, bar)
        else:
            journey.show(me, bar)
