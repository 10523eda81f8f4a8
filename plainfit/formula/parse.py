"""Text to tree, by recursive descent. Nothing in the text is ever run."""

import math
import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple, NoReturn, TypeVar

from plainfit.errors import PlainfitError
from plainfit.formula import cells
from plainfit.formula.operators import COMPARISONS, FUNCTIONS, OPERATORS, POWERS
from plainfit.formula.render import render
from plainfit.formula.tree import Call, Equals, Lookup, Missing, Node, Number, Variable, call

T = TypeVar("T")
Parts = list[tuple[str, list[Node]]]

MAX_LENGTH = 20_000  # without the tables of its lookups
MAX_WITH_TABLES = 1_000_000
MAX_DEPTH = 200
MAX_BRACKETS = 50

_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
      | (?P<quoted>`(?:[^`]|``)*`)
      | (?P<level>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
      | (?P<sign>\*\*|[<>=!]=|[-+*/^(),<>{}:])
      | (?P<name>[^\s\-+*/^(),<>{}:=!`'"]+)
      | (?P<stray>\S)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(x[0-9a-f]{2}|u[0-9a-f]{4}|U00(?:0[0-9a-f]|10)[0-9a-f]{4}|[nrt\\'\"])")
_SURROGATE = re.compile("[\ud800-\udfff]")
_POWERS = {name: exponent for exponent, name in POWERS.items()}


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


def parse(text: str, parts: Parts | None = None) -> Node:
    """With `parts`, a call of an unknown function is noted there, and read as its bare name."""
    if not isinstance(text, str):
        raise PlainfitError(f"Give the formula as text, such as '2*a + 1', not as {text!r}.")
    tree = _parse(text, parts)
    # Printing adds spaces and brackets, and what is printed or saved must be within the limits too.
    if (printed := render(tree)) != text:
        _parse(printed)
    return tree


def _parse(text: str, parts: Parts | None = None) -> Node:
    _check_length(len(text), MAX_WITH_TABLES if "lookup" in text else MAX_LENGTH)
    if _SURROGATE.search(text):
        raise PlainfitError("The formula holds bytes that are not text; type it again.")
    if not text.strip():
        raise PlainfitError("The formula is empty; write one such as 2*a + 1.")
    parser = _Parser(text, parts)
    tree = parser.conditional()
    if parser.next.kind != "end":
        parser.fail("an operator, such as * or +")
    _check_length(len(text) - parser.in_tables, MAX_LENGTH)
    _check_depth(tree)
    return tree


def _check_length(length: int, limit: int) -> None:
    if length > limit:
        raise PlainfitError(f"The formula is too long; the limit is {limit:,} characters.")


class _Parser:
    def __init__(self, text: str, parts: Parts | None) -> None:
        self._parts = parts
        tokens = []
        for match in _TOKEN.finditer(text):
            tokens.append(_Token(match.lastgroup or "", match.group(), match.start()))
            if match.lastgroup == "stray":  # Each later open quote would be scanned to the end.
                break
        self._tokens = [_Token("end", "", len(text)), *reversed(tokens)]
        self._open = self.in_tables = 0

    @property
    def next(self) -> _Token:
        return self._tokens[-1]

    def fail(self, wanted: str) -> NoReturn:
        kind, text, position = self.next
        found = "ends" if kind == "end" else f"has {text[:40]!r} at character {position + 1}"
        raise PlainfitError(f"The formula {found} where it needs {wanted}.")

    def conditional(self) -> Node:
        tree, chain = self._either(), []
        while self._accept("if"):
            chain.append((self._either(), tree))
            self._expect("else", "else, and the value where the condition does not hold")
            tree = self._either()
        for condition, value in reversed(chain):
            tree = call("if", condition, value, tree)
        return tree

    def _either(self) -> Node:
        options = [[self._negated()]]
        while word := self._accept("and", "or"):
            options += [[]] * (word == "or")
            options[-1].append(self._negated())
        return _all_of("or", [_all_of("and", each) for each in options])

    def _negated(self) -> Node:
        count = 0
        while self._accept("not"):
            count += 1
        tree = self._comparison()
        for _ in range(count):
            tree = call("not", tree)
        return tree

    def _comparison(self) -> Node:
        left = self._sum()
        op = self._accept(">", ">=", "<", "<=", "==", "!=", "in", "not")
        if op is None:
            return left
        if op == "not":
            self._expect("in", "in")
        if op in ("in", "not"):
            if not isinstance(left, Variable) or self.next.text != "(":
                self.fail("a column and its values, as in city in ('Oslo', 'Rome')")
            test = _all_of("or", self._listed(lambda: self._equality(left)))
            return test if op == "in" else call("not", test)
        if op in ("==", "!="):
            test = self._equality(left)
            return test if op == "==" else call("not", test)
        right = self._sum()
        if op == "<" and self._accept("<="):
            return call("between", left, right, self._sum())
        if self.next.kind == "sign" and self.next.text in COMPARISONS:
            self.fail("a closing bracket (write a range as (1 < a <= 3))")
        return call(op, left, right)

    def _equality(self, left: Node) -> Node:
        if self.next.kind == "level" and isinstance(left, Variable):
            return Equals(left.name, self._level())
        return call("==", left, self._sum())

    def _sum(self) -> Node:
        tree = self._product()
        while op := self._accept("+", "-"):
            tree = call(op, tree, self._product())
        return tree

    def _product(self) -> Node:
        tree = self._signed()
        while op := self._accept("*", "/"):
            tree = call(op, tree, self._signed())
        return tree

    def _signed(self) -> Node:
        self._open += 1
        if self._open > MAX_BRACKETS:
            raise PlainfitError(
                f"The formula nests too deeply; the limit is {MAX_BRACKETS} levels."
            )
        sign = self._accept("+", "-")
        literal = self.next.kind == "number"
        tree = self._signed() if sign else self._power()
        self._open -= 1
        if sign != "-":
            return tree
        return Number(-tree.value) if literal and isinstance(tree, Number) else call("neg", tree)

    def _power(self) -> Node:
        base = self._atom()
        return call("**", base, self._signed()) if self._accept("**", "^") else base

    def _atom(self) -> Node:
        kind, text, _ = self.next
        if self._accept("("):
            tree = self.conditional()
            self._close()
            return tree
        if kind == "name" and not text.isidentifier():
            self.fail("a plain name (put any other name in `back ticks`)")
        if kind == "number":
            return Number(self._number())
        if kind not in ("quoted", "name"):
            self.fail("a number, a name or a bracket")
        self._tokens.pop()
        if kind == "quoted":
            return Variable(text[1:-1].replace("``", "`"))
        return self._function(text) if self._accept("(") else Variable(text)

    def _function(self, name: str) -> Node:
        if name == "lookup":
            return self._lookup()
        name = "log" if name == "ln" else name
        known = name in (*FUNCTIONS, *_POWERS, "clip", "missing")
        # Whoever writes tan or log10 means that function, and no part.
        if not known and (self._parts is None or hasattr(math, name.lower().replace("arc", "a"))):
            raise PlainfitError(
                f"There is no function {name!r}; use one of {', '.join(FUNCTIONS)}, clip, lookup "
                "or missing."
            )
        args = [self.conditional()]
        while self._accept(","):
            args.append(self.conditional())
        self._close()
        if not known and self._parts is not None:
            self._parts.append((name, args))
            return Variable(name)
        arity = OPERATORS[name].arity if name in OPERATORS else 1
        if len(args) != arity:
            wanted = ("one argument", "two arguments", "three arguments")[arity - 1]
            raise PlainfitError(f"Give {name}() {wanted}, not {len(args)}.")
        if name in _POWERS:
            return call("**", args[0], Number(_POWERS[name]))
        if name != "missing":
            return call(name, *args)
        if not isinstance(args[0], Variable):
            raise PlainfitError("Give missing() the name of one column.")
        return Missing(args[0].name)

    def _lookup(self) -> Lookup:
        column = self._atom()
        if not isinstance(column, Variable):
            raise PlainfitError("Give lookup() the name of one column first.")
        start, table = self.next.position, list[tuple[tuple[str, ...], float]]()
        for sign in ",{":
            self._expect(sign, "a table, as in lookup(city, {'Oslo': 2, 'Rome': 3}, 1)")
        while not (table and self._accept("}")):
            levels = tuple(self._listed(self._level))
            self._expect(":", "a colon and the level's value")
            table.append((levels, self._number()))
            if self.next.text != "}":
                self._expect(",", "a comma or the end of the table")
        self.in_tables += self.next.position - start
        self._expect(",", "a comma and the value for any other level")
        other = self._number()
        self._close()
        [(level, count)] = Counter(each for levels, _ in table for each in levels).most_common(1)
        if count > 1:
            raise PlainfitError(f"The lookup of {column.name!r} lists {level!r} more than once.")
        return Lookup(column.name, tuple(table), other)

    def _listed(self, item: Callable[[], T]) -> list[T]:
        """One item, or several in brackets."""
        if not self._accept("("):
            return [item()]
        items = [item()]
        while self._accept(",") and self.next.text != ")":
            items.append(item())
        self._expect(")", "a comma or a closing bracket")
        return items

    def _level(self) -> str:
        if self.next.kind == "level":
            return _ESCAPE.sub(_unescape, self._tokens.pop().text[1:-1])
        return cells.text(self._number("a level in quotes")) or ""

    def _number(self, wanted: str = "a number") -> float:
        sign = -1 if self._accept("+", "-") == "-" else 1
        if self.next.kind != "number":
            self.fail(wanted)
        if not math.isfinite(float(self.next.text)):
            self.fail("a smaller number")
        return sign * float(self._tokens.pop().text)

    def _accept(self, *signs: str) -> str | None:
        if self.next.text in signs:
            return self._tokens.pop().text
        return None

    def _close(self) -> None:
        self._expect(")", "an operator or a closing bracket")

    def _expect(self, sign: str, wanted: str) -> None:
        if not self._accept(sign):
            self.fail(wanted)


def _all_of(op: str, args: list[Node]) -> Node:
    return call(op, *args) if args[1:] else args[0]


def _unescape(match: re.Match[str]) -> str:
    code = match.group(1)
    if len(code) > 1:
        return chr(int(code[1:], 16))
    return {"n": "\n", "r": "\r", "t": "\t"}.get(code, code)


def _check_depth(tree: Node) -> None:
    level = [tree]
    for _ in range(MAX_DEPTH):
        level = [arg for node in level if isinstance(node, Call) for arg in node.args]
        if not level:
            return
    raise PlainfitError(f"The formula is too long; the limit is {MAX_DEPTH} operations in a chain.")
