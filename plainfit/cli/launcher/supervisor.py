"""Starts children, restarts any that dies, and sees that none outlives the launcher."""

import os
import shutil
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from plainfit.cli.launcher.children import STORE, Child
from plainfit.errors import PlainfitError

# The keeper leads the children's process group, and reads a pipe that only the launcher holds.
# However the launcher ends, the pipe closes, and the keeper ends the whole group.
_KEEPER = "trap '' TERM; read -r _; kill -TERM 0; sleep 1; kill -KILL 0"
_STOP_SECONDS = 5
# A child that lived this long is restarted at once; otherwise the pause doubles up to this.
_STEADY_SECONDS = 10.0
_LOG_BYTES = 10 * 2**20


@dataclass
class _Running:
    child: Child
    process: "subprocess.Popen[bytes]"
    started: float
    pause: float = 0.0
    restart_at: float | None = None
    ready: bool = False


class Supervisor:
    def __init__(self, working_folder: Path) -> None:
        self._folder = working_folder
        self._running: dict[str, _Running] = {}
        # In a group of their own, the children do not get the terminal's Ctrl-C all at once.
        self._keeper = subprocess.Popen(
            ["/bin/sh", "-c", _KEEPER],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )

    def start(self, children: Sequence[Child]) -> None:
        """Those that run already are left alone."""
        for child in children:
            if child.name not in self._running:
                self._running[child.name] = _Running(child, self._spawn(child), time.monotonic())

    def stop(self, children: Sequence[Child]) -> None:
        group = [self._running.pop(c.name).process for c in children if c.name in self._running]
        for process in group:
            process.terminate()
        give_up = time.monotonic() + _STOP_SECONDS
        for process in group:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(give_up - time.monotonic(), 0))
            process.kill()
            process.wait()

    def unready(self) -> list[str]:
        """The names of the children that are still starting. Raises if one has died."""
        for running in self._running.values():
            if running.process.poll() is not None:
                raise PlainfitError(_why_stopped(running))
            running.ready = running.ready or running.child.is_ready()
        return [name for name, running in self._running.items() if not running.ready]

    def revive(self) -> list[Child]:
        """Restarts the dead whose pause is over, and returns them."""
        now, revived = time.monotonic(), []
        for running in self._running.values():
            if running.process.poll() is None:
                continue
            if running.restart_at is None:
                steady = now - running.started > _STEADY_SECONDS
                running.pause = 0 if steady else min(2 * running.pause + 0.1, _STEADY_SECONDS)
                running.restart_at = now + running.pause
            if now >= running.restart_at:
                running.process, running.started = self._spawn(running.child), now
                running.restart_at = None
                revived.append(running.child)
        return revived

    def rotate_logs(self) -> None:
        """By copying and truncating, since each child appends to a file that it holds open."""
        for log in (running.child.log for running in self._running.values()):
            with suppress(OSError):
                if log.stat().st_size > _LOG_BYTES:
                    with suppress(OSError):  # A full disk needs the room all the more.
                        shutil.copyfile(log, log.with_suffix(".previous.log"))
                    os.truncate(log, 0)

    def close(self) -> None:
        """The store goes last, because the others need it while they stop."""
        children = [running.child for running in self._running.values()]
        self.stop([child for child in children if child.name != STORE])
        self.stop(children)
        self._keeper.kill()
        self._keeper.wait()

    def _spawn(self, child: Child) -> "subprocess.Popen[bytes]":
        with child.log.open("ab") as log:
            return subprocess.Popen(
                child.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self._folder,
                env=child.environment,
                pass_fds=child.keep_open,
                process_group=self._keeper.pid,
            )


def _why_stopped(running: _Running) -> str:
    child = running.child
    if running.process.returncode == os.EX_CONFIG:
        return child.log.read_text(errors="replace").splitlines()[-1]
    return f"Plainfit's {child.name} process stopped as it started; {child.log} says why."
