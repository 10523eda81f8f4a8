"""Simulated users, and how far a learned order is from theirs."""

import math
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache, partial

import numpy as np

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.forms import FORMS
from plainfit.formula.operators import ARITHMETIC, Floats
from plainfit.formula.phi import phi as phi
from plainfit.formula.render import number_text
from plainfit.formula.tree import Number, unfold
from plainfit.taste.primitives import CONSTANT, Tree, as_tree, placed

# A true score: higher is more readable.
User = Callable[[Formula], float]

# The paper's spreads for W, LW and NW. An operator that it lacks costs as its nearest kin does.
_SPREADS = {"+": 1, "-": 1, "*": 3, "/": 8, "max": 15, "min": 15, ">": 15}
_SPREADS |= dict.fromkeys(("cube", "square", "power"), 8)
_FUNCTION_SPREAD, _VARIABLE_SPREAD, _CONSTANT_SPREAD = 30, 0.8, 0.5
_LAST_LEVEL = 4
_SETTLING = 10  # The answers over which a drifting user's first taste fades.


class SimulatedUser:
    """Calling it gives a formula's true score. Its answers may stray from that score."""

    def __init__(
        self,
        true_score: User,
        rng: np.random.Generator,
        *,
        wrong: float = 0.0,
        at_first: User | None = None,
        left_bias: float = 0.0,
        noise: float = 0.0,
    ) -> None:
        self._true_score, self._rng, self._wrong = true_score, rng, wrong
        self._at_first, self._left_bias, self._noise = at_first, left_bias, noise
        self._answered = 0

    def __call__(self, formula: Formula) -> float:
        return float(self._true_score(formula))

    def score(self, formulas: Iterable[Formula]) -> Floats:
        return np.array([self(formula) for formula in formulas], float)

    def answer(self, first: Formula, second: Formula) -> str:
        lead = self(first) - self(second)
        if self._at_first:
            fading = max(0.0, 1 - self._answered / _SETTLING)
            lead += fading * (self._at_first(first) - self._at_first(second) - lead)
        lead += self._left_bias + self._noise * self._rng.logistic()
        self._answered += 1
        return _by_lead(-lead if self._rng.random() < self._wrong else lead)


def simulated_user(
    kind: str, variables: Sequence[str], seed: int, wrong: float = 0.0
) -> SimulatedUser:
    """The seed draws its likes and dislikes; `wrong` is its share of slips."""
    if kind not in (kinds := (*USERS, *FORM_USERS)):
        raise PlainfitError(
            f"There is no simulated user {kind!r}; choose among {', '.join(kinds)}."
        )
    if not 0 <= wrong <= 1:
        raise PlainfitError(f"The share of wrong answers must be from 0 to 1, not {wrong!r}.")
    rng = np.random.default_rng([seed, zlib.crc32(kind.encode())])
    user = partial(SimulatedUser, rng=rng.spawn(1)[0], wrong=wrong)
    if kind == "drifts":
        return user(_hates(1, variables, rng), at_first=_hates(1, variables, rng))
    if kind == "favours left":
        return user(_hates(1, variables, rng), left_bias=3.0)
    if kind == "hesitates":
        return user(_hates(1, variables, rng), noise=1.5)
    if kind in FORM_USERS:
        (form, symbols), other = FORM_USERS[kind], _hates(1, variables, rng)
        return user(lambda model: other(model) - symbols * (model.form != form))
    return user(_TRUE_SCORES[kind](variables, rng))


def footrule(scores: Sequence[float] | Floats, true_scores: Sequence[float] | Floats) -> float:
    """Spearman's footrule: 0 is the true order and 1 is chance. True ties cost nothing."""
    learned = np.argsort(scores, kind="stable").argsort()
    true = np.lexsort((learned, np.round(true_scores, 9))).argsort()
    return float(3 * np.abs(learned - true).sum() / len(learned) ** 2)


@lru_cache(maxsize=1024)
def _placed(formula: Formula) -> tuple[tuple[Tree, int, int], ...]:
    return tuple(placed(as_tree(formula.tree)))


def _count(formula: Formula, *labels: str) -> int:
    return sum(node.label in labels for node, _, _ in _placed(formula))


