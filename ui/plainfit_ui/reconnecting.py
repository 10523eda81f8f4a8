"""While a service is away, the page says so and waits where it is, so that no input is lost."""

import time
from typing import Any

import grpc
import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

# How long one call waits. After that the page is drawn again, and goes on waiting.
PATIENCE_SECONDS = 120.0
# page.css shows it while the page's own server is away, and `say` while a service is.
NOTICE = (
    '<p class="plain-away" role="status">Reconnecting… Your answers are safe, '
    "and the page will carry on by itself.</p>"
)
_PAUSE_SECONDS = 0.5


def watched(channel: grpc.Channel) -> grpc.Channel:
    return grpc.intercept_channel(channel, _Watch())


def say(away: bool) -> None:
    # Reading the state also lets a click elsewhere on the page end the wait.
    if away != st.session_state.get("away", False):
        st.session_state["away"] = away
        # A style takes no place on the page, so nothing moves, wherever this call is made.
        st.html(f"<style>.plain-away {{ display: {'block' if away else 'none'} }}</style>")
    if away:
        time.sleep(_PAUSE_SECONDS)


class _Watch(grpc.UnaryUnaryClientInterceptor, grpc.StreamUnaryClientInterceptor):
    """Sees each attempt at a call. Repeating it is left to the participant's stubs."""

    def intercept_unary_unary(self, continuation: Any, details: Any, request: Any) -> Any:
        outcome = continuation(details, request)
        # A download is made outside any page.
        if get_script_run_ctx(suppress_warning=True):
            say(outcome.code() == grpc.StatusCode.UNAVAILABLE)
        return outcome

    intercept_stream_unary = intercept_unary_unary
