"""Formulas: the tree, its text, its value on a table, and its exports."""

from plainfit.formula.formula import Formula
from plainfit.formula.inputs import Column

__all__ = ["Column", "Formula"]
