"""The options for reading a table, and the check on a path to write, that commands share."""

import inspect
import mmap
import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from plainfit.cli.options import gathering, option
from plainfit.errors import PlainfitError

TableFile = Annotated[
    Path,
    typer.Argument(metavar="FILE", help="CSV, TSV, .xlsx, .xls, .ods, Parquet, Stata or JSON."),
]
Keep = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME",
        help="A column to use though it is left out or warned of; dates become years. Repeatable.",
    ),
]


@dataclass(frozen=True)
class Reading:
    """The flags that settle how a file is read. Each is an option of `read_table`."""

    encoding: Annotated[str | None, option("NAME", "The text encoding, if misjudged.")] = None
    separator: Annotated[str | None, option("CHAR", "What parts the cells, if misjudged.")] = None
    decimal: Annotated[str | None, option("CHAR", "The decimal mark: . or ,")] = None
    header_line: Annotated[int | None, option("N", "The line of column names; 0 for none.")] = None
    names: Annotated[str | None, option("LIST", "Names for all columns, such as a,b,c.")] = None
    sheet: Annotated[str | None, option("NAME", "The workbook's sheet to read.")] = None
    missing: Annotated[list[str] | None, option("VALUE", "A mark of a gap. Repeatable.")] = None
    text: Annotated[list[str] | None, option("NAME", "A column of categories. Repeatable.")] = None


# Gives a command the flags of `Reading`, gathered in its argument `reading`.
reads_table = gathering("reading", inspect.signature(Reading).parameters.values(), Reading)


def check_outputs(
    outputs: Iterable[Path | None], inputs: Iterable[Path | str | None], taste: object = None
) -> None:
    """Fails before the work is done if writing would lose an input, another output, or answers.

    `taste` is the one that will be written, if the output is a taste.
    """
    taken = {_identity(Path(os.path.expanduser(path))) for path in inputs if path}
    for path in filter(None, outputs):
        if _identity(path) in taken:
            raise PlainfitError(f"This command already uses {path}; write to another file.")
        taken.add(_identity(path))
        if path.is_dir():
            raise PlainfitError(f"{path} is a folder; give the name of a file to write.")
        check_writable(path)
        if loses_answers(path, taste):
            raise PlainfitError(
                f"{path} holds a taste whose answers would be lost; write to another file, or add "
                f"to it with: plainfit fit --taste {path} --ask --save-taste {path}"
            )


def loses_answers(path: Path, taste: object) -> bool:
    """Whether the file is a saved taste with answers that `taste` lacks."""
    if not path.is_file() or not path.stat().st_size:
        return False
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as text:
        if not re.search(rb'"format"\s*:\s*"plainfit-taste"', text):
            return False
    from plainfit.taste import Taste

    try:
        saved = Taste.load(path).answers
    except PlainfitError:  # It is damaged or of a later version, and its answers may yet be read.
        return True
    return bool(Counter(saved) - Counter(taste.answers if isinstance(taste, Taste) else ()))


def _identity(path: Path) -> object:
    """The same for every name of one file: through links, and where case does not count."""
    if path.is_file():
        return path.stat().st_dev, path.stat().st_ino
    return os.path.normcase(os.path.realpath(path))


def check_writable(path: Path) -> None:
    if not path.parent.is_dir():
        raise PlainfitError(f"There is no folder {path.parent}; create it or choose another.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise PlainfitError(f"You may not write to {path}; choose another place.")
