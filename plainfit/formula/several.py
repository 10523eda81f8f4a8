"""Pickled estimators name this module."""

from plainfit.formula.multiclass import ClassFormulas

__all__ = ["ClassFormulas"]
