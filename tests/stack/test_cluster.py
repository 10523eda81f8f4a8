"""Two of each service on three NATS nodes, with TLS to every one of them."""

from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.launched import Launched
from benchmarks.stored import in_store
from plainfit.cli.launcher.choices import SERVICES
from plainfit.runtime.health import is_serving
from plainfit.runtime.store import topics
from plainfit.runtime.store.backup.file import read_entries
from plainfit.runtime.store.streams import ask
from plainfit.v1.explainer_pb2 import AddBlackBoxRequest, BlackBox
from tests.support import crowd as crowds
from tests.support.certificates import certify
from tests.support.crowd import Crowd
from tests.support.faults import down, succeed
from tests.support.nats_servers import nats_servers
from tests.support.simulated import Simulated


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cluster")


@pytest.fixture(scope="module")
def tls(folder):
    return certify(folder)


@pytest.fixture(scope="module")
def cluster(folder, tls):
    with nats_servers(folder, 3, (tls["PLAINFIT_TLS_CERT"], tls["PLAINFIT_TLS_KEY"])) as servers:
        yield servers


@pytest.fixture(scope="module")
def doubled(folder, tls, cluster):
    options = ("--replicas", "2", "--nats-url", cluster.url)
    with closing(Launched(folder / "data", *options, env=tls | cluster.environment)) as stack:
        yield stack


@pytest.fixture
def crowd(doubled, tls, monkeypatch):
    monkeypatch.setenv("PLAINFIT_TLS_CA", tls["PLAINFIT_TLS_CA"])
    return Crowd(Simulated(doubled.token, doubled.addresses), 2)


def streams(stack):
    return in_store(stack, lambda store: ask(store.connection, "STREAM.LIST"))["streams"]


def test_only_a_client_that_trusts_the_certificate_gets_through(doubled, tls, tmp_path):
    stranger = certify(tmp_path)
    for service in SERVICES:
        address = doubled.addresses[service]
        assert is_serving(address, Path(tls["PLAINFIT_TLS_CA"]))
        assert not is_serving(address, Path(stranger["PLAINFIT_TLS_CA"]))
        assert not is_serving(address)


def test_a_study_goes_on_without_one_of_each_service_and_one_node(doubled, cluster, crowd):
    listed = {info["config"]["name"]: info for info in streams(doubled)}
    assert {info["config"]["num_replicas"] for info in listed.values()} == {3}
    leader = int(listed[topics.PREFERENCE.stream]["cluster"]["leader"].removeprefix("n"))

    with crowd.answering():
        with down(doubled, *SERVICES, which=slice(1)):
            crowd.wait_for_more()
            # With no patience, only a failover gets these through.
            hasty = Simulated(doubled.token, doubled.addresses, patience=0)
            for _ in range(5):
                forest = BlackBox(forest=hasty.plan().task)
                assert hasty.explainer.AddBlackBox(
                    AddBlackBoxRequest(black_box=forest)
                ).black_box_id
        cluster.kill(leader)
        crowd.wait_for_more()

    crowds.assert_each_answer_is_stored_once(doubled, crowd)
    crowds.assert_each_taste_is_a_replay(doubled, crowd)
    crowds.assert_each_run_ends_well(crowd)


def test_the_cluster_is_backed_up_and_nothing_is_kept_in_the_data_folder(doubled, tmp_path):
    succeed("backup", tmp_path / "backup", "--data-dir", doubled.data_dir)
    saved = {e.stream.name for e in read_entries(tmp_path / "backup") if e.HasField("stream")}
    assert saved >= {topic.stream for topic in topics.ALL}
    assert not (doubled.data_dir / "store").exists()
