"""What the Compose files describe, run without a Docker engine."""

import json
import os
import re
import subprocess
import sys
from functools import reduce
from pathlib import Path

import yaml

from plainfit.cli.launcher.children import Child
from plainfit.cli.launcher.ports import free_ports
from tests.support.nats_servers import nats_server

ROOT = Path(__file__).parents[2]
FILES = [ROOT / "compose.yaml"] + [
    ROOT / "deploy" / f"compose.{name}.yaml" for name in ("cluster", "tls", "cluster-tls")
]


def merged(base, overlay):
    if not (isinstance(base, dict) and isinstance(overlay, dict)):
        return overlay
    return base | {key: merged(base.get(key), value) for key, value in overlay.items()}


class OnLoopback:
    """Compose files' processes, with a loopback port in place of each container's."""

    def __init__(self, files, folder):
        self.model = reduce(merged, (yaml.safe_load(file.read_text()) for file in files))
        self.services, self.folder = self.model["services"], folder
        listeners = []
        for name, service in self.services.items():
            given = service.get("environment", {})
            ports = [value for key, value in given.items() if key.endswith("_PORT")]
            listeners += [(name, port) for port in ports or ("4222", "6222", "8222")]
        self.ports = dict(zip(listeners, free_ports([0] * len(listeners)), strict=True))

    def translate(self, name, text):
        def address(found):
            host = name if found[1][0].isdigit() else found[1]
            return f"127.0.0.1:{self.ports[host, found[2]]}"

        text = re.sub(r"\$\{\w+:-(.*?)\}", r"\1", text)
        text = re.sub(r"\$\{(\w+).*?\}", r"value_of_\1", text).replace("$$", "$")
        text = text.replace('"/data"', f'"{self.folder / name}"').replace(
            "/tls/", f"{self.folder}/"
        )
        return re.sub(r"([\w.-]+):(\d{4,5})\b", address, text)

    def settings(self, name):
        given = self.services[name].get("environment", {})
        ports = {k: str(self.ports[name, v]) for k, v in given.items() if k.endswith("_PORT")}
        translated = {key: self.translate(name, value) for key, value in given.items()}
        return translated | ports | {"PLAINFIT_HOST": "127.0.0.1"}

    def environment(self, name):
        return os.environ | self.settings(name)

    def child(self, name):
        service, place = self.services[name], self.folder / name
        place.mkdir(exist_ok=True)
        for config in service.get("configs", ()):
            content = self.model["configs"][config["source"]]["content"]
            (place / Path(config["target"]).name).write_text(self.translate(name, content))
        if "build" in service:
            command = entry_point(service)
        else:
            words = (*service["entrypoint"], *service["command"])
            command = [word.replace("/etc/nats", str(place)) for word in words]
            command[command.index("nats-server")] = str(nats_server())
        return Child(name, command, place / "log", lambda: True, self.environment(name))

    def is_healthy(self, name):
        command = [sys.executable, *self.services[name]["healthcheck"]["test"][2:]]
        return not subprocess.run(
            command, env=self.environment(name), capture_output=True
        ).returncode


def entry_point(service):
    dockerfile = (ROOT / service["build"]["dockerfile"]).read_text()
    python, *arguments = json.loads(re.search(r"^CMD (.*)", dockerfile, re.MULTILINE)[1])
    assert python == "python"
    return [sys.executable, *arguments]
