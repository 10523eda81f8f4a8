"""What `plainfit up` was asked to run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from plainfit.errors import PlainfitError
from plainfit.runtime.settings import ADDRESSES

SERVICES = ("search", "estimator", "feedback", "explainer")
PAGE = "ui"
_MAX_REPLICAS = 64


@dataclass(frozen=True)
class Choices:
    page_port: int | None
    nats_server: Path | None
    nats_url: str | None
    replicas: dict[str, int]
    # The addresses of services that run elsewhere, in place of ours.
    outside: dict[str, str]


def read_replicas(options: Sequence[str]) -> dict[str, int]:
    """A count for one service comes before a count for all, whatever their order."""
    counts = dict.fromkeys((*SERVICES, PAGE), 1)
    for option in sorted(options, key=lambda option: "=" in option):
        name, _, count = option.rpartition("=")
        if name and name not in counts:
            raise PlainfitError(f"There is no {name!r} to replicate; name {_one_of(list(counts))}.")
        if not (re.fullmatch("[0-9]{1,9}", count) and 1 <= int(count) <= _MAX_REPLICAS):
            raise PlainfitError(
                f"Give --replicas a count from 1 to {_MAX_REPLICAS}, such as 2 or search=3."
            )
        counts |= dict.fromkeys([name] if name else SERVICES, int(count))
    return counts


def read_outside(options: Sequence[str]) -> dict[str, str]:
    pairs = (option.partition("=") for option in options)
    return {checked_service(name): checked_address(address) for name, _, address in pairs}


def checked_service(name: str) -> str:
    if name not in SERVICES:
        raise PlainfitError(f"There is no service {name!r}; name {_one_of(SERVICES)}.")
    return name


def checked_address(address: str) -> str:
    if not re.fullmatch(ADDRESSES, address):
        raise PlainfitError(
            "Give the service's address as host:port, or several with commas between."
        )
    return address


def _one_of(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} or {names[-1]}"
