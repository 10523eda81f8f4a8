"""Exponents that read well: whole numbers, halves, thirds and quarters."""

from plainfit.formula.tree import Call, Node, Number, call


def simple_exponents(near: float, max_digits: int | None) -> list[float]:
    """The nearest of each sort, the simplest first. Zero is left to ordinary rounding."""
    nearest = (round(near * parts) / parts for parts in (1, 2, 3, 4))
    return [
        value
        for value in dict.fromkeys(nearest)
        if value and (_is_third(value) or float(f"{value:.{max_digits or 15}g}") == value)
    ]


def is_fitted(exponent: Node) -> bool:
    """Whether it is a number that is not simple, and so counts as a constant."""
    return isinstance(exponent, Number) and exponent.value % 0.25 != 0


def exponent_value(exponent: Node) -> float | None:
    """Of a number, or of a fraction of whole numbers."""
    match exponent:
        case Number(value):
            return value
        case Call("/", (Number(above), Number(below))) if below and above % 1 == below % 1 == 0:
            return above / below
    return None


def with_thirds(tree: Node) -> Node:
    """The tree with such exponents as 0.333... written as fractions."""
    if not isinstance(tree, Call):
        return tree
    match tree:
        case Call("**", (base, Number(value))) if _is_third(value):
            return call(
                "**", with_thirds(base), call("/", Number(round(3 * value, 0)), Number(3.0))
            )
    return Call(tree.op, tuple(map(with_thirds, tree.args)))


def _is_third(value: float) -> bool:
    return value % 1 != 0 and abs(value) < 100 and round(3 * value) / 3 == value
