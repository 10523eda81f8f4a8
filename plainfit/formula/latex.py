"""Formulas as LaTeX maths that KaTeX accepts too."""

import re
import unicodedata
from functools import partial
from itertools import groupby

from plainfit.formula.conditionals import branches
from plainfit.formula.operators import SPELLINGS
from plainfit.formula.render import ATOM, PRODUCT, SUM, Clauses, binding, is_clause, number_text
from plainfit.formula.shown import Shown
from plainfit.formula.tree import Call, Lookup, Missing, Node, Number, Variable, walk

_WORDS = {
    " >= ": r" \ge ",
    " <= ": r" \le ",
    " == ": " = ",
    " != ": r" \ne ",
    " in ": r" \in ",
    " not in ": r" \notin ",
    ", ": r",\, ",
    " else ": r",\, \text{else }",
} | {word: rf"\text{{{word}}}" for word in (" if ", " and ", " or ", "not ")}
_ESCAPES = {char: "\\" + char for char in "{}$&#%_"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
# pdfLaTeX has these only in maths.
_COMMANDS = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega mu "
    "le ge ne approx"
)
_SYMBOLS = {
    char: "\\" + command
    for char, command in zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩµ≤≥≠≈", _COMMANDS.split(), strict=True
    )
}
# And KaTeX has these only in maths.
_SYMBOLS |= {char: char for char in "‼ℋℌℐℒℛℨℬℭℰℱℳ↤∉∌∏∐∑∫∬∭∮∯∰∷∹≔≕≘≙≚≛≝≞≟⋀⋁⋂⋃⌜⌝⌞⌟⟂⟦⟧⦃⦄⦵⨀⨁⨂⨄⨆⩴"}  # noqa: RUF001


def to_latex(tree: Node) -> str:
    """Sums stay outside any group, so that a long one can break across lines."""
    return _CLAUSES.write(tree) if branches(tree) else _value(tree)


def with_definitions(formula: Shown) -> str:
    """The formula, and beside it each lookup as cases, and the limits."""
    parts = [to_latex(formula.tree)]
    for table in formula.tables:
        rows = zip(table.lookup.values, table.labels, strict=True)
        cases = r" \\ ".join(f"{_value(Number(value))} & {_text(label)}" for value, label in rows)
        parts.append(rf"{_value(table.name)} = \begin{{cases}} {cases} \end{{cases}}")
    return r", \qquad ".join([*parts, *limits(formula)])


def limits(formula: Shown) -> list[str]:
    held = [
        rf"{_text(name)}\text{{ held within }}[{_value(Number(low))}, {_value(Number(high))}]"
        for name, (low, high) in formula.limits.items()
    ]
    if formula.bound:
        side, value = formula.bound
        held.append(rf"\text{{result held to {side} }}{_value(Number(value))}")
    return held


def _value(tree: Node) -> str:
    match tree:
        case Number(value):
            digits, _, exponent = number_text(value).partition("e")
            return rf"{digits} \times 10^{{{exponent}}}" if exponent else digits
        case Variable(name):
            return _text(name)
        case Missing(name):
            return rf"\operatorname{{missing}}({_text(name)})"
        case Lookup(name):
            return f"f({_text(name)})"
        case Call("neg", (arg,)):
            return "-" + _operand(arg, PRODUCT, follows_sign=True)
        case Call("+" | "-" as op, (left, right)):
            return f"{_value(left)} {op} {_operand(right, PRODUCT, follows_sign=True)}"
        case Call("*", (left, right)):
            after = _operand(right, PRODUCT + 1, follows_sign=True)
            return rf"{_operand(left, PRODUCT)} \cdot {after}"
        case Call("/", (above, below)):
            return rf"\frac{{{_value(above)}}}{{{_value(below)}}}"
        case Call("**", (base, exponent)):
            text = _value(base)
            scientific = isinstance(base, Number) and "e" in number_text(base.value)
            if binding(base) < ATOM or scientific:
                text = _brackets(text, base)
            return f"{text}^{{{_value(exponent)}}}"
        case Call(op, args) if not is_clause(tree):
            command = op if len(op) == 1 else rf"\operatorname{{{op}}}"
            command = SPELLINGS[op].latex if op in SPELLINGS else command
            inside = r",\, ".join(map(_value, args))
            return (
                command.replace("#", inside)
                if "#" in command
                else command + _brackets(inside, tree)
            )
    return _brackets(_CLAUSES.write(tree), tree)


def _operand(node: Node, least: int, *, follows_sign: bool = False) -> str:
    text = _value(node)
    fraction = isinstance(node, Call) and node.op == "/"
    loose = binding(node) == SUM or (binding(node) < least and not fraction)
    return _brackets(text, node) if loose or (follows_sign and text.startswith("-")) else text


def _brackets(text: str, inside: Node) -> str:
    # Growing brackets cannot break across lines, so they are kept for what is tall.
    tall = any(isinstance(node, Call) and node.op == "/" for node in walk(inside))
    return rf"\left({text}\right)" if tall else f"({text})"


def _text(text: str, *, quoted: bool = False) -> str:
    parts = []
    for symbols, run in groupby(unicodedata.normalize("NFC", text), _SYMBOLS.__contains__):
        if symbols:
            parts += [f"{{{_SYMBOLS[char]}}}" for char in run]
        else:
            escaped = "".join(map(_character, run))
            # An empty group keeps -- from joining into a dash, and two spaces into one.
            apart = re.sub(r"(?<=[-`'!?, ])(?=[`'])|(?<=([-, ]))(?=\1)", "{}", escaped)
            parts.append(rf"\text{{{apart}}}")
    if quoted:
        parts = [r"\text{``}", *parts, r"\text{''}"]
    return parts[0] if len(parts) == 1 else f"{{{''.join(parts)}}}"


def _character(char: str) -> str:
    if unicodedata.category(char) == "Zs":
        return " "
    refused_by_katex = "\u0300" <= char <= "\u036f" or char == "\U0001d6a4"
    if char.isprintable() and not refused_by_katex:
        return _ESCAPES.get(char, char)
    return _ESCAPES["\\"] + ascii(char)[2:-1]


_CLAUSES = Clauses(_value, partial(_text, quoted=True), lambda w: _WORDS.get(w, w), _brackets)
