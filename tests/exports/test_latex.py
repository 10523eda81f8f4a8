import re

import pytest

from plainfit import Formula
from plainfit.formula import Column
from plainfit.formula.exports import FORMATS


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("-2.5*a + b/c - 1", r"-2.5 \cdot a + \frac{b}{c} - 1"),
        ("a - (b - c)*(-3)", r"a - (b - c) \cdot (-3)"),
        ("a - (b + c) + (-a*b)", r"a - (b + c) + (-a \cdot b)"),
        ("-(a + b)**2 + (-2)**3", r"-(a + b)^{2} + (-2)^{3}"),
        ("(a**2)**3*(a/b)**2", r"(a^{2})^{3} \cdot \left(\frac{a}{b}\right)^{2}"),
        ("2e-6*a + 1.5e9**b", r"2 \times 10^{-6} \cdot a + (1.5 \times 10^{9})^{b}"),
        ("max(sqrt(a), abs(b))", r"\max(\sqrt{a},\, \left|b\right|)"),
        ("1 if a != 2 else 0", r"1\text{ if }a \ne 2,\, \text{else }0"),
        ("(a in (1, 2) and b)", r"(a \in (1,\, 2)\text{ and }b)"),
        ("(1 < a <= 3)*(b >= 2)", r"(1 < a \le 3) \cdot (b \ge 2)"),
    ],
)
def test_structure(text, latex):
    assert re.sub(r"\\text\{(\w)\}", r"\1", Formula.parse(text).to_latex()) == latex


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("`fat_%`", r"\text{fat\_\%}"),
        ("größe", r"\text{größe}"),
        (r"`\x{$}`", r"\text{\textbackslash{}x\{\$\}}"),
        ("`a--b  c\n`", r"\text{a-{}-b {} c\textbackslash{}n}"),
        ("Δt", r"{{\Delta}\text{t}}"),
        ("(a == '<1')", r"(\text{a} = {\text{``}\text{\textless{}1}\text{''}})"),
    ],
)
def test_names_stay_text(text, latex):
    assert Formula.parse(text).to_latex() == latex


def test_the_export_states_the_fills():
    formula = Formula(Formula.parse("2*a_b").tree, {"a_b": Column(fill=3.5)})
    assert r"training medians: $\text{a\_b} = 3.5$." in FORMATS["latex"].render(formula)
