"""A real `plainfit up` and a real Chromium, for the stack's benchmark and its tests."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import Browser, sync_playwright

PLAINFIT = str(Path(sys.executable).with_name("plainfit"))
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


class Launched:
    """Starts the launcher, and waits for its link."""

    def __init__(self, data_dir: Path, *options: str, env: Mapping[str, str] = {}) -> None:
        self.data_dir = data_dir
        self._output = data_dir.with_suffix(".out")
        with self._output.open("w") as output:
            self.process = subprocess.Popen(
                [PLAINFIT, "up", "--data-dir", data_dir, *options],
                env={**os.environ, **env},
                stdout=output,
                stderr=output,
                cwd=data_dir.parent,
            )
        try:
            while not (found := re.search(r"(http://\S+token=(\w+))\n", self.output)):
                if self.process.poll() is not None:
                    raise RuntimeError(self.output)
                time.sleep(0.02)
        except BaseException:
            self.stop()
            raise
        self.link, self.token = found.groups()

    @property
    def addresses(self) -> dict[str, str]:
        """Replicas have commas between them."""
        return dict(json.loads((self.data_dir / "addresses.json").read_text()))

    @property
    def output(self) -> str:
        return self._output.read_text()

    def children(self) -> list[psutil.Process]:
        return list(psutil.Process(self.process.pid).children(recursive=True))

    def stop(self, how: signal.Signals = signal.SIGINT) -> int:
        self.process.send_signal(how)
        return self.process.wait(30)

    def close(self) -> None:
        self.stop()


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        yield browser
        browser.close()
