"""Balancing, failover and TLS, against small real gRPC servers and a real NATS."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest

from plainfit import PlainfitError
from plainfit.runtime.errors import UnavailableError, UnsupportedError
from plainfit.runtime.rpc.client import guard, open_channel
from plainfit.runtime.settings import StoreSettings, TlsSettings, load_settings
from plainfit.runtime.store import connection
from plainfit.runtime.store.connection import Store
from plainfit.runtime.tls import server_credentials
from plainfit.v1 import estimator_pb2 as pb
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from tests.support.certificates import certify
from tests.support.nats_servers import TOKEN, nats_servers
from tests.support.simulated import eventually


@pytest.fixture
def serve():
    """Starts a server that answers Score with its port."""
    servers = {}

    def start(credentials=None):
        server = grpc.server(ThreadPoolExecutor(1))
        score = grpc.unary_unary_rpc_method_handler(
            lambda *_: pb.ScoreResponse(taste_version=port).SerializeToString()
        )
        server.add_registered_method_handlers("plainfit.v1.EstimatorService", {"Score": score})
        anywhere = "127.0.0.1:0"
        port = (
            server.add_secure_port(anywhere, credentials)
            if credentials
            else server.add_insecure_port(anywhere)
        )
        server.start()
        servers[port] = server
        return port

    start.stop = lambda port: servers[port].stop(0).wait()
    yield start
    for port in servers:
        start.stop(port)


def stub(address, authority=None):
    return EstimatorServiceStub(guard(open_channel(address, authority), "test", None, patience=0))


def who(stub, run_id=""):
    return stub.Score(pb.ScoreRequest(run_id=run_id)).taste_version


def test_calls_are_shared_out_and_a_runs_calls_stay_together_until_a_replica_goes(serve):
    ports = [serve(), serve()]
    address = ",".join(f"127.0.0.1:{port}" for port in ports)
    one, other = stub(address), stub(address)
    assert {who(one) for _ in range(40)} == set(ports)
    homes = [who(one, f"run{i}") for i in range(40)]
    assert set(homes) == set(ports)
    assert [who(other, f"run{i}") for i in range(40)] == homes

    serve.stop(ports[0])
    assert {who(one, f"run{i}") for i in range(40)} == {ports[1]}
    serve.stop(ports[1])
    with pytest.raises(UnavailableError, match="test service is not answering"):
        who(one)


def test_an_address_in_a_file_is_followed_as_it_changes(serve, tmp_path):
    old, new = serve(), serve()
    (tmp_path / "route").write_text(f"127.0.0.1:{old}\n")
    estimator = stub(f"file:{tmp_path}/route")
    assert who(estimator) == old
    (tmp_path / "route").write_text(f"localhost:{new}")
    eventually(lambda: who(estimator) == new)
    (tmp_path / "route").unlink()
    time.sleep(0.6)
    assert who(estimator) == new


def test_each_attempt_gets_a_fresh_grant(serve):
    port, grants = serve(), []
    serve.stop(port)
    channel = guard(open_channel(f"127.0.0.1:{port}"), "test", lambda: grants.append(1), patience=3)
    with pytest.raises(UnavailableError):
        who(EstimatorServiceStub(channel))
    assert len(grants) > 1


def test_a_call_that_the_server_lacks_is_unsupported(serve):
    with pytest.raises(UnsupportedError):
        stub(f"127.0.0.1:{serve()}").DescribeTaste(pb.DescribeTasteRequest())


def test_a_certificate_must_bear_the_name_in_the_address(serve, tmp_path, monkeypatch):
    for name, value in certify(tmp_path, "localhost").items():
        monkeypatch.setenv(name, value)
    port = serve(server_credentials(TlsSettings()))
    assert who(stub(f"localhost:{port}")) == port
    for address in (f"127.0.0.1:{port}", f"127.0.0.1:{serve()}"):
        with pytest.raises(UnavailableError):
            who(stub(address))


def test_tls_settings_that_do_not_fit_are_explained(tmp_path):
    cert, key, ca = (certify(tmp_path)[f"PLAINFIT_TLS_{name}"] for name in ("CERT", "KEY", "CA"))
    with pytest.raises(PlainfitError, match="set all three, or none"):
        server_credentials(TlsSettings(tls_cert=cert, tls_key=key))
    with pytest.raises(PlainfitError, match="not a certificate and its key"):
        server_credentials(TlsSettings(tls_cert=ca, tls_key=key, tls_ca=ca))
    with pytest.raises(PlainfitError, match="holds no certificate"):
        open_channel("127.0.0.1:1", Path(key))
    with pytest.raises(PlainfitError, match="PLAINFIT_TLS_KEY"):
        load_settings(TlsSettings, tls_key=tmp_path / "absent")


async def test_nats_is_reached_with_the_right_authority_and_never_without_tls(
    nats, tmp_path, monkeypatch
):
    (tmp_path / "other").mkdir()
    ours, other = certify(tmp_path), certify(tmp_path / "other")
    files = ours["PLAINFIT_TLS_CERT"], ours["PLAINFIT_TLS_KEY"]

    def settings(servers, authority):
        return StoreSettings(
            nats_url=servers.url, nats_token=TOKEN, tls_ca=authority["PLAINFIT_TLS_CA"]
        )

    with nats_servers(tmp_path / "secure", tls=files) as secure:
        await (await Store.open(settings(secure, ours))).close()
        monkeypatch.setattr(connection, "_CONNECT_SECONDS", 2)
        for wrong in (settings(secure, other), settings(nats, ours)):
            with pytest.raises(PlainfitError, match="No TLS connection to NATS"):
                await Store.open(wrong)


def test_a_password_in_the_nats_url_is_refused_and_not_shown():
    with pytest.raises(PlainfitError, match="no password") as refusal:
        load_settings(StoreSettings, nats_url="nats://me:hunter2@127.0.0.1:1", nats_token=TOKEN)
    assert "hunter2" not in str(refusal.value)
