"""The envelope of every saved JSON file: what it holds, and in which version."""

import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from plainfit.errors import PlainfitError

T = TypeVar("T")


def write_document(kind: str, version: int, fields: Mapping[str, object]) -> str:
    document = {"format": f"plainfit-{kind}", "version": version, **fields}
    return json.dumps(document, indent=2, allow_nan=False) + "\n"


def read_document(
    text: str | bytes, kind: str, newest: int, build: Callable[[dict[str, Any]], T]
) -> T:
    """`build` makes the object, and may fail on a field that is absent or of the wrong type."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or document.get("format") != f"plainfit-{kind}":
        raise PlainfitError(f"This is not a saved {kind}; choose a {kind} saved as JSON.")
    version = document.get("version")
    if type(version) is int and version > newest:
        raise PlainfitError(
            f"This {kind} was saved in format version {version}, and this Plainfit reads up to "
            f"version {newest}; upgrade Plainfit."
        )
    try:
        if type(version) is not int or version < 1:
            raise ValueError(version)
        return build(document)
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise PlainfitError(f"This saved {kind} is damaged; save it again.") from error
