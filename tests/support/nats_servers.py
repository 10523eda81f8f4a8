"""A real nats-server or cluster of the test's own, on loopback."""

import asyncio
import os
import subprocess
import time
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from plainfit.cli.launcher.nats_server import configuration, find_nats_server
from plainfit.cli.launcher.ports import free_ports
from plainfit.runtime.settings import StoreSettings
from plainfit.runtime.store.connection import Store
from plainfit.runtime.store.streams import extents

TOKEN = "the_token_of_the_test_nats"


def nats_server():
    """The one that `plainfit up` would run."""
    given = os.environ.get("PLAINFIT_NATS_SERVER")
    return find_nats_server(Path(given) if given else None)


class NatsServers:
    def __init__(self, folder, count, tls):
        self._program = nats_server()
        ports = free_ports([0] * 2 * count)
        self.folders = [folder / f"n{node}" for node in range(count)]
        self.url = ",".join(f"nats://127.0.0.1:{port}" for port in ports[:count])
        self.environment = {"PLAINFIT_NATS_TOKEN": TOKEN, "PLAINFIT_NATS_REPLICAS": str(count)}
        self.settings = StoreSettings(nats_url=self.url, nats_token=TOKEN, nats_replicas=count)
        self.processes = {}
        routes = ", ".join(f'"nats://127.0.0.1:{port}"' for port in ports[count:])
        for node, place in enumerate(self.folders):
            config = configuration(ports[node], TOKEN, tls)
            if count > 1:
                listen = f'listen: "127.0.0.1:{ports[count + node]}"'
                config += f"server_name: n{node}\n"
                config += f"cluster {{ name: test, {listen}, routes: [{routes}] }}\n"
            place.mkdir(parents=True, exist_ok=True)
            (place / "nats.conf").write_text(config)

    def start(self, node=0):
        command = [self._program, "--config", "nats.conf", "--log", "nats.log"]
        self.processes[node] = subprocess.Popen(command, cwd=self.folders[node])

    def kill(self, node=0):
        process = self.processes.pop(node)
        process.kill()
        process.wait()

    def stored_bytes(self):
        return b"".join(file.read_bytes() for file in self.folders[0].rglob("*.blk"))


def until_logged(log, line):
    give_up = time.monotonic() + 30
    while not (log.exists() and line in log.read_text()):
        assert time.monotonic() < give_up, f"{log} never said {line!r}"
        time.sleep(0.02)


@contextmanager
def nats_servers(folder, count=1, tls=None):
    servers = NatsServers(folder, count, tls)
    try:
        for node in range(count):
            servers.start(node)
            if count > 1:  # Started in one instant, a new cluster in twenty leaves a node out.
                until_logged(servers.folders[node] / "nats.log", "Listening for route connections")
        yield servers
    finally:
        for node in list(servers.processes):
            servers.kill(node)


@asynccontextmanager
async def opened(servers, how=Store.open):
    store = await how(servers.settings)
    try:
        yield store
    finally:
        await store.close()


async def contents(store):
    """Of each stream that a backup copies. With the sequences, where they are promised."""
    return {
        layout.name: [
            (raw.subject, raw.data, layout.keeps == "all" and raw.sequence)
            async for raw in (await store.ensure(layout)).messages()
        ]
        for layout in (extent.layout for extent in await extents(store.connection))
        if layout.name != "KV_format"
    }


async def until(condition, seconds=60):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.02)
