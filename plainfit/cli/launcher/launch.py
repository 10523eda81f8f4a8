"""From a data folder to a running Plainfit, until a signal stops it."""

import json
import signal
import time
from contextlib import closing, suppress
from pathlib import Path

from plainfit.cli.launcher.children import SERVICES, Child, describe_children
from plainfit.cli.launcher.data_folder import DataFolder, open_data_folder
from plainfit.cli.launcher.nats_server import find_nats_server
from plainfit.cli.launcher.ports import LOOPBACK, free_ports
from plainfit.cli.launcher.supervisor import Supervisor
from plainfit.errors import PlainfitError

_TICK_SECONDS = 0.1
_SLOW_SECONDS = 10
_GIVE_UP_SECONDS = 900


class _StopSignal:
    """Only noted, and acted on between ticks, so that stopping is never itself interrupted."""

    def __init__(self) -> None:
        self.came = False
        signal.signal(signal.SIGINT, self._note)
        signal.signal(signal.SIGTERM, self._note)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup ignores it
            signal.signal(signal.SIGHUP, self._note)

    def _note(self, *_: object) -> None:
        self.came = True


def launch(data_dir: Path | None, page_port: int | None, nats_server: Path | None) -> None:
    with open_data_folder(data_dir) as folder:
        children, link = _prepare(folder, page_port, find_nats_server(nats_server))
        stop = _StopSignal()
        _say(f"Starting Plainfit. Your data is in {folder.path}")
        with closing(Supervisor(folder.path)) as supervisor:
            for group in (children[:1], children[1:]):
                supervisor.start(group)
                _wait_until_ready(supervisor, stop, folder)
            if not stop.came:
                _say(f"\nOpen this link in your browser:\n\n    {link}\n\nCtrl-C stops Plainfit.")
            while not stop.came:
                for child in supervisor.revive():
                    _say(f"Restarted the {child.name} process, which had stopped; see {child.log}")
                time.sleep(_TICK_SECONDS)
    _say("Stopped. Your answers are kept.")


def _prepare(
    folder: DataFolder, page_port: int | None, nats_server: Path
) -> tuple[list[Child], str]:
    access = folder.read_access()
    others = ("nats", *SERVICES)
    found = free_ports([page_port or access.page_port, *(0 for _ in others)])
    ports = dict(zip(("ui", *others), found, strict=True))
    if page_port and ports["ui"] != page_port:
        raise PlainfitError(f"Port {page_port} is not free; choose another, or leave out --port.")
    access.page_port = ports["ui"]
    folder.write_access(access)
    addresses = {name: f"{LOOPBACK}:{port}" for name, port in ports.items()}
    folder.write("addresses.json", json.dumps(addresses, indent=2))
    link = f"http://{addresses['ui']}/?token={access.link_token}"
    return describe_children(folder, access, nats_server, ports), link


def _wait_until_ready(supervisor: Supervisor, stop: _StopSignal, folder: DataFolder) -> None:
    started, explained = time.monotonic(), False
    while not stop.came and (unready := supervisor.unready()):
        waited = time.monotonic() - started
        if waited > _SLOW_SECONDS and "search" in unready and not explained:
            _say("The first start compiles the search, which takes a minute or so...")
            explained = True
        if waited > _GIVE_UP_SECONDS:
            raise PlainfitError(
                f"Plainfit's {unready[0]} process did not start; look in {folder.path / 'logs'}."
            )
        time.sleep(_TICK_SECONDS)


def _say(text: str) -> None:
    # A terminal that has gone away is no reason to stop.
    with suppress(OSError):
        print(text, flush=True)
