"""What the person has chosen, and widgets that show it. It stays until they change it.

Streamlit forgets a widget that is not drawn, or whose options change. So the choices are kept apart
from the widgets: in the session, and in the address for the session after a reload. Those too long
for the address are kept by the browser's tab.
"""

import base64
import json
import secrets
import zlib
from collections.abc import Callable, Collection, Sequence
from functools import partial
from importlib.resources import files
from typing import Any, TypeVar

import streamlit as st

T = TypeVar("T")

PARAMETER = "chosen"
# Proxies commonly refuse a request line of 8 KB.
_MOST_IN_ADDRESS, _MOST_BYTES = 6000, 1_000_000
# The choice that stands in an address for those left out of it.
_MORE = "more-in-tab"

_mount = st.components.v2.component(
    "plainfit_tab", js=(files("plainfit_ui.frame") / "tab.js").read_text("utf-8")
)


def recall(key: str, usual: T) -> T:
    value: T = _all().get(key, usual)
    return value


def keep(key: str, value: object) -> None:
    _all()[key] = value
    write_address()


def made(*prefixes: str) -> bool:
    return any(key.startswith(prefixes) for key in _all())


def holding(chosen: object) -> list[str]:
    return [key for key, each in _all().items() if each == chosen]


def drop(prefix: str) -> None:
    for key in [key for key in _all() if key.startswith(prefix)]:
        del _all()[key]
    write_address()


def copy(source: str, to: str) -> None:
    """Replaces the choices whose keys begin with `to` by those that begin with `source`."""
    drop(to)
    for key in [key for key in _all() if key.startswith(source)]:
        keep(to + key.removeprefix(source), _all()[key])


def restore() -> bool:
    """To begin each drawing. False while the tab has yet to give back what the address lacks."""
    with st.container(key="in-tab"):
        if _MORE in _all():
            asking = st.session_state.setdefault("asking-tab", secrets.token_hex())
            heard = _mount(key=f"tab-{asking}", data=PARAMETER, on_kept_change=lambda: None)
            if (kept := heard.get("kept")) is None:
                return False
            del _all()[_MORE]
            st.session_state[PARAMETER] = _unpack(kept) | _all()
            if not kept:
                st.toast("Your longest texts stayed in the tab in which you typed them.")
        if len(text := _pack(_all())) > _MOST_IN_ADDRESS:
            # At once: a component would load only after the address has changed.
            script = f'<script>sessionStorage.setItem("{PARAMETER}", "{text}")</script>'
            st.html(script, unsafe_allow_javascript=True)
    write_address()  # The browser's Back button brings an older one.
    return True


def write_address() -> None:
    """If they do not all fit, the longest are left out."""
    items = sorted(_all().items(), key=lambda item: len(repr(item)))
    more: dict[str, bool] = {}
    while len(text := _pack(dict(items) | more)) > _MOST_IN_ADDRESS:
        items, more = items[:-1], {_MORE: True}
    if _all() and st.query_params.get(PARAMETER) != text:
        st.query_params[PARAMETER] = text
    elif not _all() and PARAMETER in st.query_params:
        del st.query_params[PARAMETER]


def one(
    widget: Callable[..., Any],
    label: str,
    options: Collection[str],
    usual: str | None,
    key: str,
    **more: Any,
) -> Any:
    """A radio or a selectbox. A choice that is not on offer is kept for when it is again."""
    offered, chosen = list(options), recall(key, usual)
    if more.get("accept_new_options") and chosen is not None and chosen not in offered:
        offered.append(chosen)
    chosen = chosen if chosen in offered else usual
    index = None if usual is None else offered.index(chosen or "")
    draw = partial(widget, label, offered, index, **more)
    return show(draw, key, chosen, [list(options), usual], clearable=usual is None)


def several(
    label: str, options: Sequence[str], usual: Sequence[str], key: str, **more: Any
) -> list[str]:
    chosen = recall(key, list(usual))
    offered = dict.fromkeys([*options, *chosen] if more.get("accept_new_options") else options)
    shown = [each for each in chosen if each in offered]
    hidden = [each for each in chosen if each not in offered]
    draw = partial(st.multiselect, label, list(offered), shown, **more)
    # One that takes anything never has to begin anew.
    offer = None if more.get("accept_new_options") else list(options)
    return show(draw, key, shown, offer, change=lambda now: keep(key, hidden + now))


def value(widget: Callable[..., Any], label: str, usual: Any, key: str, **more: Any) -> Any:
    """A number, a text or a tick."""
    chosen = recall(key, usual)
    draw = partial(widget, label, value=None if usual is None else chosen, **more)
    return show(draw, key, chosen, usual, clearable=usual is None)


def show(
    draw: Callable[..., T],
    key: str,
    chosen: T,
    offer: object,
    *,
    change: Callable[[T], None] | None = None,
    clearable: bool = False,
) -> T:
    """Draws a widget whose default is `chosen`. It begins anew whenever the `offer` changes.

    Streamlit lets a person clear a widget only if it has no default, so that one is set instead.
    """
    own_key = f"{key}-{zlib.crc32(repr(offer).encode()):x}"
    heard = change or partial(keep, key)
    if clearable and chosen is not None:
        st.session_state.setdefault(own_key, chosen)
    # The callback hears of a change that comes with a click that leaves the page.
    now = draw(key=own_key, on_change=lambda: heard(st.session_state[own_key]))
    if now != chosen:  # A session's first drawing has no callbacks yet.
        heard(now)
    return now


def _all() -> dict[str, Any]:
    if PARAMETER not in st.session_state:
        st.session_state[PARAMETER] = _unpack(st.query_params.get(PARAMETER, ""))
    everything: dict[str, Any] = st.session_state[PARAMETER]
    return everything


def _pack(chosen: dict[str, Any]) -> str:
    return base64.urlsafe_b64encode(zlib.compress(json.dumps(chosen).encode())).decode().rstrip("=")


def _unpack(text: str) -> dict[str, Any]:
    """A link that was cut short has none."""
    try:
        packed = base64.urlsafe_b64decode(text + "==")
        return dict(json.loads(zlib.decompressobj().decompress(packed, _MOST_BYTES)))
    except (ValueError, TypeError, zlib.error):
        return {}
