"""`plainfit export`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from plainfit.cli.up import DataDir, require_posix
from plainfit.errors import PlainfitError

if TYPE_CHECKING:
    from plainfit.runtime.rpc.participant import Participant
    from plainfit.v1.study_pb2 import Study


def export(
    study: Annotated[
        str | None,
        typer.Argument(help="The study's name or id.", show_default="the only one"),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="A new or empty folder.", show_default="study-<its id>"
        ),
    ] = None,
    data_dir: DataDir = None,
    address: Annotated[
        str | None,
        typer.Option(
            help="A feedback service that runs elsewhere, as host:port. "
            "The organiser's token is read from PLAINFIT_LINK_TOKEN.",
            show_default="the one that plainfit up started",
        ),
    ] = None,
) -> None:
    """Write a study's data as tidy CSV files and one JSON file. Plainfit must be running."""
    from plainfit.runtime.rpc.pages import all_pages
    from plainfit.v1.study_pb2 import ListStudiesRequest

    organiser = _elsewhere(address) if address else _here(data_dir)
    listed = all_pages(organiser.studies.ListStudies, ListStudiesRequest())
    chosen = _choose(list(listed.studies), study)
    folder = output or Path(f"study-{chosen.study_id}")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise PlainfitError(f"{folder} is in use; give --output a new or empty folder.")
    files = organiser.export(chosen.study_id)
    # The files are about people, so a new folder is its owner's alone.
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / Path(name).name).write_bytes(content)
    print(f"Wrote {', '.join(files)} to {folder}.")


def _choose(studies: "list[Study]", wanted: str | None) -> "Study":
    if not studies:
        raise PlainfitError("There is no study here yet; create one on the organiser's page.")
    matches = [s for s in studies if wanted in (None, s.study_id, s.design.name)]
    if len(matches) == 1:
        return matches[0]
    fault = "There are several studies" if matches else f"There is no study {wanted!r}"
    listing = "".join(f"\n  {s.study_id}  {s.design.name!r}" for s in matches or studies)
    raise PlainfitError(f"{fault}; give one of these ids:{listing}")


def _here(data_dir: Path | None) -> "Participant":
    require_posix("export")
    from plainfit.cli.launcher.data_folder import find_data_folder

    folder = find_data_folder(data_dir)
    if not folder.is_in_use():
        raise PlainfitError(
            f"Plainfit is not running on {folder.path}; start it with plainfit up, "
            "or name another deployment with --data-dir or --address."
        )
    address = json.loads((folder.path / "addresses.json").read_bytes())["feedback"]
    return _connect(address, folder.read_access().link_token, folder.read_settings().get("tls_ca"))


def _elsewhere(address: str) -> "Participant":
    from plainfit.runtime.settings import Secret, Settings, load_settings

    class Organiser(Settings):
        link_token: Secret

    return _connect(address, load_settings(Organiser).link_token.get_secret_value(), None)


def _connect(address: str, token: str, authority: str | None) -> "Participant":
    from plainfit.runtime.rpc.client import open_channel
    from plainfit.runtime.rpc.participant import Participant

    channel = open_channel(address, Path(authority) if authority else None)
    # Only the feedback service is ever called.
    return Participant(token, feedback=channel, search=channel, explainer=channel)
