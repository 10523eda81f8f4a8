"""Tastes: what a person finds easy to read, learned from their choices between formulas."""

from plainfit.taste.encodings import ENCODINGS
from plainfit.taste.questions import QUESTION_RULES
from plainfit.taste.summary import Finding, Summary
from plainfit.taste.taste import PRESETS, Taste
from plainfit.taste.warm_up import WARM_UPS

__all__ = ["ENCODINGS", "PRESETS", "QUESTION_RULES", "WARM_UPS", "Finding", "Summary", "Taste"]
