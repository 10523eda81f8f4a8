"""A small model of each form on the same two columns. Their scores show a taste for a form."""

from plainfit.formula.formula import Formula

EXAMPLES = {
    "formula": Formula.parse("2*u + 3*v + 1"),
    "card": Formula.parse("2*(u > 1) + 3*(v > 1)"),
    "tree": Formula.parse("(1 if v > 1 else 2) if u > 1 else 3"),
    "rules": Formula.parse("1 if u > 1 else 2 if v > 1 else 3"),
}
