"""Taking parts of a launched system down, and looking into its store."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager, suppress
from functools import partial

import psutil

from benchmarks.launched import PLAINFIT
from benchmarks.stored import settings
from plainfit.cli.launcher.choices import SERVICES
from plainfit.runtime.health import is_serving
from tests.support.simulated import eventually


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def replicas(stack, name):
    """The living processes of a service, in the order of its addresses."""
    word = "--config" if name == "nats" else f"plainfit_{name}"
    found = []
    for process in stack.children():
        with suppress(psutil.Error):
            if word in process.cmdline():
                port = process.environ().get("PLAINFIT_PORT", "")
                found.append((stack.addresses[name].find(f":{port}"), process))
    return [process for _, process in sorted(found, key=lambda pair: pair[0])]


def kill(stack, name, which=slice(None)):
    """With SIGKILL: every replica, or a slice of them."""
    doomed = eventually(lambda: replicas(stack, name))[which]
    for process in doomed:
        process.kill()
    eventually(lambda: not any(map(is_alive, doomed)))


def wait_until_whole(stack):
    for name in SERVICES:
        for address in stack.addresses[name].split(","):
            eventually(partial(is_serving, address, settings(stack).get("tls_ca")), seconds=280)


@contextmanager
def down(stack, *names, which=slice(None)):
    """The launcher is paused meanwhile, or it would restart the service at once."""
    stack.process.send_signal(signal.SIGSTOP)
    try:
        for name in names:
            kill(stack, name, which)
        yield
    finally:
        stack.process.send_signal(signal.SIGCONT)
        wait_until_whole(stack)


def secret(stack, name):
    return json.loads((stack.data_dir / "access.json").read_text())[name]


def refusal(*arguments, **environment):
    """What a command that must fail says, on one line."""
    done = _plainfit(*arguments, **environment)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return " ".join(done.stderr.split())


def succeed(*arguments, **environment):
    done = _plainfit(*arguments, **environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


def _plainfit(*arguments, **environment):
    command, environment = [PLAINFIT, *arguments], os.environ | environment
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=240)
