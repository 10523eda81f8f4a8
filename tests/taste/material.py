"""Formulas like a search's, and simple users to judge them."""

from collections.abc import Sequence

import numpy as np

from plainfit import Formula
from plainfit.formula.tree import Node, Number, Variable, call
from plainfit.taste.simulated import User


def size(formula: Formula) -> float:
    """Shorter is better, and nothing else matters."""
    return -float(formula.size)


def particular(thing: str, liking: float) -> User:
    """Prefers short formulas, but values one operator or variable at `liking` units of size."""

    def user(formula: Formula) -> float:
        return liking * (thing in formula.operators or thing in formula.variables) - formula.size

    return user


def random_sums(count: int, variables: Sequence[str], rng: np.random.Generator) -> list[Formula]:
    """Formulas for a simulated user to judge: weighted sums of small terms, as a search makes."""
    operators = ("*", "*", "/", "+", "max", "min", "sqrt", "log", "exp", "square", "cube")

    def number() -> Node:
        return Number(round(float(rng.uniform(0.1, 9)), int(rng.integers(1, 4))))

    def term(depth: int) -> Node:
        if depth == 0 or rng.random() < 0.45:
            return Variable(variables[int(rng.integers(len(variables)))])
        op = operators[rng.integers(len(operators))]
        if op in ("square", "cube"):
            return call("**", term(depth - 1), Number(2.0 if op == "square" else 3.0))
        if op in ("sqrt", "log", "exp"):
            return call(op, term(depth - 1))
        return call(op, term(depth - 1), number() if op in ("max", "min") else term(depth - 1))

    formulas = []
    for _ in range(count):
        tree = number()
        for _ in range(rng.integers(1, 6)):
            tree = call("+" if rng.random() < 0.5 else "-", tree, call("*", number(), term(2)))
        formulas.append(Formula(tree))
    return formulas
