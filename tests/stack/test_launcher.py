"""The launcher's parts, without starting the system."""

import hashlib
import io
import platform
import socket
import sys
import tarfile
from contextlib import closing

import pytest

from plainfit import PlainfitError
from plainfit.cli.launcher import nats_server
from plainfit.cli.launcher.children import Child
from plainfit.cli.launcher.choices import read_outside, read_replicas
from plainfit.cli.launcher.data_folder import open_data_folder
from plainfit.cli.launcher.ports import free_ports
from plainfit.cli.launcher.supervisor import Supervisor
from tests.support.simulated import eventually


def program(path, version):
    path.write_text(f"#!/bin/sh\necho nats-server: v{version}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """With only an old server on its PATH, and a package in a folder in place of Debian's."""
    program(tmp_path / "nats-server", "2.9.10")
    files = io.BytesIO()
    with tarfile.open(fileobj=files, mode="w:xz") as tar:
        tar.add(program(tmp_path / "packaged", "2.10.27"), "./usr/sbin/nats-server")
    package = tmp_path / "package.deb"
    package.write_bytes(b"!<arch>\n" + b"data.tar.xz".ljust(60) + files.getvalue())
    sha256 = hashlib.sha256(package.read_bytes()).hexdigest()
    urls = [(tmp_path / "moved.deb").as_uri(), package.as_uri()]
    monkeypatch.setattr(nats_server, "_PACKAGES", {platform.machine(): (sha256, urls)})
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(nats_server, "_SBIN", ())
    monkeypatch.setattr(nats_server, "user_cache_path", lambda name: tmp_path / "cache")
    return tmp_path


def test_a_named_nats_server_comes_before_the_path(machine):
    with pytest.raises(PlainfitError, match=r"2\.10 or newer"):
        nats_server.find_nats_server(machine / "nats-server")
    with pytest.raises(PlainfitError, match="is not a program"):
        nats_server.find_nats_server(machine / "absent")
    on_path = program(machine / "nats-server", "2.10.0")
    named = program(machine / "mine", "2.11.0")
    assert nats_server.find_nats_server() == on_path
    assert nats_server.find_nats_server(named) == named


def test_an_old_server_is_passed_over_for_one_that_is_fetched_once(machine):
    fetched = nats_server.find_nats_server()
    assert fetched.read_text() == (machine / "packaged").read_text()
    (machine / "package.deb").unlink()
    assert nats_server.find_nats_server() == fetched


def test_a_package_with_another_hash_is_not_used(machine):
    with (machine / "package.deb").open("ab") as package:
        package.write(b"\0")
    with pytest.raises(PlainfitError, match=r"needs nats-server 2\.10 or newer; .*nats\.io"):
        nats_server.find_nats_server()
    assert not (machine / "cache").exists()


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


def test_a_long_log_is_set_aside_and_its_process_goes_on_writing(tmp_path):
    script = "head -c 11000000 /dev/zero; until [ -e go ]; do sleep 0.02; done; echo later"
    child = Child("talker", ["sh", "-c", script], tmp_path / "talker.log", lambda: True)
    with closing(Supervisor(tmp_path)) as supervisor:
        supervisor.start([child])
        eventually(lambda: child.log.stat().st_size == 11_000_000)
        supervisor.rotate_logs()
        (tmp_path / "go").touch()
        eventually(lambda: child.log.read_bytes() == b"later\n")
        supervisor.rotate_logs()
    assert (tmp_path / "talker.previous.log").stat().st_size == 11_000_000
