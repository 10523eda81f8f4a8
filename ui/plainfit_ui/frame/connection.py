"""This visitor's way to the services."""

from functools import cache

import grpc
import streamlit as st

from plainfit.runtime.rpc.client import open_channel
from plainfit.runtime.rpc.participant import Participant
from plainfit.runtime.settings import load_settings
from plainfit_ui.frame import reconnecting
from plainfit_ui.settings import PageSettings


def visitor() -> Participant:
    """Raises RefusedError unless the address holds the right token."""
    token = st.query_params.get("token", "")
    known: Participant | None = st.session_state.get("participant")
    if known is None or known.token != token:
        known = st.session_state["participant"] = join(token)
    return known


def join(token: str, *, to_withdraw: bool = False) -> Participant:
    feedback, search, explainer = _channels()
    joined = Participant(
        token,
        feedback=feedback,
        search=search,
        explainer=explainer,
        patience=reconnecting.PATIENCE_SECONDS,
        to_withdraw=to_withdraw,
    )
    joined.grant()
    return joined


@cache
def _channels() -> list[grpc.Channel]:
    settings = load_settings(PageSettings)
    addresses = (settings.feedback_address, settings.search_address, settings.explainer_address)
    return [reconnecting.watched(open_channel(address)) for address in addresses]
