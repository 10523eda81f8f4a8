"""The options for reading a table, and the check on a path to write, that commands share."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from plainfit.errors import PlainfitError

TableFile = Annotated[
    Path, typer.Argument(metavar="FILE", help="A CSV or TSV file, also gzipped, or .xlsx.")
]
Encoding = Annotated[str, typer.Option(metavar="NAME", help="The file's text encoding.")]
Separator = Annotated[
    str | None, typer.Option(metavar="CHAR", help="What parts the cells, if it is misjudged.")
]
Decimal = Annotated[str | None, typer.Option(metavar="CHAR", help="The decimal mark: . or ,")]
HeaderLine = Annotated[
    int | None, typer.Option(metavar="N", help="The line that holds the column names.")
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The workbook's sheet to read.")]
Missing = Annotated[
    list[str] | None, typer.Option(metavar="VALUE", help="A value that marks a gap. Repeatable.")
]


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
