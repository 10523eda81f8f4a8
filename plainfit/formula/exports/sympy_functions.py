"""What SymPy lacks for tables: gaps and categories."""

from typing import Any

import numpy
import sympy


def _gaps(values: Any) -> Any:
    def is_gap(value: Any) -> bool:
        return not isinstance(value, str) and str(value) in ("None", "nan", "<NA>", "NaT")

    return numpy.vectorize(is_gap, [bool])(values)


class Level(sympy.AtomicExpr):  # type: ignore[misc]
    """A category, to substitute for a text column's symbol."""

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


class fill(sympy.Function):  # type: ignore[misc]
    """fill(x, median) is x, or the median in a gap. doit() and simplify() leave the bare x."""

    @classmethod
    def eval(cls, x: Any, median: Any) -> Any:
        return median if x is sympy.nan else x if x.is_number else None

    def doit(self, **hints: Any) -> Any:
        return self.args[0]

    def fdiff(self, argindex: int = 1) -> Any:
        return sympy.Integer(argindex == 1)

    @staticmethod
    def _imp_(x: Any, median: Any) -> Any:
        return numpy.where(_gaps(x), median, x).astype(float)


class missing(sympy.Function):  # type: ignore[misc]
    """1 in a gap, which is nan, and 0 elsewhere."""

    @classmethod
    def eval(cls, x: Any) -> Any:
        return None if x.free_symbols else sympy.Integer(x is sympy.nan)

    @staticmethod
    def _imp_(x: Any) -> Any:
        return _gaps(x).astype(float)


class equals(sympy.Function):  # type: ignore[misc]
    """1 where a text column holds the level, and 0 elsewhere."""

    @classmethod
    def eval(cls, x: Any, level: Any) -> Any:
        return None if x.free_symbols else sympy.Integer(x == level or str(x) == level.text)

    @staticmethod
    def _imp_(x: Any, level: str) -> Any:
        def matches(value: Any) -> bool:
            whole = isinstance(value, float) and value.is_integer()
            return str(int(value) if whole else value) == level

        return numpy.vectorize(matches, [float])(x) * ~_gaps(x)
