"""Taking parts of a launched system down, and looking into its store."""

import asyncio
import json
import signal
from contextlib import contextmanager

import psutil

from plainfit.runtime.health import is_serving
from plainfit.runtime.store import Store
from tests.support.simulated import eventually


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill(stack, name):
    word = "--config" if name == "nats" else f"plainfit_{name}"
    [process] = [p for p in stack.children() if is_alive(p) and word in p.cmdline()]
    process.kill()
    eventually(lambda: not is_alive(process))


@contextmanager
def down(stack, name):
    """The launcher is paused meanwhile, or it would restart the service at once."""
    stack.process.send_signal(signal.SIGSTOP)
    try:
        kill(stack, name)
        yield
    finally:
        stack.process.send_signal(signal.SIGCONT)
        eventually(lambda: is_serving(stack.addresses["feedback" if name == "nats" else name]))


def secret(stack, name):
    return json.loads((stack.data_dir / "access.json").read_text())[name]


def in_store(stack, action):
    async def visit():
        store = await Store.open(f"nats://{stack.addresses['nats']}", secret(stack, "nats_token"))
        try:
            return await action(store)
        finally:
            await store.close()

    return asyncio.run(visit())
