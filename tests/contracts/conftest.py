"""What any implementation of each service must do. docs/deployment.md says how to aim it.

It speaks gRPC only, and adds a small table, runs and a study to the deployment that it tests.
"""

import os
from pathlib import Path

import pytest

from plainfit.cli.launcher.choices import SERVICES
from plainfit.cli.launcher.data_folder import find_data_folder
from tests.support.deployment import Deployment

SECRETS = ("link_token", "grant_secret")


@pytest.fixture(scope="session")
def deployment(request):
    """Options and the environment come before the data folder. With neither, a fresh stack."""
    option = request.config.getoption
    given = {name: option(name) for name in SERVICES if option(name)}
    data_dir, environment = option("data_dir"), os.environ
    if not (data_dir or given):
        data_dir, environment = request.getfixturevalue("stack").data_dir, {}
    known = {}
    if data_dir:
        folder = find_data_folder(Path(data_dir))
        known = folder.read_access().model_dump() | folder.read_settings()
        known |= {name: folder.route(name).read_text() for name in SERVICES}
    known |= given
    known |= {
        name: environment[v] for name in SECRETS if (v := f"PLAINFIT_{name.upper()}") in environment
    }
    missing = [f"--{name}" for name in SERVICES if name not in known]
    missing += [f"PLAINFIT_{name.upper()}" for name in SECRETS if name not in known]
    if missing:
        pytest.exit(f"Give --data-dir, or else {', '.join(missing)}.", pytest.ExitCode.USAGE_ERROR)
    return Deployment({name: known[name] for name in SERVICES}, *(known[name] for name in SECRETS))


@pytest.fixture(scope="session")
def owner(deployment):
    return deployment.owner


@pytest.fixture(scope="session")
def plan(owner):
    return owner.plan()


@pytest.fixture(scope="session")
def finished(owner, plan):
    """A run with three answers, and its front. No test may change it."""
    run_id = owner.start(plan)
    owner.answer(run_id, 3)
    front = owner.front(run_id)
    return owner.run(run_id), front


@pytest.fixture(scope="session")
def stranger(owner, plan):
    """A participant in some study, who has nothing to do with the owner's runs."""
    [invited] = owner.invite(owner.create_study([plan.task], name="Contract tests"), 1)
    return invited.consent()
