"""The Compose files and the Dockerfiles, as far as they can be checked without a Docker engine."""

import asyncio
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from functools import partial

import pytest
from websockets.sync.client import connect

from plainfit.cli.launcher.nats_server import FETCHED_VERSION
from plainfit.cli.launcher.supervisor import Supervisor
from plainfit.runtime.health import is_serving
from plainfit.runtime.settings import StoreSettings
from plainfit.runtime.store import topics
from plainfit.runtime.store.connection import Store
from plainfit.v1.events_pb2 import Preference
from tests.support.certificates import certify
from tests.support.compose import FILES, OnLoopback
from tests.support.nats_servers import until_logged
from tests.support.simulated import Simulated, eventually


def test_the_files_fit_the_schema():
    schema = ["--builtin-schema", "vendor.compose-spec", *FILES]
    done = subprocess.run([sys.executable, "-m", "check_jsonschema", *schema], capture_output=True)
    assert done.returncode == 0, done.stdout


def test_only_the_page_is_published_and_no_secret_has_a_default(tmp_path):
    services = OnLoopback(FILES, tmp_path).services
    [(name, [port])] = [(name, s["ports"]) for name, s in services.items() if "ports" in s]
    assert name == "ui" and port.startswith("127.0.0.1:")
    assert all("healthcheck" in service for service in services.values())
    assert all(service["logging"]["options"]["max-size"] for service in services.values())

    given = [pair for s in services.values() for pair in s.get("environment", {}).items()]
    secrets = [(key, value) for key, value in given if key.endswith(("_TOKEN", "_SECRET"))]
    assert len({key for key, _ in secrets}) == 3
    assert all(value.startswith(f"${{{key}:?") for key, value in secrets)
    assert not any("$" in word for s in services.values() for word in s.get("command", ()))


def test_every_nats_node_is_the_tested_one_and_is_made_anew_for_a_changed_token(tmp_path):
    nodes = [s for s in OnLoopback(FILES, tmp_path).services.values() if "image" in s]
    assert len(nodes) == 3
    for node in nodes:
        assert node["image"] == f"nats:{FETCHED_VERSION}-alpine"
        assert node["environment"]["PLAINFIT_NATS_TOKEN"].startswith("${PLAINFIT_NATS_TOKEN")


def test_a_missing_setting_is_named_and_a_short_secret_is_not_shown():
    environment = os.environ | {"PLAINFIT_LINK_TOKEN": "hunter2"}
    command = [sys.executable, "-m", "plainfit_feedback"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == os.EX_CONFIG
    [line] = done.stderr.splitlines()
    assert "PLAINFIT_NATS_URL" in line
    assert "PLAINFIT_LINK_TOKEN" in line
    assert "hunter2" not in line


def test_the_entry_points_serve_a_run_with_the_settings_of_all_the_files(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAINFIT_TLS_CA", certify(tmp_path)["PLAINFIT_TLS_CA"])
    compose = OnLoopback(FILES, tmp_path)
    compose.services["ui"]["environment"]["PLAINFIT_PUBLIC_URL"] = "https://formulas.example/"
    ours = [name for name, service in compose.services.items() if "build" in service]
    addresses = {name: compose.translate(name, f"{name}:50051") for name in ours if name != "ui"}
    assert not compose.is_healthy("feedback") and not compose.is_healthy("ui")

    children = [compose.child(name) for name in compose.services]
    with closing(Supervisor(tmp_path)) as supervisor:
        supervisor.start(children)
        # Asking the supervisor raises if one has died.
        eventually(
            lambda: not supervisor.unready() and all(map(is_serving, addresses.values())), 240
        )
        for name in ("feedback", "ui"):
            eventually(partial(compose.is_healthy, name))
        # What a proxy that rewrites Host passes on: the browser's Origin, and the page's own Host.
        page = f"ws://{compose.translate('ui', 'ui:8501')}/_stcore/stream"
        with connect(page, origin="https://formulas.example", proxy=None) as socket:
            assert socket.response.status_code == 101
        person = Simulated("value_of_PLAINFIT_LINK_TOKEN", addresses)
        assert person.answer(person.start(person.cheap_plan()), 3).answers == 3
    assert not [child.name for child in children if '"ERROR"' in child.log.read_text()]


def test_the_plain_file_gives_nats_a_sound_configuration(tmp_path):
    nats = OnLoopback(FILES[:1], tmp_path).child("nats")
    done = subprocess.run([*nats.command, "-t"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@contextmanager
def nats_nodes(files, folder):
    """Started in the order of their `depends_on`. Gives the settings by which services connect."""
    compose = OnLoopback(files, folder)
    names = [name for name in ("nats-2", "nats-3", "nats") if name in compose.services]
    with closing(Supervisor(folder)) as supervisor:
        for child in map(compose.child, names):
            child.log.unlink(missing_ok=True)
            supervisor.start([child])
            until_logged(child.log, "Listening for route" if names[1:] else "Server is ready")
        given = compose.environment("feedback")
        wanted = ("nats_url", "nats_token", "nats_replicas")
        yield StoreSettings(**{key: given.get(f"PLAINFIT_{key.upper()}", 1) for key in wanted})


@pytest.mark.parametrize(("used", "other"), [(FILES[:1], FILES[:2]), (FILES[:2], FILES[:1])])
def test_adding_or_dropping_the_cluster_file_leaves_a_used_store_untouched(tmp_path, used, other):
    async def newest(settings, *written):
        store = await Store.open(settings)
        for entry in written:
            await store.events.publish(topics.PREFERENCE, "a", entry)
        found = await store.events.last(topics.PREFERENCE, "a")
        await store.close()
        return found.message

    def stored():
        files = (tmp_path / "nats" / "jetstream").rglob("*")
        return {file: file.read_bytes() for file in files if file.is_file()}

    answer = Preference(run_id="a")
    with nats_nodes(used, tmp_path) as settings:
        asyncio.run(newest(settings, answer))
    before, node = stored(), OnLoopback(other, tmp_path).child("nats")
    done = subprocess.run(node.command, env=node.environment, capture_output=True, timeout=20)
    assert done.returncode == os.EX_CONFIG and b"nothing has changed" in done.stderr
    assert before and stored() == before
    with nats_nodes(used, tmp_path) as settings:
        assert asyncio.run(newest(settings)) == answer
