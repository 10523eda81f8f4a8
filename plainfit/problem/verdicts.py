"""Pickled estimators name this module."""

from plainfit.problem.confusion import ConfusionMatrix as Verdicts

__all__ = ["Verdicts"]
