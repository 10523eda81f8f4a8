"""How much harder real people find a formula for each thing in it.

Fitted by `benchmarks.comprehension` to the survey of Virgolin, De Lorenzo, Medvet and Randone,
"Learning a Formula of Interpretability to Learn Interpretable Formulas" (2020).
"""

from plainfit.formula.operators import FUNCTIONS

POWERS = ("square", "cube", "power", "sqrt")
# The survey's only functions are sin and cos, which stand for the others. It has no conditions.
OTHER_FUNCTIONS = tuple(name for name in FUNCTIONS if name not in POWERS)

# For each group of features, what one more takes from a person's confidence (1 to 4) plus their
# chance of a right answer. Beside these, size itself made no difference.
EFFORT: dict[tuple[str, ...], float] = {
    POWERS: 0.086,
    OTHER_FUNCTIONS: 0.126,
    ("nested",): 0.087,
    ("/",): 0.116,
    ("brackets",): 0.042,
    ("digits",): 0.04,
}
