"""What each column is to a formula: its kind, and why it should be left out or doubted."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from plainfit.errors import PlainfitError, Sentence
from plainfit.formula.dates import leading_notation, time_notation, variable_name
from plainfit.formula.inputs import as_numbers
from plainfit.tables.codes import code_notes, without_codes
from plainfit.tables.columns import Numbers, prepare_column
from plainfit.tables.dates import holds_moments
from plainfit.tables.names import name_words

NUMBER, CATEGORY, DATE = "number", "category", "date"
# In a table's `attrs`: for each column of numbers that a cell holds up, that cell and the error.
HELD_UP = "plainfit_held_up"

_SAMPLE_ROWS = 5000
_FEWEST_TO_COMPARE = 8
_FEWEST_BLOCKS = 10
_MOST_CLASSES = 50
_ALL_BUT = 0.999
_IDENTIFYING = frozenset({"id", "uuid", "guid", "rowid", "rownames", "unnamed"})
# These also name measurements, so they count only where no value comes twice.
_NUMBERING = frozenset({"#", "no", "nr", "key", "code", "serial", "row", "idx"})
_COUNTING = frozenset(
    {"index", "number", "case", "obs", "record", "sample", "subject", "patient", "participant"}
)
_INDIVIDUAL = re.compile(
    "(u?subj(ect)?|pat(ient)?|participant|person|individual|respondent|volunteer|donor|customer"
    "|client|user|student|pupil|employee|household|animal|mouse|rat|specimen)"
    "(id|no|nr|num|number|code|key|name|#)?"
)
# These may also name a kind or a count, but not if many numbers each head one block of rows.
_UNITS = re.compile(
    "batch|bird|calf|center|centre|chick|child|clinic|company|cow|dog|family|firm|hospital|lamb"
    "|litter|lot|machine|pig|plant|plot|run|school|seed|sheep|site|store|tree|well|worker"
)
# An id of one of these is the code of a category.
_KINDS = frozenset({"type", "category", "class", "status", "kind", "sex", "gender", "treatment"})


@dataclass(frozen=True)
class ColumnReview:
    name: str
    kind: str
    missing: int
    left_out: str = ""  # Why: identifier, free text, date, constant, empty or stray cell.


def main_variable(column: pd.Series, review: ColumnReview) -> str:
    """What a formula calls the column, if it is used."""
    if review.kind == DATE:
        with suppress(PlainfitError):
            return variable_name(leading_notation(column))
    return review.name


def held_up(column: pd.Series) -> str:
    """The error of a stray cell that the reader found, for as long as the cell is there."""
    cell, error = column.attrs.get(HELD_UP, {}).get(column.name, ("", ""))
    return Sentence(error) if error and column.isin([cell]).any() else ""


def refuse_held_up(table: pd.DataFrame, names: Collection[str]) -> None:
    for name in table.attrs.get(HELD_UP, ()):
        if name in names and name in table and (error := held_up(table[name])):
            raise PlainfitError(error)


def review_column(column: pd.Series) -> ColumnReview:
    name, present = str(column.name), column.dropna()
    missing = len(column) - len(present)
    if held_up(column):
        return ColumnReview(name, NUMBER, missing, "stray cell")
    if column.dtype.kind in "biuf" or pd.api.types.infer_dtype(present) == "boolean":
        kind = NUMBER
    else:
        kind = DATE if len(present) and holds_moments(present) else CATEGORY
    return ColumnReview(name, kind, missing, _reason(name, kind, present, missing))


def _reason(name: str, kind: str, present: pd.Series, missing: int) -> str:
    if present.empty:
        return "empty"
    # One value beside gaps is a tick box, which `missing(name)` can use.
    if missing < 2 and (present == present.iloc[0]).all():
        return "constant"
    if kind == DATE:
        return "" if time_notation(present) else "date"
    if groups_rows(present):
        return "identifier"
    if kind == NUMBER:
        return "identifier" if _identifies(name, present) else ""
    distinct = present.nunique() / len(present)
    words = float(np.mean([len(str(cell).split()) for cell in present.iloc[:200]]))
    if words >= 4 and distinct > 0.5:
        return "free text"
    return "identifier" if distinct > 0.9 and len(present) > 1 else ""


def _identifies(name: str, present: pd.Series) -> bool:
    """By its name as well as its values, since 1, 2, 3 may as well be days or doses."""
    last = "".join(name_words(name)[-1:])
    if last not in _IDENTIFYING | _NUMBERING | _COUNTING or present.dtype.kind == "m":
        return False
    values = present.to_numpy(float)
    if (values != np.rint(values)).any():
        return False
    if last in _COUNTING:
        return bool((np.diff(np.sort(values)) == 1).all())
    return last in _IDENTIFYING or present.is_unique


def names_individuals(name: str) -> bool:
    return bool(_INDIVIDUAL.fullmatch("".join(name_words(name))))


def groups_rows(column: pd.Series) -> bool:
    """Whether it is an identifier that repeats. Only a name can tell that from a category."""
    words, individuals = name_words(str(column.name)), names_individuals(str(column.name))
    coded = bool(words) and words[-1] in ("id", "uuid", "guid") and _KINDS.isdisjoint(words)
    if not (individuals or coded):
        return bool(_UNITS.fullmatch("".join(words))) and _numbers_blocks(column.dropna())
    counts = column.dropna().astype(object).value_counts()
    if len(counts) < (3 if individuals else 5) or not 1 < counts.iloc[0] <= counts.sum() / 2:
        return False
    if column.dtype.kind in "iuf":
        return bool((counts.index.to_numpy(float) % 1 == 0).all())
    # A few words under "subject" or "animal" are kinds, such as maths or cats.
    named = all(len(text) > 2 and not re.search(r"\d", text) for text in map(str, counts.index))
    return coded or not named or len(counts) >= 20 or words[0] not in ("subject", "animal")


def _numbers_blocks(present: pd.Series) -> bool:
    if present.dtype.kind not in "iuf" or (present % 1).any():
        return False
    blocks = 1 + np.count_nonzero(np.diff(present))
    return bool(_FEWEST_BLOCKS <= present.nunique() == blocks <= len(present) / 2)


def doubts(X: pd.DataFrame, variables: Collection[str], y: ArrayLike) -> list[str]:
    """A sentence for each of a search's variables that may mislead it, and for the target."""
    used = X.loc[:, [str(name) in variables for name in X.columns]]
    sentences = []
    for review in (review_column(column) for _, column in used.iloc[:_SAMPLE_ROWS].items()):
        if review.left_out == "identifier" and review.kind == NUMBER:
            sentences.append(f"Column {review.name!r} is used, but looks like an identifier.")
        elif review.left_out == "date":
            sentences.append(f"Column {review.name!r} holds dates, which are used as categories.")
    for name, column in used.items():
        if isinstance(prepared := prepare_column(column), Numbers):
            sentences += code_notes(f"Column {name!r}", prepared.values)
    values = as_numbers(pd.Series(y))
    target = pd.Series(without_codes(values)[0], name=getattr(y, "name", None))
    return [*sentences, *code_notes("The target", values), *leak_warnings(used, target).values()]


