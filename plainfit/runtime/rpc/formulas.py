"""Formulas and a taste's options, to and from the wire."""

from functools import lru_cache
from typing import Any

from plainfit.formula import Formula
from plainfit.formula.forms import FORMS
from plainfit.v1 import common_pb2


def to_wire(formula: Formula) -> common_pb2.Formula:
    return common_pb2.Formula(json=formula.to_json())


def from_wire(formula: common_pb2.Formula) -> Formula:
    return _parse(formula.json)


def forms_of(settings: common_pb2.SearchSettings) -> tuple[str, ...]:
    """Those that are asked for. None is named if it is left to the default."""
    return ("card",) if settings.points else tuple(settings.forms)


def noun_of(settings: common_pb2.SearchSettings) -> str:
    """What to call the models that are sought."""
    first, *others = forms_of(settings) or ("formula",)
    return FORMS[first].noun if first in FORMS and not others else "model"


def needs_classes(settings: common_pb2.SearchSettings) -> bool:
    return "card" in forms_of(settings) or settings.HasField("sensitivity")


def taste_options(settings: common_pb2.TasteSettings) -> dict[str, Any]:
    """As `Taste` takes them. Those left empty are not listed."""
    return {f.name: value for f, value in settings.ListFields() if f.name != "saved_json"}


# The same formulas come round again with every new taste version. A hundred runs have about
# this many in use.
_parse = lru_cache(maxsize=16384)(Formula.from_json)
