"""`plainfit up`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from plainfit.errors import PlainfitError


def up(
    data_dir: Annotated[
        Path | None,
        typer.Option(
            help="Where tables, answers and results are kept.",
            envvar="PLAINFIT_DATA_DIR",
            show_default="your user data folder",
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help="The page's port.", show_default="a free one"),
    ] = None,
    nats_server: Annotated[
        Path | None,
        typer.Option(
            help="The nats-server program to use.",
            envvar="PLAINFIT_NATS_SERVER",
            show_default="found or fetched for you",
        ),
    ] = None,
) -> None:
    """Start Plainfit on this machine, and print the link to its page. Ctrl-C stops it."""
    if sys.platform == "win32":
        raise PlainfitError("plainfit up needs Linux or macOS; on Windows, run it inside WSL.")
    from plainfit.cli.launcher.launch import launch

    launch(data_dir, port, nats_server)
