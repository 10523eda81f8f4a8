"""Flags that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from plainfit.errors import PlainfitError

if TYPE_CHECKING:
    from plainfit.taste import Taste


def option(metavar: str, help: str, *names: str, **limits: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, **limits)


def load_taste(name: str | None) -> "Taste | str | None":
    from plainfit.taste import Taste

    if name in (None, "size", "phi"):
        return name
    if not Path(str(name)).exists():
        raise PlainfitError(f"There is no file {name}; give --taste a saved taste, size or phi.")
    return Taste.load(str(name))
