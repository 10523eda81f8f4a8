"""What SymPy lacks for tables: gaps, categories, dates, and numbers as people write them."""

import json
from collections.abc import Callable
from typing import Any

import numpy
import sympy

from plainfit.formula import cells


def _each(function: Callable[[Any], Any], values: Any, kind: type = float) -> Any:
    values = numpy.asarray(values)
    return numpy.array([function(value) for value in values.flat], kind).reshape(values.shape)


class Level(sympy.AtomicExpr):  # type: ignore[misc]
    """A category or any other text, to substitute for a column's symbol."""

    is_commutative = True

    def __new__(cls, text: str) -> Any:
        level = super().__new__(cls)
        level.text = text
        return level

    def __getnewargs__(self) -> tuple[str]:
        return (self.text,)

    def _hashable_content(self) -> tuple[str]:
        return (self.text,)

    def _sympystr(self, printer: Any) -> str:
        return f"Level({self.text!r})"

    def _pythoncode(self, printer: Any) -> str:
        return repr(self.text)

    _numpycode = _pythoncode
    _sympyrepr = _sympystr


class _OfCell(sympy.Function):  # type: ignore[misc]
    """Substituting a cell gives what the lambdified function would."""

    @classmethod
    def eval(cls, *args: Any) -> Any:
        if args[0].free_symbols:
            return None
        value = cls._imp_(*(a.text if isinstance(a, Level) else float(a) for a in args)).item()
        if isinstance(value, str):
            return Level(value)
        return sympy.nan if value is None else sympy.S(int(value) if value % 1 == 0 else value)


class fill(_OfCell):
    """fill(x, median) is x, or the median in a gap. doit() and simplify() leave the bare x."""

    @classmethod
    def eval(cls, *args: Any) -> Any:
        x, median = args
        return median if x is sympy.nan else x if x.is_number else super().eval(x, median)

    def doit(self, **hints: Any) -> Any:
        return self.args[0].doit(**hints)

    def fdiff(self, argindex: int = 1) -> Any:
        return sympy.Integer(argindex == 1)

    @staticmethod
    def _imp_(x: Any, median: Any) -> Any:
        return _each(lambda value: cells.number(value, median), x)


class written(_OfCell):
    """x, given a notation: the marks of its gaps, and what to replace in a number's text."""

    def doit(self, **hints: Any) -> Any:
        return self.args[0]

    def fdiff(self, argindex: int = 1) -> Any:
        return sympy.Integer(argindex == 1)

    @staticmethod
    def _imp_(x: Any, notation: str) -> Any:
        gaps, swaps = json.loads(notation)
        if swaps is None:
            return _each(lambda value: cells.text(value, gaps), x, object)
        return _each(lambda value: cells.number(value, numpy.nan, gaps, swaps), x)


class date_part(_OfCell):
    """A part of a date, such as its month or the years since an origin; or a duration in a unit."""

    @staticmethod
    def _imp_(x: Any, part: str, order: str, origin: str = "") -> Any:
        return _each(lambda value: cells.date_part(value, part, order, (), origin), x, object)


class missing(_OfCell):
    """1 in a gap, which is nan, and 0 elsewhere."""

    @staticmethod
    def _imp_(x: Any) -> Any:
        return _each(cells.missing, x)


class equals(_OfCell):
    """1 where a text column holds the level, and else 0. With a third argument, padding counts."""

    @staticmethod
    def _imp_(x: Any, level: str, padded: float = 0) -> Any:
        return _each(lambda value: cells.text(value, () if padded else ("",)) == level, x)


class lookup(_OfCell):
    """The value of a text column's level in a table, or else `other`. Padding is as in `equals`."""

    @staticmethod
    def _imp_(x: Any, table: str, other: float, padded: float = 0) -> Any:
        values = json.loads(table)
        return _each(lambda value: values.get(cells.text(value, () if padded else ("",)), other), x)
