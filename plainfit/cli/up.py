"""`plainfit up` and `plainfit swap`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from plainfit.errors import PlainfitError

DataDir = Annotated[
    Path | None,
    typer.Option(
        help="Where tables, answers and results are kept.",
        envvar="PLAINFIT_DATA_DIR",
        show_default="your user data folder",
    ),
]
NatsServer = Annotated[
    Path | None,
    typer.Option(
        help="The nats-server program to use.",
        envvar="PLAINFIT_NATS_SERVER",
        show_default="found or fetched for you",
    ),
]
NatsUrl = Annotated[
    str | None,
    typer.Option(
        help="A NATS that runs elsewhere, as nats://host:port, with commas between a cluster's "
        "nodes. Its token is read from PLAINFIT_NATS_TOKEN.",
        envvar="PLAINFIT_NATS_URL",
        show_default="a private one, in the data folder",
    ),
]


def up(
    data_dir: DataDir = None,
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help="The page's port.", show_default="a free one"),
    ] = None,
    replicas: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[SERVICE=]COUNT",
            help="How many of each service to run, or of one. May be repeated.",
            show_default="1",
        ),
    ] = None,
    use: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SERVICE=HOST:PORT",
            help="Leave a service out, and use the one at this address. May be repeated.",
        ),
    ] = None,
    nats_server: NatsServer = None,
    nats_url: NatsUrl = None,
) -> None:
    """Start Plainfit on this machine, and print the link to its page. Ctrl-C stops it."""
    require_posix("up")
    from plainfit.cli.launcher.choices import Choices, read_outside, read_replicas
    from plainfit.cli.launcher.launch import launch

    counts, outside = read_replicas(replicas or ()), read_outside(use or ())
    launch(data_dir, Choices(port, nats_server, nats_url, counts, outside))


def swap(
    service: Annotated[str, typer.Argument(help="search, estimator, feedback or explainer.")],
    address: Annotated[
        str | None,
        typer.Argument(help="The replacement's host:port. Without it, Plainfit's own comes back."),
    ] = None,
    data_dir: DataDir = None,
) -> None:
    """Replace one service of a running plainfit up, while the others keep running."""
    require_posix("swap")
    from plainfit.cli.launcher import routes
    from plainfit.cli.launcher.choices import checked_address, checked_service

    now = routes.swap(data_dir, checked_service(service), address and checked_address(address))
    print(f"The {service} is now the one at {now}.")


def require_posix(command: str) -> None:
    if sys.platform == "win32":
        raise PlainfitError(
            f"plainfit {command} needs Linux or macOS; on Windows, run it inside WSL."
        )