def _weighted(where: Callable[[int, int], int], rng: np.random.Generator) -> User:
    """Pays a random cost for each primitive and each value of `where(level, place)`."""
    seed = int(rng.integers(2**32))

    @cache
    def cost(label: str, is_operator: bool, position: int) -> float:
        spread = _CONSTANT_SPREAD if label == CONSTANT else _VARIABLE_SPREAD
        if is_operator:
            spread = _SPREADS.get(label, _FUNCTION_SPREAD)
        own = np.random.default_rng([seed, zlib.crc32(ascii(label).encode()), position])
        return abs(own.normal(0, spread))

    def user(formula: Formula) -> float:
        total = 0.0
        for node, level, place in _placed(formula):
            below = max(0, level - _LAST_LEVEL)  # A deeper node pays as its ancestor's slot does.
            total += cost(node.label, bool(node.children), where(level - below, place >> below))
        return -total

    return user


def _hates(count: int, variables: Sequence[str], rng: np.random.Generator) -> User:
    """Prefers short formulas, and pays ten symbols for each use of some operators or variables."""
    things = ["-", "*", "/", "cube", "log", "max", *variables]
    hated = [things[at] for at in rng.choice(len(things), count, replace=False)]
    return lambda formula: -formula.size - 10 * _count(formula, *hated)


def _shuns(variables: Sequence[str], rng: np.random.Generator) -> User:
    """Any formula with a certain variable is far worse, however often it has it."""
    shunned = variables[int(rng.integers(len(variables)))]
    return lambda formula: -formula.size - 25 * (shunned in formula.variables)


def _nesting(tree: Tree) -> int:
    if not tree.children:
        return 0
    return (tree.label not in ARITHMETIC) + max(map(_nesting, tree.children))


def _constants(formula: Formula) -> float:
    return -5 * _count(formula, CONSTANT) - 0.1 * formula.size


def _digits(formula: Formula) -> float:
    numbers = (number_text(n.value) for n in unfold(formula.tree) if isinstance(n, Number))
    return -sum(map(str.isdigit, "".join(numbers))) - 0.1 * formula.size


def _budget(variables: Sequence[str], rng: np.random.Generator) -> User:
    """Minds functions until a formula passes some size, and then its length more and more."""
    limit = int(rng.integers(10, 18))

    def user(formula: Formula) -> float:
        functions = sum(name not in ARITHMETIC for name in formula.operators)
        return float(-4 * functions - 0.3 * max(0, formula.size - limit) ** 2 - 0.1 * formula.size)

    return user


def _worst_part(formula: Formula) -> float:
    """Judges a formula by its largest denominator or argument of a function."""
    hard = [node for node, _, _ in _placed(formula) if node.children]
    parts = (node.children[-1] for node in hard if node.label not in ("+", "-", "*"))
    largest = max((sum(1 for _ in placed(part)) for part in parts), default=0)
    return -largest - math.log(formula.size)


def _always(user: User) -> Callable[[Sequence[str], np.random.Generator], User]:
    return lambda variables, rng: user


def _by_lead(lead: float) -> str:
    return "first" if lead > 1e-9 else "second" if lead < -1e-9 else "tie"


_TRUE_SCORES: dict[str, Callable[[Sequence[str], np.random.Generator], User]] = {
    "size": _always(lambda formula: -len(_placed(formula))),
    "phi": _always(phi),
    "W": lambda _, rng: _weighted(lambda level, place: 0, rng),
    "LW": lambda _, rng: _weighted(lambda level, place: level, rng),
    "NW": lambda _, rng: _weighted(lambda level, place: 2**level + place, rng),
    "hates two": partial(_hates, 2),
    "shuns a variable": _shuns,
    "likes logs": _always(lambda formula: 5 * _count(formula, "log") - formula.size),
    "loves logs": _always(lambda formula: 20 * ("log" in formula.operators) - formula.size),
    "nesting": _always(lambda formula: -_nesting(_placed(formula)[0][0])),
    "few variables": _always(lambda formula: -len(formula.variables)),
    "few constants": _always(_constants),
    "short constants": _always(_digits),
    "size budget": _budget,
    "worst part": _always(_worst_part),
}
PAPER_USERS = ("size", "phi", "W", "LW", "NW")
USERS = (*_TRUE_SCORES, "drifts", "favours left", "hesitates")
# Each one's liked form, and the symbols that a model of any other form costs them.
FORM_USERS = {
    f"{how} prefers {form}": (form, symbols)
    for how, symbols in (("mildly", 15), ("strongly", 60))
    for form in FORMS
}


def choice(user: User, first: Formula, second: Formula) -> str:
    """The answer that the user means to give."""
    return _by_lead(user(first) - user(second))
