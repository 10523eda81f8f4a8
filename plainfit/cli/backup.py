"""`plainfit backup` and `plainfit restore`."""

import os
import tempfile
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from plainfit.cli.up import DataDir, NatsServer, NatsUrl, require_posix
from plainfit.errors import PlainfitError


def backup(
    file: Annotated[Path, typer.Argument(help="The file to write. It must not exist yet.")],
    data_dir: DataDir = None,
    nats_url: NatsUrl = None,
    nats_server: NatsServer = None,
) -> None:
    """Write everything that a deployment holds to a file. Plainfit may be running."""
    require_posix("backup")
    from plainfit.cli.launcher.data_folder import find_data_folder
    from plainfit.cli.launcher.visit import outside_store, running_store, stopped_store, visit
    from plainfit.runtime.store.backup.save import save

    if file.exists():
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
    # The file appears whole or not at all, and only its owner can read it.
    with store as settings, tempfile.TemporaryDirectory(dir=file.parent) as drafts:
        draft = Path(drafts) / file.name
        draft.touch(mode=0o600)
        with draft.open("wb") as output:
            visit(settings, partial(save, file=output))
            output.flush()
            os.fsync(output.fileno())
        draft.replace(file)
    print(f"Backed up {nats_url or folder.path} to {file} ({file.stat().st_size:,} bytes).")


def restore(
    file: Annotated[Path, typer.Argument(help="A backup.")],
    data_dir: DataDir = None,
    nats_url: NatsUrl = None,
    nats_server: NatsServer = None,
) -> None:
    """Fill an empty deployment from a backup. Its services must be stopped."""
    require_posix("restore")
    from plainfit.cli.launcher.visit import outside_store, stopped_store, visit
    from plainfit.runtime.store.backup import restore as restoring

    restoring.check(file)
    with outside_store(nats_url) if nats_url else stopped_store(data_dir, nats_server) as settings:
        header = visit(settings, partial(restoring.restore, path=file))
    made = f"{header.time.ToDatetime():%Y-%m-%d %H:%M} UTC"
    print(f"Restored the backup of {made}. Start Plainfit to use it.")
