"""examples/token_estimator.py takes the place of our estimator in a live study."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

from examples import token_estimator
from plainfit import PlainfitError
from plainfit.cli.launcher.ports import free_ports
from plainfit.cli.launcher.routes import swap
from plainfit.runtime.health import is_serving
from plainfit.v1.feedback_pb2 import DownloadTasteRequest, GetTasteRequest
from tests.support import crowd as crowds
from tests.support.crowd import Crowd
from tests.support.faults import replicas, succeed
from tests.support.simulated import eventually

EXAMPLE = Path(token_estimator.__file__)


@pytest.fixture(scope="module")
def example(stack):
    """Its address. It gets its settings as docs/deployment.md says."""
    [port] = free_ports([0])
    script = '. "$0/service.env" && exec "$1" "$2"'
    command = ["sh", "-c", script, stack.data_dir, sys.executable, EXAMPLE]
    with subprocess.Popen(command, env=os.environ | {"PLAINFIT_PORT": str(port)}) as process:
        try:
            eventually(lambda: is_serving(f"127.0.0.1:{port}"))
            yield f"127.0.0.1:{port}"
        finally:
            process.kill()


def test_the_example_imports_only_the_generated_contracts():
    nodes = list(ast.walk(ast.parse(EXAMPLE.read_text())))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [name.name for node in nodes if isinstance(node, ast.Import) for name in node.names]
    ours = [module for module in modules if module.startswith("plainfit")]
    assert ours and all(module.startswith("plainfit.v1") for module in ours)


def test_the_example_passes_the_estimators_contract_suite(stack, example):
    command = [sys.executable, "-m", "pytest", "tests/contracts", "-k", "estimator", "-q"]
    where = [f"--data-dir={stack.data_dir}", f"--estimator={example}"]
    done = subprocess.run(
        [*command, *where], cwd=EXAMPLE.parents[1], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout


def test_the_example_replaces_ours_while_people_answer(stack, person, example):
    def others():
        return [replicas(stack, name) for name in ("nats", "feedback", "search", "explainer", "ui")]

    where, before, crowd = ("--data-dir", stack.data_dir), others(), Crowd(person, 1)
    [(run_id, participant)] = crowd.people.items()
    try:
        with crowd.answering():
            assert example in succeed("swap", "estimator", example, *where)
            eventually(lambda: not replicas(stack, "estimator"))
            crowd.wait_for_more()
        crowds.assert_each_run_ends_well(crowd)

        liking = token_estimator.learn(crowd.acknowledged[run_id])
        for entry in participant.front(run_id).entries:
            assert entry.readability == pytest.approx(token_estimator.score(liking, entry.formula))
        assert not participant.feedback.GetTaste(GetTasteRequest(run_id=run_id)).HasField(
            "description"
        )
        assert not participant.feedback.DownloadTaste(DownloadTasteRequest(run_id=run_id)).json
    finally:
        succeed("swap", "estimator", *where)

    assert others() == before
    crowds.assert_each_answer_is_stored_once(stack, crowd)
    crowds.assert_each_taste_is_a_replay(stack, crowd)


def test_a_swap_that_would_cut_the_service_off_is_refused(stack, tmp_path):
    [port] = free_ports([0])
    for address, folder, fault in [
        (f"127.0.0.1:{port}", stack.data_dir, "start the replacement first"),
        (stack.addresses["estimator"], stack.data_dir, "one of Plainfit's own"),
        (None, tmp_path, "is not running"),
    ]:
        with pytest.raises(PlainfitError, match=fault):
            swap(folder, "estimator", address)
