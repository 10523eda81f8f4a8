"""`plainfit backup` and `plainfit restore`."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Annotated

import typer

from plainfit.cli.up import DataDir, NatsServer, NatsUrl, require_posix
from plainfit.errors import PlainfitError

_PIPE = Path("-")


def backup(
    file: Annotated[Path, typer.Argument(help="A new file, or - for standard output.")],
    data_dir: DataDir = None,
    nats_url: NatsUrl = None,
    nats_server: NatsServer = None,
) -> None:
    """Write everything that a deployment holds to a file. Plainfit may be running."""
    require_posix("backup")
    from plainfit.cli.launcher.data_folder import find_data_folder
    from plainfit.cli.launcher.visit import outside_store, running_store, stopped_store, visit
    from plainfit.runtime.store.backup.save import save

    if file == _PIPE and sys.stdout.isatty():
        raise PlainfitError("A backup is not text; send it to a file with > FILE.")
    if file != _PIPE and file.exists():
        raise PlainfitError(f"{file} exists already; give the backup another name.")
    if not file.parent.is_dir():
        raise PlainfitError(f"There is no folder {file.parent}; make it, or choose another.")
    folder = find_data_folder(data_dir)
    if nats_url:
        store = outside_store(nats_url)
    elif folder.is_in_use():
        store = running_store(folder)
    elif (folder.path / "store").exists():
        store = stopped_store(data_dir, nats_server)
    else:
        raise PlainfitError(
            f"{folder.path} holds no data; name the deployment with --data-dir or --nats-url."
        )
    with store as settings, _writing(file) as output:
        visit(settings, partial(save, file=output))
        size = output.tell()
    where, told = ("standard output", sys.stderr) if file == _PIPE else (file, sys.stdout)
    print(f"Backed up {nats_url or folder.path} to {where} ({size:,} bytes).", file=told)


@contextmanager
def _writing(file: Path) -> Iterator[IO[bytes]]:
    """It appears whole or not at all, and only its owner can read it."""
    if file == _PIPE:  # By way of a file with no name, since a backup may have to begin again.
        with tempfile.TemporaryFile() as spool:
            yield spool
            spool.seek(0)
            shutil.copyfileobj(spool, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return
    with tempfile.TemporaryDirectory(dir=file.parent) as drafts:
        draft = Path(drafts) / file.name
        draft.touch(mode=0o600)
        with draft.open("wb") as output:
            yield output
            output.flush()
            os.fsync(output.fileno())
        draft.replace(file)


@contextmanager
def _reading(file: Path) -> Iterator[Path]:
    """A backup is read twice, first to check it, so standard input goes by way of a file."""
    if file != _PIPE:
        yield file
        return
    with tempfile.TemporaryDirectory() as folder:
        with (copy := Path(folder, "standard input")).open("wb") as output:
            shutil.copyfileobj(sys.stdin.buffer, output)
        yield copy


def restore(
    file: Annotated[Path, typer.Argument(help="A backup, or - for standard input.")],
    data_dir: DataDir = None,
    nats_url: NatsUrl = None,
    nats_server: NatsServer = None,
) -> None:
    """Fill an empty deployment from a backup. Its services must be stopped."""
    require_posix("restore")
    from plainfit.cli.launcher.visit import outside_store, stopped_store, visit
    from plainfit.runtime.store.backup import restore as restoring

    store = outside_store(nats_url) if nats_url else stopped_store(data_dir, nats_server)
    with _reading(file) as path:
        restoring.check(path)
        with store as settings:
            header = visit(settings, partial(restoring.restore, path=path))
    made = f"{header.time.ToDatetime():%Y-%m-%d %H:%M} UTC"
    print(f"Restored the backup of {made}. Start Plainfit to use it.")
