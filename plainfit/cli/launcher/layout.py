"""Gives every process its port and settings, and writes them down for other programs."""

from dataclasses import dataclass
from pathlib import Path

from plainfit.cli.launcher.children import STORE, Child, python_child, store_child, variables
from plainfit.cli.launcher.choices import PAGE, SERVICES, Choices
from plainfit.cli.launcher.data_folder import Access, DataFolder
from plainfit.cli.launcher.nats_server import find_nats_server
from plainfit.cli.launcher.ports import LOOPBACK, free_ports
from plainfit.errors import PlainfitError
from plainfit.runtime.settings import Secret, StoreSettings, TlsSettings, load_settings
from plainfit.runtime.tls import server_credentials


class _Environment(TlsSettings):
    # For services on other machines to share.
    grant_secret: Secret | None = None


@dataclass(frozen=True)
class Layout:
    """Each is by service, the store and the page included. The store has no child if outside."""

    children: dict[str, list[Child]]
    addresses: dict[str, str]
    # Where each service's replicas serve their metrics.
    metrics: dict[str, list[str]]
    link: str


def lay_out(folder: DataFolder, choices: Choices) -> Layout:
    access = folder.read_access()
    ports, metrics_ports = _choose_ports(access, choices)
    access.page_port, access.nats_port = ports[PAGE][0], ports[STORE][0]
    folder.write_access(access)
    shared = _shared_settings(access, choices)
    peers = {f"{service}_address": f"file:{folder.route(service)}" for service in SERVICES}
    folder.write_settings(variables(shared | peers))

    addresses = {kind: ",".join(_on_loopback(ports[kind])) for kind in ports}
    children: dict[str, list[Child]] = {STORE: []}
    if choices.nats_url:
        addresses[STORE] = ",".join(url.partition("//")[2] for url in choices.nats_url.split(","))
    else:
        tls = (shared["tls_cert"], shared["tls_key"]) if "tls_cert" in shared else None
        program = find_nats_server(choices.nats_server)
        children[STORE] = [store_child(folder, program, access.nats_port, access.nats_token, tls)]

    def settings(kind: str, index: int) -> dict[str, str]:
        if kind == PAGE:
            return peers | {name: value for name, value in shared.items() if name == "tls_ca"}
        feedback = {"link_token": access.link_token, "shared_installation": "true"}
        own = feedback if kind == "feedback" else {}
        return peers | shared | own | {"metrics_port": str(metrics_ports[kind][index])}

    for kind in (*SERVICES, PAGE):
        children[kind] = [
            python_child(folder, kind, index + 1, port, settings(kind, index))
            for index, port in enumerate(ports[kind])
        ]
    metrics = {service: _on_loopback(metrics_ports[service]) for service in SERVICES}
    link = f"http://{LOOPBACK}:{access.page_port}/?token={access.link_token}"
    return Layout(children, addresses, metrics, link)


def _choose_ports(
    access: Access, choices: Choices
) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
    """The page and the store keep theirs if they can, for links and for outside services."""
    counts = choices.replicas
    preferred = [choices.page_port or access.page_port, access.nats_port]
    page, store, *rest = free_ports([*preferred, *[0] * 2 * sum(counts.values())])
    if choices.page_port and page != choices.page_port:
        raise PlainfitError(
            f"Port {choices.page_port} is not free; choose another, or leave out --port."
        )

    def take(count: int) -> list[int]:
        return [rest.pop() for _ in range(count)]

    ports = {PAGE: [page, *take(counts[PAGE] - 1)], STORE: [store]}
    ports |= {service: take(counts[service]) for service in SERVICES}
    return ports, {service: take(counts[service]) for service in SERVICES}


def _shared_settings(access: Access, choices: Choices) -> dict[str, str]:
    """What every service needs, ours or not."""
    given = load_settings(_Environment)
    settings = {
        "nats_url": f"nats://{LOOPBACK}:{access.nats_port}",
        "nats_token": access.nats_token,
        "grant_secret": access.grant_secret,
    }
    if given.grant_secret:
        settings["grant_secret"] = given.grant_secret.get_secret_value()
    if choices.nats_url:
        outside = load_settings(StoreSettings, nats_url=choices.nats_url)
        settings["nats_url"] = outside.nats_url
        settings["nats_token"] = outside.nats_token.get_secret_value()
        settings["nats_replicas"] = str(outside.nats_replicas)
    if server_credentials(given):
        files = given.model_dump(include={"tls_cert", "tls_key", "tls_ca"})
        # The children work in another folder.
        settings |= {name: str(Path(file).absolute()) for name, file in files.items()}
    return settings


def _on_loopback(ports: list[int]) -> list[str]:
    return [f"{LOOPBACK}:{port}" for port in ports]
