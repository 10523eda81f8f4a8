"""Finding a nats-server that writes through to the disk, and configuring it."""

import hashlib
import io
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from platformdirs import user_cache_path

from plainfit.errors import PlainfitError

# Older ones acknowledge a message up to a minute before it is on the disk.
_OLDEST = (2, 10)
_SBIN = ("/usr/local/sbin", "/usr/sbin", "/sbin")
FETCHED_VERSION = "2.10.27"
_POOL = f"https://deb.debian.org/debian/pool/main/n/nats-server/nats-server_{FETCHED_VERSION}-1+b2"
# It keeps every package that has left the pool, by its SHA-1.
_SNAPSHOTS = "https://snapshot.debian.org/file"
# Debian 13's build, which runs on any Linux with glibc 2.34: its SHA-256, and where to get it.
_PACKAGES = {
    "x86_64": (
        "6d913ac987b78734c08537c2adeb1526cf735f216173a9170d94b185fcfe6f8a",
        [f"{_POOL}_amd64.deb", f"{_SNAPSHOTS}/5081d95d9e6b89a81405760203ba0d666d501890"],
    ),
    "aarch64": (
        "0c9a617510b28c1b4fb4a38aabea6ab8cd7f026247f2abdff8b955b2278ce049",
        [f"{_POOL}_arm64.deb", f"{_SNAPSHOTS}/76de93d96099c6c3b6f44cd5acea07654254638e"],
    ),
}


def find_nats_server(given: Path | None = None) -> Path:
    """The one given, else the first that is new enough on PATH or in sbin, else Debian's."""
    if given:
        if not (found := shutil.which(given.expanduser())):
            raise PlainfitError(f"{given} is not a program; give the path of nats-server.")
        if not _is_new_enough(found):
            raise PlainfitError(
                f"{given} is not nats-server 2.10 or newer; get one from https://nats.io/download, "
                "or leave out --nats-server."
            )
        return Path(found).absolute()
    cached = user_cache_path("plainfit") / "nats-server"
    for place in (*os.get_exec_path(), *_SBIN, str(cached.parent)):
        if _is_new_enough(program := Path(place, cached.name).absolute()):
            return program
    if sys.platform == "linux" and platform.machine() in _PACKAGES:
        print("Fetching nats-server from Debian, this once...", flush=True)
        _fetch(*_PACKAGES[platform.machine()], cached)
        if _is_new_enough(cached):
            return cached
    how = "put the program from https://nats.io/download on your PATH"
    if sys.platform == "darwin":
        how = "install it with `brew install nats-server`"
    raise PlainfitError(f"Plainfit needs nats-server 2.10 or newer; {how}, and start again.")


def configuration(port: int, token: str, tls: tuple[str, str] | None = None) -> str:
    """For a server run in the data folder. The token stays out of the process list this way."""
    files = [json.dumps(file, ensure_ascii=False) for file in tls or ()]
    secure = "tls {{ cert_file: {}, key_file: {}, timeout: 10 }}\n".format(*files) if tls else ""
    # By default the store's limit is fixed by how much of the disk was free at the start.
    return (
        f'listen: "127.0.0.1:{port}"\n'
        f'authorization {{ token: "{token}", timeout: 10 }}\n'
        f'jetstream {{ store_dir: "store", sync_interval: always, max_file_store: 1PB }}\n{secure}'
    )


def _is_new_enough(program: str | Path) -> bool:
    try:
        said = subprocess.run([program, "--version"], capture_output=True, timeout=20).stdout
    except (OSError, subprocess.TimeoutExpired):
        return False
    found = re.search(rb"nats-server\D*(\d+)\.(\d+)", said)
    return found is not None and (int(found[1]), int(found[2])) >= _OLDEST


def _fetch(sha256: str, urls: list[str], target: Path) -> None:
    """Needs no root, and starts no system service, as installing the package would."""
    for url in urls:
        with suppress(OSError, HTTPException), urlopen(url, timeout=60) as reply:
            package = reply.read()
            if hashlib.sha256(package).hexdigest() == sha256:
                return _unpack(package, target)
    return None


def _unpack(package: bytes, target: Path) -> None:
    # A package is an `ar` archive, whose last member follows a header of 60 bytes.
    files = io.BytesIO(package[package.index(b"data.tar.xz") + 60 :])
    target.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(fileobj=files) as tar, tempfile.TemporaryDirectory(dir=target.parent) as name:
        program, draft = tar.extractfile("./usr/sbin/nats-server"), Path(name, target.name)
        assert program is not None
        draft.write_bytes(program.read())
        draft.chmod(0o755)
        draft.replace(target)
