"""Finding a column by a name that someone typed."""

import re
import unicodedata
from collections.abc import Iterable

from plainfit.errors import PlainfitError
from plainfit.formula.inputs import no_such_column

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|#")


def match_name(typed: str, names: Iterable[str]) -> str:
    """The name itself, or else the only one that differs from it in letter case or padding."""
    names = list(names)
    if typed in names:
        return typed
    alike = [name for name in names if fold(name) == fold(typed)]
    if len(alike) > 1:
        raise PlainfitError(f"{typed!r} may be {alike[0]!r} or {alike[1]!r}; type it exactly.")
    if alike:
        return alike[0]
    raise no_such_column(typed, names)


def match_names(typed: Iterable[str] | None, names: Iterable[str]) -> list[str]:
    names = list(names)
    exact = set(names)
    return [name if name in exact else match_name(name, names) for name in typed or ()]


def name_words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()
