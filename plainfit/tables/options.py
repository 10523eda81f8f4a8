"""What the caller says about a file, where the file alone would be ambiguous."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from plainfit.errors import Option, PlainfitError
from plainfit.formula.notation import Notation


@dataclass(frozen=True)
class Options:
    name: str
    encoding: str | None
    separator: str | None
    decimal: str | None
    header_line: int | None
    names: Sequence[str]
    sheet: str | None
    missing: frozenset[str]
    # Picks, from the names of all the columns, those to keep as written.
    text: Callable[[Sequence[str]], Iterable[str]]
    # By folded name, how columns of numbers were written in training. A few new rows cannot tell.
    fitted: Mapping[str, Notation] = field(default_factory=dict)
    one_table: bool = False  # so that no blank line begins another

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise PlainfitError("Set ", Option("decimal"), f" to '.' or ',', not {self.decimal!r}.")
        separator = self.separator
        if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
            raise PlainfitError(
                "Set ", Option("separator"), f" to one character such as ';', not {separator!r}."
            )
        line = self.header_line
        if line is not None and not (isinstance(line, int) and line >= 0):
            raise PlainfitError(
                "Set ", Option("header_line"), f" to a line number, or 0 for none, not {line!r}."
            )
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise PlainfitError(
                f"There is no encoding {self.encoding!r}; use one such as utf-8, cp1252 or utf-16."
            ) from None
