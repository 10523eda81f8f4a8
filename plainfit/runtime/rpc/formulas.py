"""Formulas to and from the wire."""

from functools import lru_cache

from plainfit.formula import Formula
from plainfit.v1 import common_pb2


def to_wire(formula: Formula) -> common_pb2.Formula:
    return common_pb2.Formula(json=formula.to_json())


def from_wire(formula: common_pb2.Formula) -> Formula:
    return _parse(formula.json)


# The same formulas come round again with every new taste version. A hundred runs have about
# this many in use.
_parse = lru_cache(maxsize=16384)(Formula.from_json)
