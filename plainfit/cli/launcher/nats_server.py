"""Finding a nats-server, and configuring it."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from plainfit.errors import PlainfitError

_OLDEST = (2, 9)
_SBIN = ("/usr/local/sbin", "/usr/sbin", "/sbin")


def find_nats_server(given: Path | None = None) -> Path:
    """The one given, else one on PATH or in sbin, else the system's package, unpacked once."""
    if given:
        if found := shutil.which(given.expanduser()):
            return Path(found).absolute()
        raise PlainfitError(f"{given} is not a program; give the path of nats-server.")
    cache = user_cache_path("plainfit")
    places = os.pathsep.join([*os.get_exec_path(), *_SBIN, str(cache)])
    if found := shutil.which("nats-server", path=places):
        return Path(found).absolute()
    if shutil.which("apt-get"):
        print("Fetching your system's nats-server package, this once...", flush=True)
        try:
            return _unpack_package(cache)
        except (OSError, StopIteration, subprocess.SubprocessError):
            pass
    raise PlainfitError(f"Plainfit needs nats-server; {_how_to_install()}, and start again.")


def configuration(program: Path, port: int, token: str, tls: tuple[str, str] | None = None) -> str:
    """For a server run in the data folder. The token stays out of the process list this way."""
    # Older servers refuse this option, and write through to the disk once a minute.
    sync = ", sync_interval: always" if _version(program) >= (2, 10) else ""
    files = [json.dumps(file, ensure_ascii=False) for file in tls or ()]
    secure = "tls {{ cert_file: {}, key_file: {}, timeout: 10 }}\n".format(*files) if tls else ""
    return (
        f'listen: "127.0.0.1:{port}"\n'
        f'authorization {{ token: "{token}", timeout: 10 }}\n'
        f'jetstream {{ store_dir: "store"{sync} }}\n{secure}'
    )


def _version(program: Path) -> tuple[int, int]:
    try:
        said = subprocess.run([program, "--version"], capture_output=True, timeout=20).stdout
    except (OSError, subprocess.TimeoutExpired):
        said = b""
    found = re.search(rb"nats-server\D*(\d+)\.(\d+)", said)
    version = (int(found[1]), int(found[2])) if found else (0, 0)
    if version < _OLDEST:
        raise PlainfitError(
            f"{program} is not nats-server 2.9 or newer; get one from https://nats.io/download "
            "and name it with --nats-server."
        )
    return version


def _unpack_package(cache: Path) -> Path:
    """Needs no root, and starts no system service, as installing the package would."""
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as name:
        folder = Path(name)

        def run(*command: str | Path) -> None:
            subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=300)

        try:
            run("apt-get", "download", "nats-server")
        except subprocess.CalledProcessError:
            # The system's package lists are missing or stale, so fetch a private copy.
            (folder / "lists" / "partial").mkdir(parents=True)
            private = ("-o", f"Dir::State::Lists={folder}/lists", "-o", f"Dir::Cache={folder}")
            run("apt-get", *private, "update")
            run("apt-get", *private, "download", "nats-server")
        run("dpkg-deb", "--extract", next(folder.glob("*.deb")), "files")
        return next(folder.glob("files/usr/*bin/nats-server")).replace(cache / "nats-server")


def _how_to_install() -> str:
    if sys.platform == "darwin":
        return "install it with `brew install nats-server`"
    if shutil.which("apt-get"):
        return "install it with `sudo apt-get install nats-server`"
    return "put the program from https://nats.io/download on your PATH"
