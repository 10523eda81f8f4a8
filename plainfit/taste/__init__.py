"""Tastes: what a person finds easy to read, learned from their choices between formulas."""

from plainfit.taste.taste import Taste

__all__ = ["Taste"]
