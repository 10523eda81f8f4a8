"""The processes: their commands, their settings, and how to tell that each is ready."""

import os
import socket
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from plainfit.cli.launcher.choices import PAGE
from plainfit.cli.launcher.data_folder import DataFolder
from plainfit.cli.launcher.nats_server import configuration
from plainfit.cli.launcher.ports import LOOPBACK
from plainfit.runtime.health import is_serving
from plainfit.runtime.settings import PREFIX

STORE = "nats"


@dataclass(frozen=True)
class Child:
    name: str
    command: list[str]
    log: Path
    is_ready: Callable[[], bool]
    environment: Mapping[str, str] = field(default_factory=lambda: os.environ)
    keep_open: tuple[int, ...] = ()


def store_child(
    folder: DataFolder, program: Path, port: int, token: str, tls: tuple[str, str] | None = None
) -> Child:
    config = folder.write("nats.conf", configuration(port, token, tls))
    command = [str(program), "--config", str(config)]
    ready = partial(_accepts, port)
    return Child(STORE, command, folder.fresh_log(STORE), ready, keep_open=(folder.lock,))


def python_child(
    folder: DataFolder, kind: str, number: int, port: int, settings: Mapping[str, str]
) -> Child:
    """One replica of a service or of the page. They are numbered from 1."""
    name = kind if number == 1 else f"{kind}-{number}"
    # The launcher's own secrets go only to the children that need them.
    inherited = {k: v for k, v in os.environ.items() if not _is_secret(k)}
    environment = inherited | variables({**settings, "host": LOOPBACK, "port": str(port)})
    # -P keeps files in the working folder from being taken for modules.
    command = [sys.executable, "-P", "-m", f"plainfit_{kind}"]
    ready = partial(_accepts, port) if kind == PAGE else partial(is_serving, f"{LOOPBACK}:{port}")
    return Child(name, command, folder.fresh_log(name), ready, environment)


def variables(settings: Mapping[str, str]) -> dict[str, str]:
    return {PREFIX + name.upper(): value for name, value in settings.items()}


def _is_secret(variable: str) -> bool:
    return variable.startswith(PREFIX) and variable.endswith(("_TOKEN", "_SECRET"))


def _accepts(port: int) -> bool:
    try:
        socket.create_connection((LOOPBACK, port), timeout=1).close()
    except OSError:
        return False
    return True
