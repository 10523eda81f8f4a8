"""Watches a launched system from outside: its memory, its CPU time, and its searches' turns."""

import asyncio
import json
import re
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

import nats
import psutil
from nats.aio.msg import Msg

from benchmarks.launched import Launched

_SAMPLE_SECONDS = 1.0


@dataclass(frozen=True)
class Sample:
    time: float
    # By part. Pages of memory that processes share are counted in each.
    megabytes: dict[str, float]
    cpu_seconds: dict[str, float]


class Watch:
    """Watches from when it is made until it is closed. Times are by `time.monotonic`."""

    def __init__(self, stack: Launched) -> None:
        self.samples: list[Sample] = []
        # Each turn of a search ends by writing its record.
        self.turns: dict[str, list[float]] = defaultdict(list)
        self._stack = stack
        self._ready, self._closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._watch()], daemon=True)
        self._thread.start()
        if not self._ready.wait(60):
            raise TimeoutError("The system's NATS did not answer.")

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    async def _watch(self) -> None:
        async def note(delivery: Msg) -> None:
            self.turns[delivery.subject.rpartition(".")[2]].append(time.monotonic())

        token = json.loads((self._stack.data_dir / "access.json").read_text())["nats_token"]
        servers = [f"nats://{address}" for address in self._stack.addresses["nats"].split(",")]
        connection = await nats.connect(servers, token=token)
        await connection.subscribe("$KV.searches.*", cb=note)
        while not self._closed.is_set():
            self.samples.append(self._sample())
            self._ready.set()
            await asyncio.sleep(_SAMPLE_SECONDS)
        await connection.close()

    def _sample(self) -> Sample:
        megabytes: dict[str, float] = defaultdict(float)
        cpu: dict[str, float] = defaultdict(float, participants=time.process_time())
        for process in (psutil.Process(self._stack.process.pid), *self._stack.children()):
            with suppress(psutil.NoSuchProcess):
                found = re.search(r" plainfit_(\w+)|(nats)-server", " ".join(process.cmdline()))
                part = found[1] or found[2] if found else "launcher"
                megabytes[part] += process.memory_info().rss / 1e6
                cpu[part] += sum(process.cpu_times()[:2])
        return Sample(time.monotonic(), dict(megabytes), dict(cpu))
