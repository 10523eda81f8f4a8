"""Watches a launched system from outside: its memory and its CPU time."""

import re
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

import psutil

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
        self._stack = stack
        self.samples = [self._sample()]
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._closed.wait(_SAMPLE_SECONDS):
            self.samples.append(self._sample())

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
