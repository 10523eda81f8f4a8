"""A long formula in a narrow column: it breaks into lines and named parts, and is never shrunk."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, groupby, pairwise
from string import ascii_uppercase
from typing import NamedTuple

from plainfit.formula.latex import to_latex
from plainfit.formula.operators import SPELLINGS
from plainfit.formula.tree import Call, Node, Variable, variables, walk

# Widths are in ems. This many fit a phone's card in 16 px type.
PHONE_WIDTH = 18.0
# What may stand beside a fraction, root or bracket: a sign, and a root's hook or a function's name.
_BESIDE = 3.5

_TOKEN = re.compile(r"\\(?:left|right)[()|]|\\[a-zA-Z]+ ?|\\.| [-+<>=] |.", re.DOTALL)
# Where a line may end, the best place first.
_COMMA, _RELATION, _SUM, _PRODUCT, _WORD, _ANYWHERE, _NOWHERE = range(7)
_SIGNS = (
    dict.fromkeys(("<", ">", "=", r"\le", r"\ge", r"\ne", r"\in", r"\notin"), (_RELATION, 1.35))
    | dict.fromkeys("+-", (_SUM, 1.25))
    | {r"\cdot": (_PRODUCT, 0.75), r"\times": (_ANYWHERE, 1.25)}
)
# Upper bounds for TeX's roman type. Other letters are told apart by their case.
_WIDTHS = (
    dict.fromkeys("ijl.,:;!' ", 0.28)
    | dict.fromkeys("frstI()|", 0.4)
    | dict.fromkeys("acegoz0123456789_", 0.5)
    | dict.fromkeys("bdhknpquvxy", 0.56)
    | dict.fromkeys("MW@", 1.03)
)
# What each adds to its argument's width. An exponent counts in full, so that it can be set large.
_BRACED = {r"\text": 0.0, r"\operatorname": 0.2, r"\sqrt": 1.0, "^": 0.1}


class Part(NamedTuple):
    """The formula itself, whose name is empty, or a part that it calls by name."""

    name: str
    tree: Node
    pieces: tuple[str, ...]
    """LaTeX, with the name. Each fits the width, and a line may end after any of them."""

    def to_latex(self) -> str:
        """For a typesetter that wraps lines, which it then does only between pieces."""
        if len(self.pieces) == 1:
            return self.pieces[0]
        return r"\allowbreak".join(f"{{{piece}}}" for piece in self.pieces)


def lay_out(tree: Node, width: float = PHONE_WIDTH) -> list[Part]:
    """The formula, and then its named parts in order of first use."""
    parts: list[Part] = []
    for name, node in _name_parts(tree, width - _BESIDE):
        source = rf"\text{{{'and' if parts[1:] else 'where'} {name}}} = "
        label = [_Atom(source, _width(_read(source)))] if name else []
        atoms = [*label, *_opened(_read(to_latex(node)), width - _BESIDE)]
        pieces = tuple(map(_write, _split(atoms, width, outer=True)))
        parts.append(Part(name, node, pieces))
    return parts


def _name_parts(tree: Node, room: float) -> Iterator[tuple[str, Node]]:
    """No line can end inside a fraction, root or exponent, so what is too wide there is named."""
    taken = variables(tree)
    letters = (f"{letter}{n if n > 1 else ''}" for n in count(1) for letter in ascii_uppercase)
    free = (name for name in letters if name not in taken)
    names: dict[Node, str] = {}
    waiting = [("", tree)]

    def shorten(node: Node) -> Node:
        if not isinstance(node, Call):
            return node
        args: list[Node] = []
        for place, arg in enumerate(node.args):
            if _needs_name(node.op, place, arg, room):
                if arg not in names:
                    names[arg] = next(free)
                    waiting.append((names[arg], arg))
                args.append(Variable(names[arg]))
            else:
                args.append(shorten(arg))
        return Call(node.op, tuple(args))

    for name, node in waiting:
        yield name, shorten(node)


def _needs_name(op: str, place: int, arg: Node, room: float) -> bool:
    if (op, place) == ("**", 1):
        # A fraction or a power in an exponent could only be set small.
        stacked = any(isinstance(node, Call) and node.op in ("/", "**") for node in walk(arg))
        return stacked or _width(_read(to_latex(arg))) > room / 2
    braced = op == "/" or (op in SPELLINGS and "{#}" in SPELLINGS[op].latex)
    return braced and _width(_read(to_latex(arg))) > room


class _Atom(NamedTuple):
    source: str
    width: float
    before: int = _ANYWHERE
    """How good a place the gap before it is to end a line."""
    depth: int = 0
    """1 for a bracket that opens, and -1 for one that closes."""
    inside: tuple["_Atom", ...] = ()
    """The same, in smaller atoms."""
    letter: bool = False


def _read(source: str) -> list[_Atom]:
    return _atoms(iter(_TOKEN.findall(source)), text=False)


def _atoms(tokens: Iterator[str], *, text: bool) -> list[_Atom]:
    """Up to the end of the group or the growing bracket."""

    def argument(text: bool = False) -> list[_Atom]:
        next(tokens)
        return _atoms(tokens, text=text)

    atoms: list[_Atom] = []
    for token in tokens:
        if token == "}":
            break
        if token == "{":
            inner = _atoms(tokens, text=text)
            atoms.append(_Atom(f"{{{_join(inner)}}}", _width(inner), _ANYWHERE, 0, tuple(inner)))
        elif token == r"\frac":
            # TeX would shrink a fraction inside a fraction.
            above, below = argument(), argument()
            both = f"{{{_join(above)}}}{{{_join(below)}}}".replace(r"\frac", r"\dfrac")
            atoms.append(_Atom(token + both, max(_width(above), _width(below)) + 0.3))
        elif token in _BRACED:
            inner = argument(text=token == r"\text")
            atom = _Atom(f"{token}{{{_join(inner)}}}", _width(inner) + _BRACED[token])
            if token == r"\text":
                atom = atom._replace(inside=_letters(inner))
            atoms.append(atom._replace(before=_NOWHERE) if token == "^" else atom)
        elif token.startswith(r"\left"):
            atoms.append(_bracketed(token, _atoms(tokens, text=False)))
        elif token.startswith(r"\right"):
            return [*atoms, _Atom(token, 0.8)]
        elif text:
            atoms.append(_Atom(token, sum(map(_char_width, token.removeprefix("\\")[:3]))))
        else:
            atoms.append(_symbol(token, atoms))
    return atoms


def _symbol(token: str, earlier: Sequence[_Atom]) -> _Atom:
    if token.strip() in _SIGNS and token != "-":
        before, width = _SIGNS[token.strip()]
        return _Atom(token, width, before)
    if token == " ":
        return _Atom(token, 0, _COMMA if earlier and earlier[-1].source == r"\," else _NOWHERE)
    # A number stays whole, and a function with its bracket.
    before = _NOWHERE if token in "(.,0123456789" or token == r"\," else _ANYWHERE
    width = 0.35 if token == r"\," else sum(map(_char_width, token.removeprefix("\\")))
    return _Atom(token, width, before, (token == "(") - (token == ")"))


def _bracketed(left: str, rest: Sequence[_Atom]) -> _Atom:
    """Brackets that grow must close on their own line. Those of a fixed height need not."""
    *inner, right = rest
    opening = _Atom(rf"\biggl{left[-1]}", 0.9, depth=1)
    closing = _Atom(rf"\biggr{right.source[-1]}", 0.8, depth=-1)
    inside = (opening, *inner, closing)
    return _Atom(left + _join(rest), _width(inside), inside=inside)


def _letters(text: Sequence[_Atom]) -> tuple[_Atom, ...]:
    """A name that is longer than a line is cut after a word, or failing that after any letter."""
    letters: list[_Atom] = []
    last = ""
    for atom in text:
        after_word = last.endswith((" ", "_", "-", "/", "."))
        before = _NOWHERE if atom.source == "{}" else _WORD if after_word else _ANYWHERE
        letters.append(_Atom(atom.source, atom.width, before, letter=True))
        last = atom.source
    return tuple(letters)


def _char_width(char: str) -> float:
    if char.isascii():
        return _WIDTHS.get(char, 0.84)
    return 1.25 if unicodedata.east_asian_width(char) in "WF" else 0.8 if char.islower() else 1.05


def _opened(atoms: Sequence[_Atom], room: float) -> Iterator[_Atom]:
    for atom in atoms:
        yield from _opened(atom.inside, room) if atom.inside and atom.width > room else [atom]


def _split(atoms: list[_Atom], width: float, *, outer: bool = False) -> list[list[_Atom]]:
    """Cuts at the best places: outside brackets before inside, and at sums before products."""
    if _width(atoms) <= width or len(atoms) == 1:
        return [atoms]
    ranks, depth = {}, 0
    for place, (last, atom) in enumerate(pairwise(atoms), 1):
        depth += last.depth
        before = max(atom.before, _NOWHERE * (last.before <= _PRODUCT))
        ranks[place] = (before, 0, 0) if before > _PRODUCT else (0, depth, before)
    best = min(ranks.values())
    cuts = [0, *(place for place, rank in ranks.items() if rank == best), len(atoms)]
    pieces = [piece for start, end in pairwise(cuts) for piece in _split(atoms[start:end], width)]
    # The outer sum's terms stay apart, to fill lines of any width. The rest is cut only as it must.
    if outer and best[2] == _SUM:
        return pieces
    lines = pieces[:1]
    for piece in pieces[1:]:
        if _width(lines[-1]) + _width(piece) <= width:
            lines[-1] = lines[-1] + piece
        else:
            lines.append(piece)
    return lines


def _write(piece: Sequence[_Atom]) -> str:
    # A sign that opens a piece is spaced as if something stood before it.
    source = "{}" if _RELATION <= piece[0].before <= _PRODUCT else ""
    for letters, atoms in groupby(piece, lambda atom: atom.letter):
        run = _join(atoms)
        source += rf"\text{{{run}}}" if letters else run
    return source


def _join(atoms: Iterable[_Atom]) -> str:
    return "".join(atom.source for atom in atoms)


def _width(atoms: Sequence[_Atom]) -> float:
    return sum(atom.width for atom in atoms)