def leak_warnings(X: pd.DataFrame, y: pd.Series) -> dict[str, str]:
    """A sentence for each column that all but equals the target, and so would hide the rest."""
    if len(X.columns) < 2:
        return {}
    rows = np.random.default_rng(0).permutation(np.flatnonzero(y.notna()))[:_SAMPLE_ROWS]
    target = y.iloc[rows].reset_index(drop=True)
    likenesses = {
        str(name): _likeness(column, target) or _tells_class(column, target)
        for name, column in X.iloc[rows].reset_index(drop=True).items()
    }
    return {
        name: f"Column {name!r} {how}; leave it out unless it is known before the target is."
        for name, how in likenesses.items()
        if how
    }


def _likeness(column: pd.Series, target: pd.Series) -> str:
    known = column.notna().to_numpy()
    if known.sum() < max(_FEWEST_TO_COMPARE, len(target) / 2):
        return ""
    a, b = column.to_numpy()[known], target.to_numpy()[known]
    (codes, levels), (classes, _) = pd.factorize(a), pd.factorize(b)
    # Agreement is counted beyond what always guessing the commonest value would reach.
    allowed = 0.05 * (len(b) - np.bincount(classes).max())
    if len(levels) < 2 or not allowed:
        return ""
    if column.dtype.kind in "biuf" and target.dtype.kind in "biuf":
        a, b = a.astype(float), b.astype(float)
        if (a != b).sum() <= allowed:
            return "all but equals the target"
        if _correlation(a, b) >= _ALL_BUT and not _curved(a, b):
            return "all but equals the target on another scale"
        if len(levels) >= 30 and _correlation(_ranks(a), _ranks(b)) > 1 - 1e-5:
            # So does any rising law. A leak is the target's rank, or is named after it.
            own, other = (set(name_words(str(c.name or ""))) for c in (column, target))
            if (own and other and (own < other or other < own)) or _is_rank(a, b):
                return "puts the rows in the same order as the target does"
    elif len(levels) <= min(len(b) / 4, 2 * (classes.max() + 1)):
        counts = pd.Series(1, [codes, classes]).groupby(level=[0, 1]).sum()
        if len(b) - counts.groupby(level=0).max().sum() <= allowed:
            return "all but repeats the target in other words"
    return ""


