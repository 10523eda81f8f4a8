"""Results as files. In JSON, each dataclass is saved by its fields, and read by their types."""

import json
import math
from dataclasses import fields, is_dataclass
from os import PathLike
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, ClassVar, Self, get_args, get_origin

from plainfit.formula import Formula
from plainfit.formula.exports.versioned import read_document, write_document
from plainfit.report import page


class Saved:
    """A dataclass with a versioned JSON form and a page."""

    _FORMAT: ClassVar[tuple[str, int]]

    @property
    def title(self) -> str:
        raise NotImplementedError

    def _blocks(self) -> list[str]:
        raise NotImplementedError

    def to_html(self) -> str:
        """A page that needs no other file and no network."""
        return page.page(self.title, self._blocks())

    def _repr_html_(self) -> str:
        return page.fragment(self._blocks())

    def to_json(self) -> str:
        return write_document(*self._FORMAT, _plain(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        found: Self = read_document(
            text, *cls._FORMAT, lambda saved: _read(cls, cls._upgraded(saved))
        )
        return found

    @staticmethod
    def _upgraded(saved: dict[str, Any]) -> dict[str, Any]:
        return saved

    def save(self, path: str | PathLike[str]) -> None:
        """As a page if the name ends in .html, and otherwise as JSON."""
        as_page = Path(path).suffix.lower() in (".html", ".htm")
        Path(path).write_text(self.to_html() if as_page else self.to_json(), encoding="utf-8")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        return cls.from_json(Path(path).read_bytes())


def _plain(value: Any) -> Any:
    if isinstance(value, Formula):
        return json.loads(value.to_json())
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _read(kind: Any, saved: Any) -> Any:
    """Raises KeyError, TypeError or ValueError for what does not fit the type."""
    inner = get_args(kind)
    if isinstance(kind, UnionType):
        if inner[1] is NoneType:
            return None if saved is None else _read(inner[0], saved)
        return _read(inner[any(isinstance(item, str) for item in saved)], saved)
    if kind is Formula:
        return Formula.from_json(json.dumps(saved))
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{f.name: _read(f.type, saved[f.name]) for f in fields(kind)})
    if get_origin(kind) is tuple:
        return tuple(_read(inner[0], item) for item in saved)
    if get_origin(kind) is dict:
        return {str(name): _read(inner[1], item) for name, item in saved.items()}
    return math.nan if saved is None and kind is float else kind(saved)
