"""While a service is away, the page says so and waits where it is, so that no input is lost."""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from plainfit.runtime.errors import DISK_FULL

# How long one call waits. After that the page is drawn again, and goes on waiting.
PATIENCE_SECONDS = 30.0
# page.css shows it while the page's own server is away, and `notice` while a service is.
BANNER = (
    '<p class="plain-away" role="status">Reconnecting… Your answers are safe, '
    "and the page will carry on by itself.</p>"
)
_PAUSE_SECONDS = 0.5
# Attempts share the grant that the call began with, so they must end well before it does.
_ONE_GRANT_SECONDS = 15.0


def watched(channel: grpc.Channel) -> grpc.Channel:
    return grpc.intercept_channel(channel, _Watch())


def offer_redraw() -> None:
    """A restarted server knows no button until it has drawn it. page.js has it draw them all."""
    with st.container(key="redraw"):
        st.button("Redraw")
        st.html(f'<i data-drawing="{secrets.token_hex(4)}"></i>')


@contextmanager
def notice(reason: str) -> Iterator[Callable[[], None]]:
    """Shows the banner meanwhile. Gives a pause, which a click elsewhere on the page can end."""
    # A mark for page.css. A style would do as well, but a fragment cannot take one back.
    mark = '<i class="plain-waiting"></i>'
    if reason == DISK_FULL:
        mark = f'<p class="plain-away" role="status" style="display: block">{DISK_FULL}</p>'
    shown = st.html(mark)

    def pause() -> None:
        time.sleep(_PAUSE_SECONDS)
        # Streamlit can interrupt a script only where it writes or reads its state.
        st.session_state.get("participant")

    yield pause
    shown.empty()


class _Watch(grpc.UnaryUnaryClientInterceptor, grpc.StreamUnaryClientInterceptor):
    def intercept_unary_unary(self, continuation: Any, details: Any, request: Any) -> Any:
        return _repeat(lambda: continuation(details, request))

    def intercept_stream_unary(self, continuation: Any, details: Any, parts: Iterator[Any]) -> Any:
        kept = list(parts)
        return _repeat(lambda: continuation(details, iter(kept)))


def _repeat(send: Callable[[], Any]) -> Any:
    outcome = send()
    # A download is made outside any page, where there is nobody to tell.
    if outcome.code() == grpc.StatusCode.UNAVAILABLE and get_script_run_ctx(suppress_warning=True):
        give_up = time.monotonic() + _ONE_GRANT_SECONDS
        with notice(outcome.details()) as pause:
            while outcome.code() == grpc.StatusCode.UNAVAILABLE and time.monotonic() < give_up:
                pause()
                outcome = send()
    return outcome
