"""Pickled estimators name this module."""

from plainfit.validation.baselines import Baseline

__all__ = ["Baseline"]
