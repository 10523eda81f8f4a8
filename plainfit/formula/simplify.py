"""Algebra that never lengthens a formula, and keeps its value wherever it was defined."""

import math
from collections.abc import Collection, Iterable
from functools import cache, lru_cache

import numpy as np

from plainfit.formula.conditionals import is_condition
from plainfit.formula.exponents import with_thirds
from plainfit.formula.operators import OPERATOR_NAMES, OPERATORS
from plainfit.formula.render import render
from plainfit.formula.sums import joined
from plainfit.formula.tree import Call, Node, Number, call, size

# A product is its factors, each with a whole exponent; a sum maps products to their weights.
Product = tuple[tuple[Node, int], ...]
Sum = dict[Product, float]

_MIRROR = {">": "<", ">=": "<=", "<": ">", "<=": ">=", "==": "==", "max": "max", "min": "min"}
_MAX_EXPONENT = 64
_REMEMBERED = 8192


def simplify(tree: Node, operators: Collection[str] = OPERATOR_NAMES) -> Node:
    """Powers, roots and divisions are brought in only if they are among the `operators`."""
    simplifier = _simplifier(*(op in operators for op in ("square", "cube", "sqrt", "/")))
    for _ in range(4):
        try:
            simpler = simplifier.tidy(tree)
        except ArithmeticError:  # Merged constants would leave the range of a float.
            break
        if size(simpler) >= size(tree):
            return simpler if size(simpler) == size(tree) else tree
        tree = simpler
    return tree


