"""Formulas as LaTeX maths that KaTeX accepts too."""

import re
import unicodedata
from itertools import groupby

from plainfit.formula.operators import SPELLINGS
from plainfit.formula.render import ATOM, PRODUCT, SUM, binding, number_text
from plainfit.formula.tree import Call, Equals, Lookup, Missing, Node, Number, Variable, walk

_RELATIONS = {">": ">", ">=": r"\ge", "<": "<", "<=": r"\le", "==": "="}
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
    match tree:
        case Number(value):
            digits, _, exponent = number_text(value).partition("e")
            return rf"{digits} \times 10^{{{exponent}}}" if exponent else digits
        case Variable(name):
            return _text(name)
        case Equals(name, level):
            return f"({_text(name)} = {_text(level, quoted=True)})"
        case Missing(name):
            return rf"\operatorname{{missing}}({_text(name)})"
        case Lookup(name):
            return f"f({_text(name)})"
        case Call("neg", (arg,)):
            return "-" + _operand(arg, PRODUCT, follows_sign=True)
        case Call("+" | "-" as op, (left, right)):
            return f"{to_latex(left)} {op} {_operand(right, PRODUCT, follows_sign=True)}"
        case Call("*", (left, right)):
            after = _operand(right, PRODUCT + 1, follows_sign=True)
            return rf"{_operand(left, PRODUCT)} \cdot {after}"
        case Call("/", (above, below)):
            return rf"\frac{{{to_latex(above)}}}{{{to_latex(below)}}}"
        case Call("**", (base, exponent)):
            text = to_latex(base)
            scientific = isinstance(base, Number) and "e" in number_text(base.value)
            if binding(base) < ATOM or scientific:
                text = _brackets(text, base)
            return f"{text}^{{{to_latex(exponent)}}}"
        case Call("between", (low, middle, high)):
            return _brackets(rf"{to_latex(low)} < {to_latex(middle)} \le {to_latex(high)}", tree)
        case Call(op, (left, right)) if op in _RELATIONS:
            return _brackets(f"{to_latex(left)} {_RELATIONS[op]} {to_latex(right)}", tree)
    command = SPELLINGS[tree.op].latex if tree.op in SPELLINGS else rf"\operatorname{{{tree.op}}}"
    inside = r",\, ".join(map(to_latex, tree.args))
    return command.replace("#", inside) if "#" in command else command + _brackets(inside, tree)


def _operand(node: Node, least: int, *, follows_sign: bool = False) -> str:
    text = to_latex(node)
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
