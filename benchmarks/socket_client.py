"""A visitor who speaks Streamlit's websocket protocol, as the browser does, but draws nothing."""

import json
import time
from collections.abc import Callable
from urllib.parse import urlsplit

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.Delta_pb2 import Delta
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import ClientConnection, connect
from websockets.typing import Subprotocol

_PATIENCE_SECONDS = 60.0


def open_socket(link: str) -> ClientConnection:
    address = f"ws://{urlsplit(link).netloc}/_stcore/stream"
    return connect(address, subprotocols=[Subprotocol("streamlit")], proxy=None, open_timeout=60)


class SocketClient:
    def __init__(self, socket: ClientConnection, link: str) -> None:
        self._socket = socket
        self._query = urlsplit(link).query
        self._ballot = Delta()
        self._send(WidgetState())

    def press(self, label: str) -> None:
        found = self._wait(lambda delta: delta.new_element.button.label.startswith(label))
        self._send(WidgetState(id=found.new_element.button.id, trigger_value=True))

    def next_pair(self) -> None:
        """Waits for a ballot with another number. Its formulas are sent ahead of it."""
        last = _number(self._ballot)
        self._ballot = self._wait(lambda delta: _number(delta) not in (None, last))

    def vote(self, choice: str, seconds: float) -> None:
        cast = {"number": _number(self._ballot), "choice": choice, "seconds": seconds}
        # Streamlit's name for the widget that carries a component's events.
        events = f"$$STREAMLIT_INTERNAL_KEY_{self._ballot.new_element.bidi_component.id}__events"
        payload = json.dumps([{"event": "vote", "value": cast}])
        self._send(WidgetState(id=events, json_trigger_value=payload), self._ballot.fragment_id)

    def _send(self, widget: WidgetState, fragment_id: str = "") -> None:
        message = BackMsg()
        message.rerun_script.query_string = self._query
        message.rerun_script.fragment_id = fragment_id
        message.rerun_script.widget_states.widgets.extend([widget] if widget.id else [])
        self._socket.send(message.SerializeToString())

    def _wait(self, wanted: Callable[[Delta], bool]) -> Delta:
        give_up = time.monotonic() + _PATIENCE_SECONDS
        while True:
            received = self._socket.recv(max(give_up - time.monotonic(), 0), decode=False)
            delta = ForwardMsg.FromString(received).delta
            if 'class="plain-trouble"' in (html := delta.new_element.html.body):
                raise RuntimeError(html)
            if wanted(delta):
                return delta


def _number(delta: Delta) -> int | None:
    data = delta.new_element.bidi_component.json
    return int(json.loads(data)["number"]) if data else None
