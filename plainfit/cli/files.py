"""The options for reading a table, and the check on a path to write, that commands share."""

import functools
import inspect
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from plainfit.errors import PlainfitError

TableFile = Annotated[
    Path,
    typer.Argument(metavar="FILE", help="CSV or TSV (also gzipped), .xlsx or Parquet."),
]
Keep = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME",
        help="A column to use though it is left out or warned of; dates become years. Repeatable.",
    ),
]


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


@dataclass(frozen=True)
class Reading:
    """The flags that settle how a file is read. Each is an option of `read_table`."""

    encoding: Annotated[str | None, _option("NAME", "The text encoding, if misjudged.")] = None
    separator: Annotated[str | None, _option("CHAR", "What parts the cells, if misjudged.")] = None
    decimal: Annotated[str | None, _option("CHAR", "The decimal mark: . or ,")] = None
    header_line: Annotated[int | None, _option("N", "The line of column names; 0 for none.")] = None
    names: Annotated[str | None, _option("LIST", "Names for all columns, such as a,b,c.")] = None
    sheet: Annotated[str | None, _option("NAME", "The workbook's sheet to read.")] = None
    missing: Annotated[list[str] | None, _option("VALUE", "A mark of a gap. Repeatable.")] = None
    text: Annotated[list[str] | None, _option("NAME", "A column of categories. Repeatable.")] = None


def reads_table(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the flags of `Reading`, gathered in its argument `reading`."""
    flags = inspect.signature(Reading).parameters
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *flags.values())]

    @functools.wraps(command)
    def gathered(**given: Any) -> None:
        reading = Reading(**{name: given.pop(name) for name in flags})
        command(**given, reading=reading)

    gathered.__dict__["__signature__"] = inspect.Signature(parameters)
    gathered.__annotations__ = {p.name: p.annotation for p in parameters}
    return gathered


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Fail before the work is done, and never overwrite an input or another output."""
    taken = {path.resolve() for path in inputs}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise PlainfitError(f"This command already uses {path}; write to another file.")
        taken.add(path.resolve())
        if path.is_dir():
            raise PlainfitError(f"{path} is a folder; give the name of a file to write.")
        check_writable(path)


def check_writable(path: Path) -> None:
    if not path.parent.is_dir():
        raise PlainfitError(f"There is no folder {path.parent}; create it or choose another.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise PlainfitError(f"You may not write to {path}; choose another place.")
