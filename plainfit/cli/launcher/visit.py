"""Reaching a deployment's store from a command, whether or not Plainfit is running."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from plainfit.cli.launcher.children import store_child
from plainfit.cli.launcher.data_folder import DataFolder, open_data_folder
from plainfit.cli.launcher.nats_server import find_nats_server
from plainfit.cli.launcher.ports import LOOPBACK, free_ports
from plainfit.cli.launcher.supervisor import Supervisor
from plainfit.errors import PlainfitError
from plainfit.runtime.settings import StoreSettings, load_settings
from plainfit.runtime.store.connection import OUTAGE, Store

T = TypeVar("T")


@contextmanager
def outside_store(url: str) -> Iterator[StoreSettings]:
    yield load_settings(StoreSettings, nats_url=url)


@contextmanager
def running_store(folder: DataFolder) -> Iterator[StoreSettings]:
    written = folder.read_settings()
    known = {name: written[name] for name in written.keys() & StoreSettings.model_fields}
    yield load_settings(StoreSettings, **{"tls_ca": None, **known})


@contextmanager
def stopped_store(data_dir: Path | None, nats_server: Path | None) -> Iterator[StoreSettings]:
    """Runs the folder's nats-server alone, on a port that no service knows."""
    with open_data_folder(data_dir) as folder, closing(Supervisor(folder.path)) as supervisor:
        [port], token = free_ports([0]), folder.read_access().nats_token
        supervisor.start([store_child(folder, find_nats_server(nats_server), port, token)])
        while supervisor.unready():
            time.sleep(0.02)
        url = f"nats://{LOOPBACK}:{port}"
        yield load_settings(
            StoreSettings, nats_url=url, nats_token=token, nats_replicas=1, tls_ca=None
        )


def visit(settings: StoreSettings, action: Callable[[Store], Awaitable[T]]) -> T:
    async def connected() -> T:
        store = await Store.connect(settings)
        try:
            return await action(store)
        except OUTAGE as error:
            raise PlainfitError(
                f"NATS failed partway ({str(error) or 'no answer'}); check that it runs with "
                "JetStream and has room, and try again."
            ) from None
        finally:
            await store.close()

    return asyncio.run(connected())
