"""compose.yaml and the Dockerfiles, as far as they can be checked without a Docker engine."""

import json
import os
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import yaml

from plainfit.cli.launcher.children import Child
from plainfit.cli.launcher.nats_server import configuration, find_nats_server
from plainfit.cli.launcher.ports import free_ports
from plainfit.cli.launcher.supervisor import Supervisor
from tests.support.simulated import Simulated, eventually

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
OURS = {name: service for name, service in SERVICES.items() if "build" in service}


def entry_point(service):
    dockerfile = (ROOT / service["build"]["dockerfile"]).read_text()
    python, *arguments = json.loads(re.search(r"^CMD (.*)", dockerfile, re.MULTILINE)[1])
    assert python == "python"
    return [sys.executable, *arguments]


def on_loopback(service, ports, port):
    """Its settings as compose gives them, with a loopback port in place of each host."""

    def address(found):
        peer = found[1]
        assert found[2] == SERVICES[peer].get("environment", {}).get("PLAINFIT_PORT", "4222")
        return f"127.0.0.1:{ports[peer]}"

    settings = {}
    for key, value in service["environment"].items():
        value = re.sub(r"\$\{(\w+):\?.*\}", r"value_of_\1", value)
        settings[key] = re.sub(r"(\w+):(\d+)$", address, value)
    return os.environ | settings | {"PLAINFIT_HOST": "127.0.0.1", "PLAINFIT_PORT": str(port)}


def is_healthy(service, environment):
    command = [sys.executable, *service["healthcheck"]["test"][2:]]
    return subprocess.run(command, env=environment, capture_output=True).returncode == 0


def test_the_file_fits_the_schema():
    schema = ["--builtin-schema", "vendor.compose-spec", ROOT / "compose.yaml"]
    done = subprocess.run([sys.executable, "-m", "check_jsonschema", *schema], capture_output=True)
    assert done.returncode == 0, done.stdout


def test_only_the_page_is_published_and_only_on_loopback():
    published = {name: s["ports"] for name, s in SERVICES.items() if "ports" in s}
    assert published == {"ui": ["127.0.0.1:8501:8501"]}
    assert all("healthcheck" in service for service in SERVICES.values())


def test_a_missing_setting_is_named_and_a_short_secret_is_not_shown():
    environment = os.environ | {"PLAINFIT_LINK_TOKEN": "hunter2"}
    done = subprocess.run(
        entry_point(OURS["feedback"]), env=environment, capture_output=True, text=True
    )
    assert done.returncode == os.EX_CONFIG
    [line] = done.stderr.splitlines()
    assert "PLAINFIT_NATS_URL" in line
    assert "PLAINFIT_LINK_TOKEN" in line
    assert "hunter2" not in line


def test_the_entry_points_serve_a_run_with_these_settings_and_with_replicas(tmp_path):
    names = [*SERVICES, "search-2", "estimator-2"]
    ports = dict(zip(names, free_ports([0] * len(names)), strict=True))
    nats = find_nats_server()
    config = configuration(nats, ports["nats"], "value_of_PLAINFIT_NATS_TOKEN")
    (tmp_path / "nats.conf").write_text(config)
    children = [Child("nats", [str(nats), "-c", "nats.conf"], tmp_path / "nats.log", lambda: True)]
    for name in names[1:]:
        service = OURS[name.removesuffix("-2")]
        environment = on_loopback(service, ports, ports[name])
        if name in ("feedback", "ui"):
            assert not is_healthy(service, environment)

        def ready(service=service, environment=environment):
            return is_healthy(service, environment)

        children.append(
            Child(name, entry_point(service), tmp_path / f"{name}.log", ready, environment)
        )

    with closing(Supervisor(tmp_path)) as supervisor:
        supervisor.start(children)
        eventually(lambda: not supervisor.unready(), seconds=240)
        addresses = {name: f"127.0.0.1:{port}" for name, port in ports.items()}
        person = Simulated("value_of_PLAINFIT_LINK_TOKEN", addresses)
        run_id = person.start()
        person.answer(run_id, 4)
        front = person.front(run_id)

        assert front.taste_version == 4
        other = Simulated(person.token, addresses | {"search": addresses["search-2"]})
        assert other.front(run_id) == front
    assert not [child.name for child in children if '"ERROR"' in child.log.read_text()]
