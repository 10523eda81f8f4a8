"""The runtime against a real nats-server, with no service running."""

import asyncio
import inspect

import pytest

from tests.support.nats_servers import nats_servers


@pytest.fixture
def nats(tmp_path):
    with nats_servers(tmp_path / "nats") as servers:
        yield servers


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Runs tests that are coroutines."""
    test = pyfuncitem.obj
    if not inspect.iscoroutinefunction(test):
        return None
    asyncio.run(
        test(**{name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters})
    )
    return True
