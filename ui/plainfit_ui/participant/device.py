"""Who has joined by an open link in this browser, which alone remembers that.

Others may use the browser too, so it keeps no code, and each token only masked by its code.
"""

import hashlib
from importlib.resources import files

import streamlit as st

from plainfit.runtime.ids import derive_id, link_id

# So many characters of a code are few enough to write down, and too many to guess on the page.
SHORT_CODE = 8

Joiner = dict[str, str]

_mount = st.components.v2.component(
    "plainfit_device", js=(files("plainfit_ui.participant") / "device.js").read_text("utf-8")
)


def joiners(open_token: str) -> list[Joiner] | None:
    """None until the browser has said."""
    # A new key for each arrival, so that an earlier answer is never taken for this one.
    arrival = st.session_state.setdefault("arrival", 0)
    data = {"ask": _digest(open_token)}
    heard = _mount(key=f"device-{arrival}", data=data, on_known_change=lambda: None)
    known: list[Joiner] | None = heard.get("known")
    return known


def token_for(typed: str, earlier: list[Joiner]) -> str | None:
    code = "".join(typed.lower().split())
    # An entry that an earlier version wrote has its token in the clear.
    tokens = (each.get("token") or _mask(each["masked"], code) for each in earlier)
    return next(
        (t for t in tokens if len(code) >= SHORT_CODE and link_id(t).startswith(code)), None
    )


def will_remember(open_token: str, token: str) -> None:
    st.session_state["joined"] = {"link": _digest(open_token), "token": token}
    st.session_state["arrival"] += 1


def has_just_joined(token: str) -> bool:
    return bool(st.session_state.get("joined", {}).get("token") == token)


def remember(token: str) -> None:
    if has_just_joined(token):
        # Whoever agrees next on this device is someone else.
        st.session_state.pop("consent", None)
        link, code = st.session_state["joined"]["link"], link_id(token)
        entry = {"link": link, "code": _digest(code), "masked": _mask(token, code)}
        _mount(key="device", data={"add": entry})


def forget(code: str) -> None:
    _mount(key="device", data={"drop": [code, _digest(code)]})


def _mask(token: str, code: str) -> str:
    """XOR with a hash of the code, so that it is its own inverse."""
    plain = bytes.fromhex(token)
    pad = hashlib.shake_256(code[:SHORT_CODE].encode()).digest(len(plain))
    return bytes(a ^ b for a, b in zip(plain, pad, strict=True)).hex()


def _digest(secret: str) -> str:
    return derive_id(b"device", secret.encode())
