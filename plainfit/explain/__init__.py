"""Explanations: a short formula that mimics a black box near one row."""

from plainfit.explain.explainer import Alternative, Explainer, Explanation

__all__ = ["Alternative", "Explainer", "Explanation"]
