"""Sends each service's calls to our replicas or to an outside address, and swaps while running."""

import json
import time
from collections.abc import Mapping
from pathlib import Path

from plainfit.cli.launcher.choices import SERVICES
from plainfit.cli.launcher.data_folder import DataFolder, find_data_folder
from plainfit.cli.launcher.layout import Layout
from plainfit.cli.launcher.supervisor import Supervisor
from plainfit.errors import PlainfitError
from plainfit.runtime.health import is_serving

# Every process has read a changed route by then.
_HANDOVER_SECONDS = 1.0
_SWAP_SECONDS = 300


class Routes:
    """The launcher's side."""

    def __init__(self, folder: DataFolder, layout: Layout, outside: Mapping[str, str]) -> None:
        self._folder = folder
        self._layout = layout
        self._addresses = layout.addresses | dict(outside)
        self._changed_at = dict.fromkeys(SERVICES, 0.0)
        for service in SERVICES:
            folder.write_wish(service, outside.get(service))
        self._write()

    def follow_wishes(self, supervisor: Supervisor) -> list[str]:
        """Takes a step towards what `swap` asked for. Returns the services that it rerouted."""
        changed = []
        for service in SERVICES:
            ours = self._layout.children[service]
            wish = self._folder.read_wish(service)
            address = wish or self._layout.addresses[service]
            if not wish:
                supervisor.start(ours)
            if address == self._addresses[service]:
                if wish and time.monotonic() > self._changed_at[service] + _HANDOVER_SECONDS:
                    supervisor.stop(ours)
            elif wish or all(child.is_ready() for child in ours):
                self._addresses[service], self._changed_at[service] = address, time.monotonic()
                changed.append(service)
        if changed:
            self._write()
        return changed

    def _write(self) -> None:
        folder, layout = self._folder, self._layout
        ours = [s for s in SERVICES if self._addresses[s] == layout.addresses[s]]
        targets = [{"targets": layout.metrics[s], "labels": {"service": s}} for s in ours]
        folder.write("metrics.json", json.dumps(targets, indent=2))
        folder.write("own.json", json.dumps({s: layout.addresses[s] for s in SERVICES}, indent=2))
        folder.write("addresses.json", json.dumps(self._addresses, indent=2))
        for service in SERVICES:
            folder.write(folder.route(service), self._addresses[service])


def swap(data_dir: Path | None, service: str, address: str | None) -> str:
    """Asks the running launcher, and waits for it. None means our own. Returns the new address."""
    folder = find_data_folder(data_dir)
    if not folder.is_in_use():
        raise PlainfitError(
            f"Plainfit is not running on {folder.path}; start it with plainfit up --use instead."
        )
    own: dict[str, str] = json.loads((folder.path / "own.json").read_text())
    if address and set(address.split(",")) & set(",".join(own.values()).split(",")):
        raise PlainfitError(f"{address} is one of Plainfit's own; give the replacement's address.")
    authority = folder.read_settings().get("tls_ca")
    if address and not is_serving(address, Path(authority) if authority else None):
        raise PlainfitError(
            f"Nothing at {address} passes gRPC's health check; start the replacement first."
        )
    folder.write_wish(service, address)
    wanted, give_up = address or own[service], time.monotonic() + _SWAP_SECONDS
    while folder.route(service).read_text() != wanted:
        if time.monotonic() > give_up:
            raise PlainfitError(f"The {service} was not swapped; look in {folder.path / 'logs'}.")
        time.sleep(0.1)
    time.sleep(_HANDOVER_SECONDS)
    return wanted
