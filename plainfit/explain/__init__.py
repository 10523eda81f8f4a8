"""Explanations of a black box: the reasons, what would change them, and formulas that mimic it."""

from plainfit.explain.explainer import Explainer
from plainfit.explain.explanation import Explanation
from plainfit.explain.parts import Alternative, Change, Curve, Term, WhatIf
from plainfit.explain.whole_model import ModelExplanation

__all__ = [
    "Alternative",
    "Change",
    "Curve",
    "Explainer",
    "Explanation",
    "ModelExplanation",
    "Term",
    "WhatIf",
]
