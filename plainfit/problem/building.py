"""From a table and a person's settings to a problem."""

import difflib
from dataclasses import replace
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from plainfit.errors import Option, PlainfitError, RowNote
from plainfit.formula.dates import spare_trends
from plainfit.formula.inputs import as_levels, find_column, no_such_column
from plainfit.formula.labels import Labels
from plainfit.formula.notation import recorded
from plainfit.problem import splits
from plainfit.problem.dataset import FEWEST_TO_VALIDATE, read_rows
from plainfit.problem.inputs import Inputs
from plainfit.problem.knowledge import Knowledge
from plainfit.problem.losses import Loss, named_loss
from plainfit.problem.problem import Problem, Source
from plainfit.problem.settings import SearchSettings
from plainfit.problem.target import read_exposure, read_target, read_weights
from plainfit.tables.columns import Numbers, Texts, prepare_variables
from plainfit.tables.review import doubts, held_up
from plainfit.tables.structure import Given, find_structure
from plainfit.tables.target import other_columns

MAX_COLUMNS = 2048  # the kernel has a code for each
_COUNTS = "The weights are whole numbers, so each row counts as that many rows."
_IMPORTANCE = (
    "The weights are not whole numbers, so they say how much each row matters. The fit and the "
    "scores are weighted; counts of rows and prediction intervals are not."
)


def build_problem(
    X: pd.DataFrame,
    y: ArrayLike,
    settings: SearchSettings,
    *,
    seed: int,
    sample_weight: ArrayLike | None = None,
    groups: Given = None,
    times: Given = None,
    exposure: str | ArrayLike | None = None,
    loss: Loss | None = None,
) -> Problem:
    """The seed orders the rows, and draws the holdout if there is one. `loss` is for classes."""
    _check_options(settings, loss, exposure is not None)
    target, notes = read_target(y, len(X)), list[str]()
    weights = read_weights(sample_weight, target)
    if dropped := int(np.isnan(target).sum()):
        notes.append(f"Dropped {dropped:,} of {len(X):,} rows for having no target.")
    if np.ptp(weights[weights > 0]):
        notes.append(_IMPORTANCE if np.any(weights % 1) else _COUNTS)
    by_group, by_time = _structure(X, settings, groups, times)
    grouped, timed = by_group is not None, by_time is not None
    grouping = None if by_group is None else by_group.name
    name = getattr(y, "name", None)
    texts = settings.title or "", settings.action or ""
    labels = Labels(settings.labels or {}, "y" if name is None else str(name), *texts)
    X = _with_categories(X, labels, notes)
    columns, names, spare = _prepare(X, settings, grouping, notes)
    offset = exposure if isinstance(exposure, str) else ""
    if offset and not {*settings.forms} <= {"formula", "any"}:
        raise PlainfitError(
            "A tree or a rule list cannot be multiplied by a column; give ",
            Option("exposure"),
            " as values, and it predicts the rate.",
        )
    if exposure is not None:
        exposed = read_exposure(find_column(X, offset) if offset else exposure, target)
        weights = weights * (exposed > 0)
        if offset:
            columns[offset] = prepare_variables(find_column(X, offset))[offset]
        else:  # No formula can read it, so the target becomes a rate.
            target, weights = target / np.where(weights, exposed, 1), weights * exposed / np.pi
            notes.append("The exposure is no column, so formulas give the rate for one unit of it.")
    rows, standing = read_rows(
        columns, target, weights, splits.group_codes(by_group), splits.time_ranks(by_time)
    )
    rows, rng = replace(rows, stratified=loss is not None), np.random.default_rng([seed, 0])
    held = splits.holdout(rows, settings.validation_fraction, grouped, timed, rng)
    if settings.validation_fraction and not held.any():
        notes.append(
            f"With fewer than {FEWEST_TO_VALIDATE} distinct rows, none are kept for validation."
        )
    ranked, order = rows[~held], rng.permutation(np.count_nonzero(~held))
    train, time = ranked[order], None if by_time is None else by_time.name
    inputs = Inputs(ranked, rows[held], spare | ({offset} - {""}), time)
    _check_inputs(inputs, settings)
    variables = tuple(dict.fromkeys(leaf.name for leaf in inputs.leaves))
    loss = loss or named_loss("poisson" if exposure is not None else settings.loss, rows)
    knowledge = Knowledge(settings, columns, names)
    if settings.units:
        knowledge.set_units(settings.units, X, y, loss.measured)
    warnings = doubts(X, variables, y)
    notes += [*inputs.notes, *warnings, *knowledge.remarks(train)]
    settings.check_attainable(inputs.leaves)
    knowledge.check_attainable(variables, settings.max_constants != 0)
    folds, own_splits = splits.Folds(), not isinstance(settings.cv, Integral | None)
    if settings.cross_validated and own_splits:
        folds = splits.given_folds(ranked, settings.cv, standing, X, y, by_group)
    elif settings.cross_validated:
        folds = splits.folds(ranked, settings.cv, grouped, timed)
    if (folds.splits or held.any()) and not own_splits:
        notes += splits.split_notes(by_group, by_time)
    folds = folds._replace(splits=tuple((a[order], b[order]) for a, b in folds.splits), ranks=order)
    others = frozenset(other_columns(X, y, groups, times))
    source = Source(
        tuple(names), others, X.index, standing, dropped, tuple(notes), tuple(warnings), labels
    )
    return Problem(
        train, rows[held], inputs, settings, loss, knowledge, source, seed, folds, offset
    )


