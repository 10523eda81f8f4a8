"""Free ports on loopback."""

import socket
from collections.abc import Sequence
from contextlib import ExitStack

LOOPBACK = "127.0.0.1"


def free_ports(preferred: Sequence[int]) -> list[int]:
    """One for each given: that port if it is free, and any other if it is taken or 0."""
    with ExitStack() as held:
        ports = []
        for port in preferred:
            probe = held.enter_context(socket.socket())
            # Connections of the start before may linger, and do not make the port taken.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind((LOOPBACK, port))
            except OSError:
                probe.bind((LOOPBACK, 0))
            probe.listen()
            ports.append(probe.getsockname()[1])
        return ports
