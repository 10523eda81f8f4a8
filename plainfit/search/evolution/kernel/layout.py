"""The kernel's data.

A *program* is a formula as a run of terms, each in postfix order and closed by WEIGHT (a weight
that least squares sets) or UNIT (a weight of 1 or -1, which prints shorter). The intercept is the
term ONE WEIGHT. Programs under construction are spans of the workspace's arena.

All state lives in records, which numba passes as one pointer and does not reference-count.
"""

from typing import Any

import numpy as np

from plainfit.formula.operators import OPERATORS

Workspace = Any  # one WORKSPACE record
Archive = Any  # an array of SLOT records
Pool = Any  # a matrix with one column for each row of the sample; its rows are listed below
Vector = Any
Span = tuple[int, int]

_TABLE = {name: operator for name, operator in OPERATORS.items() if operator.odds}
# A code is a place in this list, and nothing else follows from the order. Checkpoints store names.
NAMES = (
    *("constant", "one", "weight", "unit", "whole power"),
    *_TABLE,
    *("draw", "draw inverse", "draw ratio", "nesting", "depth", "stacking"),
)
CODES = {name: code for code, name in enumerate(NAMES)}
SEARCHED = {CODES[name]: operator for name, operator in _TABLE.items()}


def _codes(*names: str) -> list[int]:
    return [CODES[name] for name in names]


CONST, ONE, WEIGHT, UNIT, POWER = _codes("constant", "one", "weight", "unit", "whole power")
# The operators that some move or guard knows by name. Others need no mention.
ADD, SUB, MUL, DIV, MAX, MIN, GREATER = _codes("+", "-", "*", "/", "max", "min", ">")
SQRT, LOG, EXP, ABS, SIN, COS, TANH = _codes("sqrt", "log", "exp", "abs", "sin", "cos", "tanh")
RAISE = CODES["**"]  # a fitted power: a positive base, and a CONST for its exponent
# Constants that take their scale from the data when first evaluated, and then become CONST:
# a multiple of the value before them on a random row, of its inverse, or of the ratio of two.
DRAW, DRAW_INVERSE, DRAW_RATIO = _codes("draw", "draw inverse", "draw ratio")
# Not nodes, but traits that a taste may mind: the most, on one path from a term's root, of
# functions, of operators of any sort, and of divisions.
NESTING, DEPTH, STACKING = _codes("nesting", "depth", "stacking")
COLUMN = len(NAMES)  # COLUMN + k reads column k
# A program's kind has a bit for each of these, and above them its number of variables.
KIND_CODES = (POWER, *(code for code in SEARCHED if code not in (ADD, SUB)))
PLAIN_BIT = 1 << CONST  # and this one if it is plain

MAX_COLUMNS = 2048
MAX_SIZE = 100
MAX_NODES = 128
MAX_PARAMETERS = 64
N_CODES = COLUMN + MAX_COLUMNS
FORBIDDEN = 1000  # the size of an operator that was not chosen
LACKING = 100.0  # the cost of each required variable that a program lacks
ERROR_FLOOR = 1e-20  # below this share of the variance all fits are equally exact

ARITY, DOMAIN = np.zeros(N_CODES, np.int8), np.zeros(N_CODES, np.int8)
ARITY[[WEIGHT, UNIT, POWER]] = 1
ARITY[list(SEARCHED)] = [operator.arity for operator in SEARCHED.values()]
DOMAIN[list(SEARCHED)] = [operator.domain for operator in SEARCHED.values()]

# Rows of the pool.
TARGET, ROOTS, RESIDUAL, SCRATCH = range(4)  # ROOTS holds the square roots of the weights
VALUES = 4
SLOPES = VALUES + MAX_NODES
BASIS = SLOPES + MAX_NODES
PIECE = BASIS + MAX_PARAMETERS
DATA = PIECE + MAX_NODES

# The surrogate values each code twice: every time that it occurs, and once for being there at all.
EACH, ONCE = range(2)

# Partitions of the archive.
N_PARTITIONS = 4
KINDS, RESTART, LIKED, PLAIN = range(N_PARTITIONS)
KINDS_PER_SIZE, PLAIN_PER_SIZE, RESTART_PER_SIZE, N_LIKED = 10, 4, 3, 64
PER_SIZE = KINDS_PER_SIZE + PLAIN_PER_SIZE + RESTART_PER_SIZE  # in that order, after the liked