def _with_categories(X: pd.DataFrame, labels: Labels, notes: list[str]) -> pd.DataFrame:
    """Numbers that have names are codes. A label may be for a column that this fit lacks."""
    bare = {str(name).casefold(): name for name in X.columns if name not in labels.columns}
    for name in labels.columns:
        if name not in X and name != labels.target:
            for close in difflib.get_close_matches(name.casefold(), bare, 1, 0.8):
                notes.append(f"The label of {name!r} is not used; is it for {bare[close]!r}?")
        elif name in X and (codes := labels.codes(name)) and X[name].dtype.kind in "iuf":
            levels = as_levels(X[name])[1]
            if 2 * len(codes.keys() & levels) < len(levels):
                notes.append(f"Most values of {name!r} have no name, so it stays a number.")
            else:
                X = X.astype({name: "category"})
    return X


def _check_options(settings: SearchSettings, classes: Loss | None, exposed: bool) -> None:
    if "card" in settings.forms and not classes:
        raise PlainfitError(
            "A card predicts a class, and not a number, so leave ",
            *(("out ", Option("points")) if settings.points else ("it out of ", Option("forms"))),
            ".",
        )
    if settings.sensitivity and not classes:
        raise PlainfitError(Option("sensitivity"), " is for two classes, and not for a number.")
    if classes and settings.loss != "auto":
        raise PlainfitError("Classes are judged by log loss, so leave out ", Option("loss"), ".")
    if exposed and (
        classes or settings.loss not in ("auto", "poisson") or not settings.cross_validated
    ):
        raise PlainfitError(
            Option("exposure"), " is for counts, with the default search and the Poisson loss."
        )


def _structure(
    X: pd.DataFrame, settings: SearchSettings, groups: Given, times: Given
) -> tuple[pd.Series | None, pd.Series | None]:
    own_splits = not isinstance(settings.cv, Integral | None)
    if own_splits and times is not None and times is not False:
        raise PlainfitError(Option("cv"), " gives the splits, so leave out the times.")
    guess = settings.cross_validated and not own_splits
    return find_structure(X, groups, times, inputs=settings.required_variables, guess=guess)


def _prepare(
    X: pd.DataFrame, settings: SearchSettings, grouping: object, notes: list[str]
) -> tuple[dict[str, Numbers | Texts], list[str], set[str]]:
    """The columns, every name, and the spare trends.

    The groups' column is an input only where it is required.
    """
    names, excluded = [str(name) for name in X.columns], settings.excluded_variables
    wanted = [name for name in names if name not in excluded]
    if grouping in wanted and grouping not in settings.required_variables:
        notes.append(f"Column {grouping!r} names the groups, so it is no input.")
        wanted.remove(str(grouping))
    if not wanted:
        raise PlainfitError("There is no input column; choose at least one.")
    if len(wanted) > MAX_COLUMNS:
        raise _too_wide(len(wanted))
    columns: dict[str, Numbers | Texts] = {}
    taken = set(names)
    notations = {str(name): known for name, raw in X.items() if (known := recorded(raw))}
    for name in wanted:
        if error := held_up(raw := find_column(X, name)):
            if name in settings.required_variables:
                raise PlainfitError(error)
            unnamed = f"Column {name!r} has a cell that is not a number, so it is left out."
            notes.append(RowNote(f"{error} Until then that column is left out.", unnamed))
            continue
        if not (offered := prepare_variables(raw)):
            notes.append(f"Column {name!r} holds times; make it a number to use it.")
        # The parts of a date give way to columns of the same names.
        parts = [part for part in offered if part not in taken]
        names += parts
        notations |= {part: offered[part].notation for part in parts}
        columns |= {n: offered[n] for n in (name, *parts) if n in offered and n not in excluded}
    for name in (*settings.required_variables, *excluded):
        if name not in names:
            raise no_such_column(name, names)
    return columns, names, spare_trends(notations, settings.mentions)


def _check_inputs(inputs: Inputs, settings: SearchSettings) -> None:
    if len(inputs.leaves) > MAX_COLUMNS:
        raise _too_wide(len(inputs.leaves))
    for name in set(settings.required_variables) - {leaf.name for leaf in inputs.leaves}:
        raise PlainfitError(
            f"Column {name!r} cannot be required, because it holds neither numbers that "
            "vary nor text that some rows share."
        )


def _too_wide(count: int) -> PlainfitError:
    return PlainfitError(
        f"There are {count:,} inputs, counting each value of a text column, and the limit is "
        f"{MAX_COLUMNS:,}; leave some columns out."
    )