def _tells_class(column: pd.Series, target: pd.Series) -> str:
    """Whether its filled cells, its gaps or its zeros belong to one class, beyond chance."""
    classes, names = pd.factorize(target)
    if not 1 < len(names) <= _MOST_CLASSES:
        return ""
    sizes, filled = np.bincount(classes), column.notna().to_numpy()
    # Each set of rows, with the share of its class that it must cover.
    marks = [("is filled in", filled, 0.1), ("is filled in", ~filled, 0.9)]
    if column.dtype.kind in "iuf" and column.nunique() > 2:
        zero = column.fillna(0).to_numpy() == 0
        marks += [("is 0", zero, 0.9), ("is 0", ~zero, 0.9)]
    for how, rows, cover in marks:
        counts = np.bincount(classes[rows], minlength=len(names))
        own, share = counts.max(), sizes[counts.argmax()] / len(classes)
        pure = rows.sum() - own <= 0.05 * rows.sum() * (1 - share)
        if pure and own >= cover * sizes[counts.argmax()] and share**own < 1e-6:
            return f"gives the target away by whether it {how}"
    return ""


def _curved(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether a curve explains most of what a line leaves, where that is more than rounding."""
    if len(np.unique(a)) < _FEWEST_TO_COMPARE or not np.isfinite([a, b]).all():
        return False
    powers = np.vander((a - a.mean()) / a.std(), 4, increasing=True)
    line, curve = (np.var(b - p @ np.linalg.lstsq(p, b)[0]) for p in (powers[:, :2], powers))
    return bool(line > 1e-12 * b.var() and curve < line / 10)


def _is_rank(a: np.ndarray, b: np.ndarray) -> bool:
    """Even steps in the column, against steps in the target that are no smooth function's."""
    steps = np.diff(np.unique(b))
    rough = np.median(np.abs(np.diff(np.log(steps)))) > 0.5
    return bool(rough) and _correlation(a, _ranks(a)) > 1 - 1e-5


def _ranks(values: np.ndarray) -> np.ndarray:
    return pd.Series(values).rank().to_numpy()


def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    with np.errstate(all="ignore"):
        return abs(float(np.corrcoef(a, b)[0, 1]))
