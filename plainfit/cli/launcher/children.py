"""The six processes: their commands, their settings, and how to tell that each is ready."""

import os
import socket
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from plainfit.cli.launcher.data_folder import Access, DataFolder
from plainfit.cli.launcher.nats_server import configuration
from plainfit.cli.launcher.ports import LOOPBACK
from plainfit.runtime.health import is_serving

SERVICES = ("search", "estimator", "feedback", "explainer")


@dataclass(frozen=True)
class Child:
    name: str
    command: list[str]
    log: Path
    is_ready: Callable[[], bool]
    environment: Mapping[str, str] = field(default_factory=lambda: os.environ)
    keep_open: tuple[int, ...] = ()


def describe_children(
    folder: DataFolder, access: Access, nats_server: Path, ports: Mapping[str, int]
) -> list[Child]:
    """The store comes first."""
    config = folder.write("nats.conf", configuration(nats_server, ports["nats"], access.nats_token))
    store = Child(
        "nats",
        [str(nats_server), "--config", str(config)],
        folder.fresh_log("nats"),
        partial(_accepts, ports["nats"]),
        keep_open=(folder.lock,),
    )

    def python(name: str, is_ready: Callable[[], bool], **settings: str) -> Child:
        settings |= {f"{peer}_address": f"{LOOPBACK}:{ports[peer]}" for peer in SERVICES}
        settings |= {"host": LOOPBACK, "port": str(ports[name])}
        environment = {f"PLAINFIT_{key.upper()}": value for key, value in settings.items()}
        # -P keeps files in the working folder from being taken for modules.
        command = [sys.executable, "-P", "-m", f"plainfit_{name}"]
        return Child(name, command, folder.fresh_log(name), is_ready, os.environ | environment)

    services = [
        python(
            name,
            partial(is_serving, f"{LOOPBACK}:{ports[name]}"),
            nats_url=f"nats://{LOOPBACK}:{ports['nats']}",
            nats_token=access.nats_token,
            grant_secret=access.grant_secret,
            **({"link_token": access.link_token} if name == "feedback" else {}),
        )
        for name in SERVICES
    ]
    return [store, *services, python("ui", partial(_accepts, ports["ui"]))]


def _accepts(port: int) -> bool:
    try:
        socket.create_connection((LOOPBACK, port), timeout=1).close()
    except OSError:
        return False
    return True