class _Simplifier:
    def __init__(self, square: bool, cube: bool, root: bool, divide: bool) -> None:
        self._square, self._cube, self._root, self._divide = square, cube, root, divide
        # A search's formulas share most of their parts. No reading may be changed in place.
        self._read = lru_cache(_REMEMBERED)(self._read_afresh)
        self.tidy = lru_cache(_REMEMBERED)(self._tidy_afresh)

    def _tidy_afresh(self, node: Node) -> Node:
        return self._write_sum(self._read(node)) if isinstance(node, Call) else node

    def _read_afresh(self, node: Node) -> Sum:
        match node:
            case Number(value):
                return {(): value} if value else {}
            case Call("+" | "-" as op, (left, right)):
                return _add(self._read(left), self._read(right), 1.0 if op == "+" else -1.0)
            case Call("neg", (arg,)):
                return _add({}, self._read(arg), -1.0)
            case Call("*" | "/" as op, (left, right)):
                return self._multiply([(left, 1), (right, 1 if op == "*" else -1)])
            case Call(op, given):
                args = tuple(map(self.tidy, given))
                if op == "**" and isinstance(power := args[1], Number):
                    exponent = float(power.value)
                    least = -_MAX_EXPONENT if self._divide else 0
                    if exponent.is_integer() and least <= exponent <= _MAX_EXPONENT:
                        return self._multiply([(args[0], int(exponent))])
                    if self._root and abs(exponent) == 0.5 and exponent > least:
                        return self._multiply([(call("sqrt", args[0]), int(2 * exponent))])
                rewritten = _rewrite(op, args)
                if rewritten is not None:
                    return self._read(rewritten)
                node = Call(op, args)
                if op == "**" and isinstance(given[1], Call):  # 1/3 reads better than its decimals.
                    node = with_thirds(node)
        return {((node, 1),): 1.0}

    def _multiply(self, parts: list[tuple[Node, int]]) -> Sum:
        weight = 1.0
        exponents: dict[Node, int] = {}
        for part, power in parts:
            terms = self._read(part)
            factors: Product
            if len(terms) == 1:
                ((factors, scale),) = terms.items()
            elif terms:
                scale = -1.0 if all(w < 0 for w in terms.values()) else 1.0
                factors = ((self._write_sum(_add({}, terms, scale)), 1),)
            else:  # A zero divisor stays in sight, since the formula is undefined.
                factors, scale = (((Number(0.0), 1),), 1.0) if power < 0 else ((), 0.0)
            weight = weight * scale**power if power >= 0 else weight / scale**-power
            if not math.isfinite(weight):
                raise OverflowError
            for factor, exponent in factors:
                exponents[factor] = exponents.get(factor, 0) + exponent * power
        if weight == 0:
            return {}
        for factor, exponent in exponents.items():
            if isinstance(factor, Call) and factor.op == "sqrt" and exponent and exponent % 2 == 0:
                others = [(f, e) for f, e in exponents.items() if f != factor]
                return self._multiply(
                    [(Number(weight), 1), (factor.args[0], exponent // 2), *others]
                )
        product = _ordered(
            (f, min(e, 1) if is_condition(f) else e) for f, e in exponents.items() if e
        )
        return {product: weight}

    def _spread(self, terms: Sum) -> Sum:
        """Move a weight into a bracket, where it merges with the numbers there."""
        for product in list(terms):
            for factor, exponent in product:
                if product not in terms or abs(exponent) != 1 or not _is_sum(factor):
                    continue
                rest = {p: w for p, w in terms.items() if p != product}
                weight, inside = terms[product], self._read(factor)
                if product == ((factor, 1),):
                    trial = _add(rest, inside, weight)
                elif weight == 1:
                    continue
                else:
                    moved = self._join(_add({}, inside, weight**exponent))
                    merged = _ordered((moved if f == factor else f, e) for f, e in product)
                    trial = _add(rest, {merged: 1.0}, 1.0)
                if size(self._join(trial)) < size(self._join(terms)):
                    terms = trial
        return terms

    def _write_sum(self, terms: Sum) -> Node:
        return self._join(self._spread(terms))

    def _join(self, terms: Sum) -> Node:
        if not terms:
            return Number(0.0)
        order = sorted(terms, key=lambda p: (not p, [(*_rank(f), -e) for f, e in p]))
        # Lead with a plus if possible, and else with a number that can carry the minus.
        first = min(order, key=lambda p: (terms[p] < 0, terms[p] == -1 and bool(p)))
        order.remove(first)
        tree = self._write_product(first, terms[first])
        for product in order:
            term = self._write_product(product, abs(terms[product]))
            tree = call("+" if terms[product] > 0 else "-", tree, term)
        return tree

    def _write_product(self, product: Product, weight: float) -> Node:
        above: list[Node] = []
        below: list[Node] = []
        groups: dict[int, list[tuple[Node, int]]] = {}
        for factor, exponent in (self._lifted(*each) for each in product):
            groups.setdefault(abs(exponent), []).append((factor, 1 if exponent > 0 else -1))
        for power, group in sorted(groups.items()):
            ups, downs = ([f for f, e in group if e == side] for side in (1, -1))
            if power == 1:
                if sum(_is_call(factor, "sqrt") for factor, _ in group) > 1:
                    ups, downs = _under_one_root(ups, downs)
                above += ups
                below += downs
            else:
                base = _fraction(ups, downs) if ups else joined("*", downs)
                (above if ups else below).extend(self._powers(base, power))
        weight, divisor = _as_fraction(weight) if self._divide and above else (_clean(weight), 1)
        if divisor != 1:
            below.insert(0, Number(divisor))
        if abs(weight) != 1 or not above:
            above.insert(0, Number(weight))
        elif weight < 0:
            above[0] = call("neg", above[0])
        return _fraction(above, below)

    def _lifted(self, factor: Node, exponent: int) -> tuple[Node, int]:
        """`a*exp(2*b)` for `a/exp(-2*b)`."""
        if exponent == -1 and isinstance(factor, Call) and factor.op == "exp":
            turned = self.tidy(call("neg", factor.args[0]))
            if size(turned) <= size(factor.args[0]):
                return call("exp", turned), 1
        return factor, exponent

    def _powers(self, base: Node, power: int) -> list[Node]:
        """base**power, as several factors if the operators cannot write it as one."""
        step = power
        if not (self._square and self._cube):
            radix = 2 if self._square else 3 if self._cube else power + 1
            step = max(radix**k for k in range(power.bit_length()) if radix**k <= power)
        first = base if step == 1 else call("**", base, Number(float(step)))
        return [first, *(self._powers(base, power - step) if power > step else [])]


_simplifier = cache(_Simplifier)


def _rewrite(op: str, args: tuple[Node, ...]) -> Node | None:
    """A simpler form of one function call, or None."""
    if all(isinstance(arg, Number) for arg in args):
        with np.errstate(all="ignore"):
            value = float(OPERATORS[op].apply(*(a.value for a in args if isinstance(a, Number))))
        return Number(value) if math.isfinite(value) else None
    match op, args:
        case ("log", (Call("exp", (inner,)),)) | ("exp", (Call("log", (inner,)),)):
            return inner
        case "abs" | "cos", (Call("neg" | "abs", (inner,)),):
            return call(op, inner)
        case "abs", (inner,) if is_condition(inner) or _is_call(inner, "sqrt", "exp"):
            return inner
        case "max" | "min", (left, right) if left == right:
            return left
        case "max" | "min", (Call(same, (inner, Number(a))), Number(b)) if same == op:
            return call(op, inner, Number(max(a, b) if op == "max" else min(a, b)))
        case _, (Number() as left, right) if op in _MIRROR:
            return call(_MIRROR[op], right, left)
    return None


def _add(terms: Sum, more: Sum, scale: float) -> Sum:
    total = dict(terms)
    for product, weight in more.items():
        before = total.get(product, 0.0)
        total[product] = before + scale * weight
        if not math.isfinite(total[product]):
            raise OverflowError
        if abs(total[product]) <= 1e-15 * abs(before):
            del total[product]
    return total


def _ordered(factors: Iterable[tuple[Node, int]]) -> Product:
    return tuple(sorted(factors, key=lambda pair: _rank(pair[0])))


@lru_cache(4096)
def _rank(node: Node) -> tuple[int, str]:
    return size(node), render(node)


def _under_one_root(above: list[Node], below: list[Node]) -> tuple[list[Node], list[Node]]:
    """`sqrt(a*b/c)` for `sqrt(a)*sqrt(b)/sqrt(c)`."""
    ups, downs = (
        [f.args[0] for f in side if isinstance(f, Call) and f.op == "sqrt"]
        for side in (above, below)
    )
    above, below = ([f for f in side if not _is_call(f, "sqrt")] for side in (above, below))
    if ups:
        return [*above, call("sqrt", _fraction(ups, downs))], below
    return above, [*below, call("sqrt", joined("*", downs))]


def _fraction(above: list[Node], below: list[Node]) -> Node:
    return call("/", joined("*", above), joined("*", below)) if below else joined("*", above)


def _clean(value: float) -> float:
    """Drop the last bits that arithmetic leaves, as in 0.1 + 0.2."""
    short = float(f"{value:.11g}")
    return short if abs(short - value) <= 1e-15 * abs(value) else value


def _as_fraction(weight: float) -> tuple[float, float]:
    """A weight and a divisor: a/3 reads better than 0.333333333333333*a."""
    if weight == 0 or float(f"{(clean := _clean(weight)):.11g}") == clean:
        return _clean(weight), 1.0
    divisor = float(f"{1 / abs(weight):.5g}")
    return (
        (math.copysign(1, weight), divisor)
        if abs(divisor * abs(weight) - 1) < 1e-14
        else (weight, 1.0)
    )


def _is_call(node: Node, *ops: str) -> bool:
    return isinstance(node, Call) and node.op in ops


def _is_sum(node: Node) -> bool:
    return _is_call(node, "+", "-")