N_SHORTLISTED = 2
LOTTERY = 256
MAX_GROUPS, GROUP_NODES = 256, 16
ARENA = 1 << 16
N_SEEN = 1 << 16

SLOT = np.dtype(
    [
        ("cost", "f8"),  # log of the guarded error, plus a penalty for complexity; inf when empty
        ("error", "f8"),  # squared error as a share of the variance
        ("liking", "f8"),  # the surrogate's readability
        ("size", "i8"),
        ("kind", "i8"),
        ("length", "i8"),
        ("op", "i8", MAX_NODES),
        ("value", "f8", MAX_NODES),
    ]
)

WORKSPACE = np.dtype(
    [
        # The problem.
        ("n_rows", "i8"),  # the pool is wider: it is padded with rows of no weight
        ("max_size", "i8"),
        ("max_variables", "i8"),
        ("max_constants", "i8"),
        ("n_required", "i8"),
        ("vouched", "i8"),  # while programs are admitted whose poles the rows bear out
        ("spread", "f8"),  # the target's weighted sum of squares about its mean
        ("mean", "f8"),
        ("lowest", "f8"),  # a prediction beyond these two is wild
        ("highest", "f8"),
        ("largest_exponential", "f8"),  # these two guards, as they suit the target's span
        ("berth", "f8"),
        ("size", "i8", N_CODES),
        ("penalty", "f8", N_CODES),
        ("variable", "i8", N_CODES),
        ("required", "i8", N_CODES),
        ("two_valued", "i8", N_CODES),
        ("categorical", "i8", N_CODES),
        ("low", "f8", N_CODES),
        ("high", "f8", N_CODES),
        # The taste, and the lotteries that lean towards it.
        ("steered", "i8"),
        ("liking", "f8", (N_CODES, 2)),
        ("columns", "i8", 16 * LOTTERY),
        ("functions", "i8", LOTTERY),
        ("joins", "i8", LOTTERY),
        ("exponents", "f8", LOTTERY),
        # The search so far.
        ("random", "u8"),
        ("candidates", "i8"),
        ("work", "i8"),
        ("restart_round", "i8"),
        ("restart_idle", "i8"),
        ("restart_best", "f8"),
        ("seen", "i8", N_SEEN),
        # One step.
        ("partition", "i8"),
        ("bar", "f8", MAX_SIZE + 1),
        ("liked", "f8", (N_LIKED, 2)),
        ("shortlist", "i8", (N_SHORTLISTED, 2)),
        ("margins", "f8", N_SHORTLISTED),
        ("top", "i8"),
        ("op", "i8", ARENA),
        ("value", "f8", ARENA),
        # One evaluation. The second half of `row`, `left` and `tunable` serves pieces.
        ("row", "i8", 2 * MAX_NODES),
        ("left", "i8", 2 * MAX_NODES),
        ("tunable", "i8", 2 * MAX_NODES),
        ("stack", "i8", MAX_NODES),
        ("paths", "i8", (MAX_NODES, 3)),
        ("bounds", "f8", (MAX_NODES, 2)),
        ("n_weights", "i8"),
        ("rank", "i8"),
        ("parameter", "i8", MAX_PARAMETERS),
        ("triangle", "f8", (MAX_PARAMETERS, MAX_PARAMETERS)),
        ("system", "f8", (MAX_PARAMETERS, MAX_PARAMETERS + 1)),
        ("gradient", "f8", MAX_PARAMETERS),
        ("shares", "f8", MAX_PARAMETERS),
        ("saved", "f8", MAX_PARAMETERS),
        # What a person knows.
        ("n_near", "i8"),  # the probes near real rows; any after them cover the whole box
        ("floor", "f8"),
        ("ceiling", "f8"),
        ("has_units", "i8"),
        ("target_unit", "f8"),
        ("n_groups", "i8"),  # small trees that the units suggest, drawn like columns
        ("group_share", "f8"),
        ("group_length", "i8", MAX_GROUPS),
        ("group_op", "i8", (MAX_GROUPS, GROUP_NODES)),
        ("group_value", "f8", (MAX_GROUPS, GROUP_NODES)),
        ("direction", "i8", N_CODES),
        ("unit", "f8", N_CODES),
        ("units", "f8", ARENA),  # a stack
    ]
)
