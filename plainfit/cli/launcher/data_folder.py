"""The folder that holds a person's store, secrets and logs."""

import fcntl
import os
import secrets
import shlex
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from platformdirs import user_data_path
from pydantic import BaseModel, Field, ValidationError

from plainfit.errors import PlainfitError
from plainfit.runtime.settings import PREFIX

_FORMAT_VERSION = 1
# The nats-server of a launcher that was just killed holds the lock until it has stopped.
_LOCK_SECONDS = 2
_ROOM_BYTES = 2**20


def _new_secret() -> str:
    return secrets.token_hex(24)


Secret = Annotated[str, Field(default_factory=_new_secret, pattern=r"^\w{16,}$")]


class _Versioned(BaseModel):
    version: int = _FORMAT_VERSION


class Access(_Versioned):
    """Kept from one start to the next, so that a link goes on working."""

    link_token: Secret
    grant_secret: Secret
    nats_token: Secret
    page_port: int = Field(default=0, ge=0, le=65535)
    nats_port: int = Field(default=0, ge=0, le=65535)


class DataFolder:
    def __init__(self, path: Path, lock: int = -1) -> None:
        self.path = path
        # The descriptor that holds the lock. It holds for as long as any process has it open.
        self.lock = lock

    def read_access(self) -> Access:
        file = self.path / "access.json"
        text = file.read_bytes() if file.exists() else b"{}"
        try:
            if _Versioned.model_validate_json(text).version > _FORMAT_VERSION:
                raise PlainfitError(
                    f"{self.path} was written by a newer Plainfit; upgrade Plainfit to open it."
                )
            return Access.model_validate_json(text)
        except ValidationError:
            raise PlainfitError(
                f"{file} is damaged; delete it, which changes your link and loses nothing else."
            ) from None

    def write_access(self, access: Access) -> None:
        self.write("access.json", access.model_dump_json(indent=2))

    def write_settings(self, variables: Mapping[str, str]) -> None:
        lines = (f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
        self.write("service.env", "".join(lines))

    def read_settings(self) -> dict[str, str]:
        """Those of the newest start, by their names in `Settings`."""
        words = shlex.split((self.path / "service.env").read_text())
        pairs = (word.partition("=") for word in words if word != "export")
        return {name.removeprefix(PREFIX).lower(): value for name, _, value in pairs}

    def route(self, service: str) -> Path:
        """The file from which every process reads that service's address."""
        return self.path / "routes" / service

    def read_wish(self, service: str) -> str | None:
        """The outside address that the service should have, if any."""
        return self.route(service).with_suffix(".wish").read_text() or None

    def write_wish(self, service: str, address: str | None) -> None:
        self.write(self.route(service).with_suffix(".wish"), address or "")

    def is_in_use(self) -> bool:
        try:
            with (self.path / "lock").open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def has_room(self) -> bool:
        """Tried, because a quota does not show in the free space."""
        try:
            with tempfile.TemporaryFile(dir=self.path / "store") as trial:
                trial.write(os.urandom(_ROOM_BYTES))
                trial.flush()
                os.fsync(trial.fileno())
        except OSError:
            return False
        return True

    def write(self, name: str | Path, text: str) -> Path:
        """Whole or not at all, and readable by its owner alone."""
        draft = self.path / f"{name}.new"
        draft.parent.mkdir(mode=0o700, exist_ok=True)
        draft.touch(mode=0o600)
        with draft.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        return draft.replace(self.path / name)

    def fresh_log(self, name: str) -> Path:
        """The log of the start before is kept beside it."""
        log = self.path / "logs" / f"{name}.log"
        log.parent.mkdir(mode=0o700, exist_ok=True)
        if log.exists():
            log.replace(log.with_suffix(".previous.log"))
        return log


def find_data_folder(given: Path | None) -> DataFolder:
    """Without its lock, to look at one that may be in use."""
    return DataFolder((given or user_data_path("plainfit")).expanduser().resolve())


@contextmanager
def open_data_folder(given: Path | None) -> Iterator[DataFolder]:
    """Locks the folder, because NATS does not: two servers on one store would corrupt it."""
    path = find_data_folder(given).path
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = os.open(path / "lock", os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise PlainfitError(
            f"Cannot keep data in {path} ({error.strerror}); choose another folder with --data-dir."
        ) from None
    try:
        _acquire(lock, path)
        yield DataFolder(path, lock)
    finally:
        os.close(lock)


def _acquire(lock: int, path: Path) -> None:
    give_up = time.monotonic() + _LOCK_SECONDS
    while time.monotonic() < give_up:
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.1)
    raise PlainfitError(
        f"Plainfit is already running on {path}; use the link that it printed, stop it, "
        "or choose another folder with --data-dir."
    )
