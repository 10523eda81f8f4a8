"""The launcher's parts, without starting the system."""

import socket

import pytest

from plainfit import PlainfitError
from plainfit.cli.launcher import nats_server
from plainfit.cli.launcher.choices import read_outside, read_replicas
from plainfit.cli.launcher.data_folder import open_data_folder
from plainfit.cli.launcher.ports import free_ports


def program(path, version):
    path.write_text(f"#!/bin/sh\necho nats-server: v{version}\n")
    path.chmod(0o755)
    return path


def test_a_named_nats_server_comes_before_the_path(tmp_path, monkeypatch):
    on_path = program(tmp_path / "nats-server", "2.9.10")
    named = program(tmp_path / "mine", "2.11.0")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert nats_server.find_nats_server() == on_path
    assert nats_server.find_nats_server(named) == named
    with pytest.raises(PlainfitError, match="is not a program"):
        nats_server.find_nats_server(tmp_path / "absent")


def test_with_no_nats_server_the_message_says_how_to_get_one(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(nats_server, "_SBIN", ())
    monkeypatch.setattr(nats_server, "user_cache_path", lambda name: tmp_path)
    with pytest.raises(PlainfitError, match=r"needs nats-server; .*(brew install|nats\.io)"):
        nats_server.find_nats_server()


def test_the_configuration_suits_the_server_version(tmp_path):
    def configuration(version):
        return nats_server.configuration(program(tmp_path / "server", version), 4000, "token")

    assert "sync_interval" not in configuration("2.9.10")
    assert "sync_interval: always" in configuration("2.10.0")
    with pytest.raises(PlainfitError, match=r"2\.9 or newer"):
        configuration("2.8.4")


def test_a_taken_port_is_replaced_and_a_free_one_is_kept():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert len({port, *free_ports([port, 0, 0])}) == 4
    assert free_ports([port]) == [port]


@pytest.mark.parametrize(
    ("content", "message"), [('{"version": 2}', "newer Plainfit"), ('{"link', "is damaged")]
)
def test_an_unreadable_access_file_is_explained(tmp_path, content, message):
    (tmp_path / "access.json").write_text(content)
    with open_data_folder(tmp_path) as folder, pytest.raises(PlainfitError, match=message):
        folder.read_access()


def test_a_file_is_no_data_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(PlainfitError, match="--data-dir"), open_data_folder(tmp_path / "file"):
        pass


def test_a_count_for_one_service_comes_before_the_count_for_all():
    counts = read_replicas(["search=3", "2"])
    assert counts == {"search": 3, "estimator": 2, "feedback": 2, "explainer": 2, "ui": 1}


@pytest.mark.parametrize(
    ("read", "option", "message"),
    [
        (read_replicas, "0", "from 1 to 64"),
        (read_replicas, "search=many", "from 1 to 64"),
        (read_replicas, "nats=3", "no 'nats' to replicate"),
        (read_outside, "estimator", "as host:port"),
        (read_outside, "estimator=http://127.0.0.1:7000", "as host:port"),
        (read_outside, "taste=127.0.0.1:7000", "no service 'taste'"),
    ],
)
def test_a_wrong_option_is_explained(read, option, message):
    with pytest.raises(PlainfitError, match=message):
        read([option])
