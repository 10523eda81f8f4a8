"""Results as JSON: each dataclass is saved by its fields, and read by their types."""

import json
import math
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from plainfit.formula import Formula


def to_plain(value: Any) -> Any:
    if isinstance(value, Formula):
        return json.loads(value.to_json())
    if is_dataclass(value):
        return {field.name: to_plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, tuple):
        return list(map(to_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def from_plain(kind: Any, saved: Any) -> Any:
    """Raises KeyError, TypeError or ValueError for what does not fit the type."""
    inner = get_args(kind)
    if isinstance(kind, UnionType):
        if inner[1] is NoneType:
            return None if saved is None else from_plain(inner[0], saved)
        return from_plain(inner[any(isinstance(item, str) for item in saved)], saved)
    if kind is Formula:
        return Formula.from_json(json.dumps(saved))
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{f.name: from_plain(f.type, saved[f.name]) for f in fields(kind)})
    if get_origin(kind) is tuple:
        return tuple(from_plain(inner[0], item) for item in saved)
    if get_origin(kind) is dict:
        return {str(name): from_plain(inner[1], item) for name, item in saved.items()}
    return math.nan if saved is None and kind is float else kind(saved)
