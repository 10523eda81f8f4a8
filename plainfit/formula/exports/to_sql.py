"""A formula as an SQL expression that no row can abort.

Most databases raise on overflow, and PostgreSQL on underflow too. So each step carries bounds on
the size of its value, and is guarded only where those bounds leave what a double can hold.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from plainfit.errors import PlainfitError
from plainfit.formula.conditionals import as_if, branches
from plainfit.formula.evaluate import evaluate
from plainfit.formula.exports.classes import LEAST_LOG_ODDS, OUTPUTS, outcome_for
from plainfit.formula.exports.dialects import (
    DIALECTS,
    LARGEST_CELL,
    STANDARD,
    Dialect,
    apply,
    find_dialect,
)
from plainfit.formula.exports.infix import identifiers
from plainfit.formula.exports.sql_cells import SqlCell, as_flag, literal
from plainfit.formula.expression import Expression
from plainfit.formula.inputs import Column
from plainfit.formula.notation import THOUSANDS_POINT
from plainfit.formula.operators import COMPARISONS, LOGIC, OPERATORS, SPELLINGS, Domain
from plainfit.formula.outcome import Outcome, logit
from plainfit.formula.render import ATOM, PRODUCT, SIGN, SUM, render
from plainfit.formula.tree import (
    Call,
    Equals,
    Lookup,
    Node,
    Number,
    Variable,
    as_min_max,
    call,
    unfold,
    variables,
    walk,
)

MAX_LENGTH = 500_000
_DOMAINS = {Domain.POSITIVE: ">", Domain.NOT_NEGATIVE: ">="}
_LN10 = math.log(10)


class _Sizes(NamedTuple):
    """Powers of ten between which a value lies, unless it is 0."""

    least: float
    most: float


_DOUBLE = _Sizes(-323.2, 308.254)
_TERM = _Sizes(_DOUBLE.least, 306.0)  # A hundred of them can be added.
_CANCELLED = 17  # Two doubles that differ do so by at least 1e-17 of either.
_BOUNDED = {"log": 3.0, "sin": 0.0, "cos": 0.0, "tanh": 0.0}


class _Step(NamedTuple):
    text: str
    sizes: _Sizes
    binding: int = ATOM
    constant: float | None = None

    def within(self, least: int) -> str:
        bracketed = self.binding < least or self.text.startswith("-")
        return f"({self.text})" if bracketed else self.text


def to_sql(formula: Expression, dialect: str | None = None, output: str = "value") -> str:
    """An expression for a SELECT list. It is NULL where the formula is undefined."""
    if outcome := outcome_for(formula, output):
        return _of_classes(formula, outcome, dialect, output)
    chosen = choose_dialect(formula, dialect)
    readers = {
        name: SqlCell(chosen, source, formula.columns.get(name, Column()))
        for name, source in formula.sources.items()
    }
    tree = _lowered(formula.tree)
    leaves = [node for node in walk(tree) if not isinstance(node, Call | Number)]
    cells: dict[Node, str] = {leaf: readers[leaf.name].write(leaf) for leaf in leaves}
    if chosen.longest_flat:
        stems = identifiers(map(render, cells), ()).values()
        names = [chosen.name(f"{at}_{stem[:15]}") for at, stem in enumerate(stems, 1)]
        named = dict(zip(cells, names, strict=True))
        text = _Writer(chosen, named).whole(tree)
        flat = len(text) + sum(text.count(named[leaf]) * len(cells[leaf]) for leaf in cells)
        if cells and flat > chosen.longest_flat:
            reads = ",\n  ".join(f"{cells[leaf]} AS {named[leaf]}" for leaf in cells)
            # The limit keeps a planner from copying each cell's reading back into the formula.
            return f"(SELECT {text}\nFROM (SELECT\n  {reads}\nLIMIT 1) AS cells)"
    text = _Writer(chosen, cells).whole(tree)
    return _insist_on_columns(formula, text) if chosen is STANDARD else text


def _lowered(node: Node) -> Node:
    """Without `clip`, `and`, `or` and `not`."""
    if not isinstance(node, Call):
        return node
    if node.op == "clip" or node.op in LOGIC:
        return _lowered(as_min_max(node) if node.op == "clip" else as_if(node))
    return Call(node.op, tuple(map(_lowered, node.args)))


def to_sql_note(formula: Expression, dialect: str | None = None) -> str:
    """The expression, under a comment that says what it computes."""
    shown = "".join(c if c.isprintable() else " " for c in str(formula))
    head = f"-- For {choose_dialect(formula, dialect).label}: {shown}\n"
    if not (outcome := formula.outcome):
        return f"{head}{to_sql(formula, dialect)}\n"
    names = "points" if outcome.risks else "log_odds", "probability", "predicted_class"
    parts = (f"{to_sql(formula, dialect, o)} AS {n}" for o, n in zip(OUTPUTS, names, strict=True))
    meaning = "".join(c if c.isprintable() else " " for c in outcome.meaning)
    return f"{head}-- {meaning}\n" + ",\n".join(parts) + "\n"


def _of_classes(formula: Expression, outcome: Outcome, dialect: str | None, output: str) -> str:
    tree, string, one = formula.tree, choose_dialect(formula, dialect).string, Number(1.0)
    if outcome.risks:
        totals, risks = zip(*outcome.risks, strict=True)
        said = map(string, outcome.classes(np.array(risks))) if output == "class" else risks
        cases = list(zip(totals, said, strict=True))
    elif output == "class":
        tree = call(">", tree, Number(float(logit(outcome.threshold))))
        cases = [(1, string(outcome.positive)), (0, string(outcome.negative))]
    else:
        odds = call("exp", call("neg", call("max", tree, Number(float(LEAST_LOG_ODDS)))))
        return to_sql(Expression(call("/", one, call("+", one, odds)), formula.columns), dialect)
    whens = " ".join(f"WHEN {value} THEN {result}" for value, result in cases)
    return f"CASE ({to_sql(Expression(tree, formula.columns), dialect)}) {whens} END"


def choose_dialect(formula: Expression, name: str | None) -> Dialect:
    if name is not None:
        return find_dialect(name)
    # The standard has no way to read a date, or to tell a column's type.
    notations = filter(None, map(formula.notation, formula.variables))
    special = any(n.kind == "date" or THOUSANDS_POINT in n.swaps for n in notations)
    return DIALECTS["sqlite"] if special else STANDARD


def _insist_on_columns(formula: Expression, text: str) -> str:
    """SQLite takes the quoted name of no column for a string. Only there is 'a' LIKE 'A'."""
    absent = [
        f"{SqlCell(STANDARD, name, Column()).text} = {STANDARD.string(name)}"
        for name in formula.variables
        if name not in formula.columns.get(name, Column()).levels
        and Equals(name, name) not in unfold(formula.tree)
    ]
    if not absent:
        return text
    overflow = "ABS(-9223372036854775807 - 1)"
    return f"CASE WHEN 'a' LIKE 'A' AND ({' OR '.join(absent)}) THEN {overflow} ELSE {text} END"


class _Writer:
    def __init__(self, dialect: Dialect, cells: Mapping[Node, str]) -> None:
        self._dialect, self._cells = dialect, cells

    def whole(self, tree: Node) -> str:
        return self._finite(self.write(tree)).text

    def write(self, node: Node, room: _Sizes = _DOUBLE) -> _Step:
        """`room` is what the next step can take without a guard of its own."""
        if not variables(node):
            return self._constant(float(evaluate(node, lambda leaf: np.zeros(1), 1)[0]))
        if isinstance(node, Call):
            step = self._call(node.op, node.args, room)
        elif isinstance(node, Lookup):
            powers = [math.log10(abs(value)) for value in node.values if value] or [0.0]
            step = _Step(self._cells[node], _Sizes(min(powers), max(powers)))
        else:
            assert not isinstance(node, Number)
            most = 30 if self._dialect is STANDARD else LARGEST_CELL  # It has few guards.
            sizes = _Sizes(-most, most) if isinstance(node, Variable) else _Sizes(0, 0)
            step = _Step(self._cells[node], sizes)
        if len(step.text) > MAX_LENGTH:  # CASE repeats its arguments, so nesting multiplies them.
            raise PlainfitError("This formula nests too deeply for SQL; export a smaller one.")
        return step

    def _finite(self, step: _Step) -> _Step:
        """Where overflow gives infinity, the step with NULL in its place."""
        if step.sizes.most <= _DOUBLE.most or not self._dialect.finite:
            return step
        return _Step(apply(self._dialect.finite, step.text), _DOUBLE)

    def _constant(self, value: float) -> _Step:
        if math.isnan(value):
            return _Step(f"CAST(NULL AS {self._dialect.double})", _Sizes(0, 0))
        size = math.log10(abs(value) or 1)
        return _Step(literal(value), _Sizes(size, size), SIGN if value < 0 else ATOM, value)

    def _call(self, op: str, args: tuple[Node, ...], room: _Sizes) -> _Step:
        if op == "neg":
            a = self.write(args[0], room)
            return _Step("-" + a.within(ATOM), a.sizes, SIGN)
        if op == "if":
            return self._case(Call(op, args), room)
        if op in ("+", "-"):
            return self._sum(op, self.write(args[0], _TERM), self.write(args[1], _TERM))
        if op in ("*", "/"):
            return self._product(op, *args, room=room)
        a, *rest = (self._finite(self.write(arg)) for arg in args)
        if op == "**":
            return self._power(a, rest[0], room)
        if op == "between":
            flags = self._flag(a, "<", rest[0]), self._flag(rest[0], "<=", rest[1])
            return _Step("*".join(flags), _Sizes(0, 0), PRODUCT)
        if op in COMPARISONS:
            return _Step(self._flag(a, "=" if op == "==" else op, rest[0]), _Sizes(0, 0))
        return self._extreme(op, a, rest[0]) if rest else self._function(op, a, room)

    def _case(self, node: Node, room: _Sizes) -> _Step:
        """A chain is one CASE, since some databases allow little nesting."""
        arms, values = [], []
        while parts := branches(node):
            test = self._finite(self.write(parts[0])).within(ATOM)
            _, value, node = parts
            relation = "<>"
            if branches(value):
                relation, value, node = "=", node, value
            values.append(self.write(value, room))
            arms.append(
                f"WHEN {test} IS NULL THEN NULL WHEN {test} {relation} 0 THEN {values[-1].text}"
            )
        values.append(self.write(node, room))
        least, most = zip(*(value.sizes for value in values), strict=True)
        text = as_flag(self._dialect, f"{' '.join(arms)} ELSE {values[-1].text}")
        return _Step(text, _Sizes(min(least), max(most)))

    def _sum(self, op: str, a: _Step, b: _Step) -> _Step:
        beside = [step.sizes.least for step in (a, b) if step.constant]
        least = min(beside or [a.sizes.least, b.sizes.least]) - _CANCELLED
        most = float(np.logaddexp(a.sizes.most * _LN10, b.sizes.most * _LN10)) / _LN10
        text = f"{a.text} {op} {b.within(PRODUCT)}"
        if most > _DOUBLE.most and "overflow" in self._dialect.aborts:
            text = f"CASE WHEN ABS({a.text}) < 1e307 AND ABS({b.text}) < 1e307 THEN {text} END"
            return _Step(text, _Sizes(least, 307.4))
        return _Step(text, _Sizes(least, most), SUM)

    def _product(self, op: str, left: Node, right: Node, *, room: _Sizes) -> _Step:
        sign = 1 if op == "*" else -1
        if not variables(right):
            b = self.write(right)
            a = self.write(left, _shifted(room, sign * b.sizes.most))
        else:
            a = self.write(left)
            scales = op == "*" and a.constant is not None
            b = self.write(right, _shifted(room, a.sizes.most) if scales else _DOUBLE)
        second = b.within(SIGN)
        if op == "/" and not b.constant:
            b = self._finite(b)
            second = f"NULLIF({b.text}, 0)"
        if op == "/" and b.constant == 0:
            return self._constant(math.nan)
        first = f"({a.text})" if a.binding == SUM else a.text
        least, most = sorted(sign * size for size in b.sizes)
        sizes = _Sizes(a.sizes.least + least, a.sizes.most + most)
        logarithm = f"{self._log_size(a)} {'+' if op == '*' else '-'} {self._log_size(b)}"
        return self._guarded(_Step(first + op + second, sizes, PRODUCT), logarithm, room)

    def _power(self, a: _Step, b: _Step, room: _Sizes) -> _Step:
        power, exponent = b.constant, b.within(ATOM)
        if power is None:
            sizes = _Sizes(-math.inf, math.inf)
            whole = f"{a.text} < 0 AND {b.text} = FLOOR({b.text})"
            defined = f"{a.text} > 0 OR ({whole}) OR ({a.text} = 0 AND {b.text} >= 0)"
        else:
            sizes = _Sizes(*sorted(power * size for size in a.sizes))
            if power < 0 and not self._dialect.aborts:  # At 0 it is infinite.
                sizes = sizes._replace(most=math.inf)
            relation = (">=" if power > 0 else ">") if power % 1 else "<>" if power < 0 else ""
            defined = relation and f"{a.text} {relation} 0"
        if b.sizes.most > 300 or b.sizes.least < -300:  # It would overflow in the guard itself.
            exponent = (
                f"CASE WHEN ABS({b.text}) > 1e99 THEN SIGN({b.text})*1e99 "
                f"WHEN ABS({b.text}) < 1e-99 THEN 0 ELSE {b.text} END"
            )
        step = _Step(f"POWER({a.text}, {b.text})", sizes)
        return self._where(defined, self._guarded(step, f"{exponent}*{self._log_size(a)}", room))

    def _function(self, op: str, a: _Step, room: _Sizes) -> _Step:
        text = self._spelt(op, a.text)
        least, most = a.sizes
        if op == "exp":
            reach = 10 ** min(most, 9) / _LN10
            return self._guarded(_Step(text, _Sizes(-reach, reach)), a.text, room)
        if op == "sqrt":
            least, most = least / 2, most / 2
        elif op in _BOUNDED:
            least, most = -20.0 if op in ("log", "cos") else min(least, -20.0), _BOUNDED[op]
        elif op != "abs":
            least, most = _DOUBLE
        relation = _DOMAINS.get(OPERATORS[op].domain)
        defined = f"{a.text} {relation} 0" if relation else ""
        return self._where(defined, _Step(text, _Sizes(least, most)))

    def _extreme(self, op: str, a: _Step, b: _Step) -> _Step:
        sizes = _Sizes(min(a.sizes.least, b.sizes.least), max(a.sizes.most, b.sizes.most))
        if op in self._dialect.functions:
            return _Step(self._spelt(op, f"{a.text}, {b.text}"), sizes)
        wins = ">" if op == "max" else "<"  # Here GREATEST is absent, or skips a NULL.
        if a.constant is not None:
            a, b = b, a
        other = "ELSE" if b.constant is not None else f"WHEN {a.text} {wins}= {b.text} THEN"
        return _Step(
            f"CASE WHEN {b.text} {wins} {a.text} THEN {b.text} {other} {a.text} END", sizes
        )

    def _guarded(self, step: _Step, logarithm: str, room: _Sizes) -> _Step:
        """NULL above the room, and 0 below it. The natural logarithm of its size tells which."""
        aborts, (least, most) = self._dialect.aborts, step.sizes
        low, high = math.ceil(room.least * _LN10), math.floor(room.most * _LN10 * 100) / 100
        if "underflow" in aborts and least < room.least - 1e-9:
            place = f"SIGN(FLOOR(({logarithm} + {-low})/{literal(round(high - low, 2))}))"
            text = f"CASE {place} WHEN 1 THEN NULL WHEN -1 THEN 0 ELSE {step.text} END"
        elif "overflow" in aborts and most > room.most + 1e-9:
            text = f"CASE WHEN {logarithm} > {high} THEN NULL ELSE {step.text} END"
        else:
            return step._replace(sizes=_Sizes(max(least, -324.0), min(most, 400.0)))
        return _Step(text, _Sizes(max(least, room.least), min(most, room.most)))

    def _where(self, defined: str, step: _Step) -> _Step:
        if not defined or "domain" not in self._dialect.aborts:
            return step
        return _Step(f"CASE WHEN {defined} THEN {step.text} END", step.sizes)

    def _log_size(self, step: _Step) -> str:
        if step.constant:
            return f"({literal(round(math.log(abs(step.constant)), 4))})"
        return self._spelt("log", f"NULLIF(ABS({step.text}), 0)")

    def _spelt(self, op: str, arguments: str) -> str:
        return apply(self._dialect.functions.get(op, f"{SPELLINGS[op].sql}(@)"), arguments)

    def _flag(self, a: _Step, relation: str, b: _Step) -> str:
        condition = f"{a.text} {relation} {b.text}"
        return as_flag(self._dialect, f"WHEN {condition} THEN 1 WHEN NOT ({condition}) THEN 0")


def _shifted(room: _Sizes, size: float) -> _Sizes:
    """The room for a value that is about to be multiplied by ten to the `size`."""
    return _Sizes(max(room.least - size, _DOUBLE.least), min(room.most - size, _DOUBLE.most))
