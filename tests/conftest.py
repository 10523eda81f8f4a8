"""The running system, for the tests that need it. It starts only if one of them is run."""

from contextlib import closing

import pytest

from benchmarks.launched import Launched
from plainfit.cli.launcher.choices import SERVICES
from tests.support.simulated import Simulated


def pytest_addoption(parser):
    group = parser.getgroup("contracts", "where tests/contracts finds the services")
    group.addoption("--data-dir", help="a running plainfit up's folder, for what is not given")
    for service in SERVICES:
        group.addoption(f"--{service}", metavar="HOST:PORT", help=f"the {service} service")


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """Shared, so a test that takes a part of it down must see it back up."""
    with closing(Launched(tmp_path_factory.mktemp("stack") / "data")) as launched:
        yield launched


@pytest.fixture(scope="session")
def person(stack):
    return Simulated(stack.token, stack.addresses)
