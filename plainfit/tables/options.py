"""What the caller says about a file, where the file alone would be ambiguous."""

from collections.abc import Callable
from dataclasses import dataclass

from plainfit.errors import PlainfitError


@dataclass(frozen=True)
class Options:
    name: str
    encoding: str
    separator: str | None
    decimal: str | None
    header_line: int | None
    sheet: str | None
    missing: frozenset[str]
    is_text: Callable[[str], bool]

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise PlainfitError(f"Set decimal to '.' or ',', not {self.decimal!r}.")
        separator = self.separator
        if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
            raise PlainfitError(f"Set separator to one character such as ';', not {separator!r}.")
        line = self.header_line
        if line is not None and not (isinstance(line, int) and line >= 1):
            raise PlainfitError(f"Set header_line to a line number from 1 up, not {line!r}.")
