"""Explanations: a short formula that mimics a black box near one row."""

from plainfit.explain.explainer import Explainer
from plainfit.explain.explanation import Explanation
from plainfit.explain.parts import Alternative, Curve, Term, WhatIf

__all__ = ["Alternative", "Curve", "Explainer", "Explanation", "Term", "WhatIf"]
