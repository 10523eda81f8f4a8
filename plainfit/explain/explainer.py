"""Explains a black box: for one row, for many, and as a whole."""

import math
import secrets
import warnings
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import cached_property, partial
from numbers import Integral, Real
from typing import Any, Protocol

import numpy as np
import pandas as pd

from plainfit.errors import Option, PlainfitError, PlainfitWarning
from plainfit.explain.counterfactuals import describe_changes, find_counterfactuals
from plainfit.explain.explanation import MOST_REASONS, Explanation
from plainfit.explain.judging import Found, Judge, is_flat
from plainfit.explain.models.predictor import Predictor
from plainfit.explain.models.view import Usual, View, wanted_range
from plainfit.explain.moves import Moves, Vary
from plainfit.explain.parts import WhatIf, some_of
from plainfit.explain.reasons import contributions
from plainfit.explain.sampling.background import Background
from plainfit.explain.sampling.derived import Relation, find_relations
from plainfit.explain.sampling.neighbourhood import KERNELS, NEIGHBOURHOODS, Neighbourhood, Samples
from plainfit.explain.sampling.spreading import for_fitting, independent, orthogonal
from plainfit.explain.what_if import trace
from plainfit.explain.whole_model import ModelExplanation, explain_whole
from plainfit.formula import Formula
from plainfit.formula.inputs import like, to_pandas
from plainfit.formula.operators import Floats
from plainfit.formula.phi import phi
from plainfit.formula.tree import Node, Number
from plainfit.problem.options import MAX_SIZE, check_choice, check_count
from plainfit.report.sentences import digits_for, figure
from plainfit.selection.scorer import checked_scores

PRESETS = ("default", "paper")
_FRESH_SAMPLES = 4096
_CHANGES = 3
_PROBED_ROWS = 32

# Called now and then with the share of the work that is done.
OnProgress = Callable[[float], None]


class Scores(Protocol):
    def score(self, formulas: Sequence[Formula], /) -> Any: ...


def check_options(
    preset: str,
    neighbourhood: str | None,
    kernel: str,
    max_features: int | None,
    max_size: int | None,
) -> None:
    check_choice("preset", preset, PRESETS)
    if neighbourhood is not None:
        check_choice("neighbourhood", neighbourhood, NEIGHBOURHOODS)
    check_choice("kernel", kernel, tuple(KERNELS))
    if max_features is not None:
        check_count("max_features", max_features, 1)
    if max_size is not None:
        check_count("max_size", max_size, 1, MAX_SIZE)
        if preset == "paper":
            raise PlainfitError(
                "The paper preset limits only a tree's depth; leave ", Option("max_size"), " out."
            )


class Explainer:
    """`black_box` maps rows like those of `background` to a number, or one for each class.

    `neighbourhood` is "possible" by default, and "continuous" under the paper preset. `taste` is a
    Taste or anything else with its `score`, "size", "phi", or a function of a formula. In each
    method, `label` is a column of the output, or a class's name; by default the class chosen.

    The decision is that of the model's own `predict`, unless a `threshold` is stated: a lone
    output, or the second of two, is then positive at or above it.
    """

    def __init__(
        self,
        black_box: Any,
        background: Any,
        *,
        neighbourhood: str | None = None,
        kernel: str = "root",
        max_features: int | None = 5,
        max_size: int | None = None,
        taste: Scores | Callable[[Formula], float] | str | None = None,
        preset: str = "default",
        random_state: int | None = 0,
        output_names: Sequence[object] | None = None,
        threshold: float | None = None,
    ) -> None:
        check_options(preset, neighbourhood, kernel, max_features, max_size)
        if not (taste is None or callable(taste) or hasattr(taste, "score")):
            check_choice("taste", taste, ["size", "phi"])
        if preset == "paper" and taste is not None:
            raise PlainfitError("The paper preset follows no taste; use the default preset.")
        self._seed = secrets.randbits(32) if random_state is None else random_state
        check_count("random_state", self._seed, 0)
        self._given = Background(background)
        self._black_box = Predictor.of(black_box, self._given.is_frame).like(background)
        self._example = background if self._given.is_frame else self._given.frame
        if output_names is not None:
            self._black_box = self._black_box.named(output_names)
        if threshold is not None:
            if not (isinstance(threshold, Real) and math.isfinite(threshold)):
                raise PlainfitError(
                    "Set ", Option("threshold"), f" to a number, not {threshold!r}."
                )
            self._black_box = self._black_box.deciding_at(float(threshold))
        self._neighbourhood = neighbourhood or ("continuous" if preset == "paper" else "possible")
        self._kernel, self._preset = kernel, preset
        self._max_features, self._max_size, self._taste = max_features, max_size, taste

    def explain(
        self,
        row: Any,
        label: int | str | None = None,
        *,
        vary: Vary = None,
        to: Any = None,
        progress: OnProgress | None = None,
    ) -> Explanation:
        """`vary` and `to` are as in `counterfactuals`.

        The reasons are computed at once. The counterfactuals and the formulas wait until they are
        read, unless `progress` or an option that shapes only them is given.
        """
        view = self._view(row, label)
        shares, error = self._contributions(view)
        usual = view.usual[:, view.column]
        known: dict[str, Any] = {
            "black_box_prediction": view.prediction,
            "label": view.label,
            "output_name": view.names[view.column],
            "scale": view.scale,
            "decision": view.name_of(view.decision),
            "base_value": float(usual.mean()),
            "contributions": shares,
            "standard_error": error,
            "digits": digits_for(view.prediction, float(usual.std())),
            "preset": self._preset,
            "neighbourhood": self._neighbourhood,
            "kernel": self._kernel,
            "about": "",
        }
        leading = [name for name, share in shares.items() if share][:MOST_REASONS]
        formulas = partial(self._formulas, leading, progress)
        asked = (progress, vary, to, self._taste, self._max_size)
        plain = self._neighbourhood == "possible" and self._preset == "default"
        if plain and all(each is None for each in asked) and self._is_unchanged():
            # Only the row is kept meanwhile, since a view holds a copy of the background.
            later = partial(self._later, deepcopy(row), label, view.decision, known["digits"])
            parts = partial(later, self._changes), partial(later, formulas)
            values = {name: view.near.text(name) for name in leading}
            return Explanation.deferred(known, values, *parts)
        changes = self._changes(view, known["digits"], vary, to)
        near = self._view(row, label, self._neighbourhood)
        return Explanation(**known, **changes, **formulas(near, known["digits"]))

    def _later(
        self, row: Any, label: int | str | None, decision: int, digits: int, part: Any
    ) -> Any:
        if self._is_unchanged() and (view := self._view(row, label)).decision == decision:
            return part(view, digits)
        raise PlainfitError(
            "The model has changed since this row was explained; explain it again, and read or "
            "save the explanation before you refit the model."
        )

    def _is_unchanged(self) -> bool:
        """Whether the model still gives the outputs that it first gave for the background."""
        usual = self._usual
        now = self._black_box(usual.rows[:_PROBED_ROWS])
        then = usual.outputs[:_PROBED_ROWS]
        return now.shape == then.shape and np.allclose(now, then, 1e-6, 1e-6 * usual.outputs.std())

    def _changes(
        self, view: View, digits: int, vary: Vary = None, to: Any = None
    ) -> dict[str, Any]:
        goal, moves = view.goal(to), Moves(view.near, vary, self._relations)
        # A small number that never reaches a half may be no chance at all.
        undecided = to is None and not view.surely_decides and not np.ptp(view.usual_decisions)
        if goal is None or undecided or view.already_meets(goal):
            return {"goal": "", "changes": (), "held_fixed": (), "limits": ()}
        rows = find_counterfactuals(view, goal, moves, _CHANGES)
        return {
            "goal": goal.text,
            "changes": describe_changes(view, moves, rows, digits),
            "held_fixed": moves.held_fixed,
            "limits": moves.limits,
        }

    def _formulas(
        self, leading: list[str], progress: OnProgress | None, view: View, digits: int
    ) -> dict[str, Any]:
        from plainfit.explain.presets import default, paper

        # A new generator each time, so that an explanation does not depend on earlier ones.
        rng, near = np.random.default_rng(self._seed), view.near
        if self._preset == "paper":
            samples = near.draw(paper.SAMPLES, rng, independent)
        else:
            count = default.POSSIBLE_SAMPLES if near.possible else default.SAMPLES
            samples = near.draw(count, rng, for_fitting)
        target = view.predict(samples.frame)
        fresh = near.draw(_FRESH_SAMPLES, rng, orthogonal)
        judge = Judge(near, fresh, view.predict(fresh.frame), partial(self._readability, near))
        found = self._find(near, samples, target, rng, progress or (lambda share: None))
        if near.possible:
            agrees = partial(_agrees, view, digits)
            found = found.changed(lambda tree: samples.through(tree, view.prediction, agrees))
        shown, front, alternatives = judge.judge(found)
        stability = judge.stability(found.ranked, len(shown.features))
        named = [name for entry in (*front, *alternatives) for name in entry.features]
        return vars(shown) | {
            "row": {name: near.text(name) for name in (*named, *leading)},
            "stability": stability,
            "front": front,
            "alternatives": alternatives,
            "curves": trace(view, shown.formula, {}, self._relations).curves,
            "notes": judge.notes(shown, stability),
        }

    def counterfactuals(
        self,
        row: Any,
        vary: Vary = None,
        to: Any = None,
        count: int = _CHANGES,
        *,
        label: int | str | None = None,
    ) -> pd.DataFrame:
        """Up to `count` different rows that the model treats otherwise, least changed first.

        `vary` lists the features that may change, or maps each to None, "up", "down", a low and a
        high, or the levels that it may take. `to` is a class, or a low and a high for the output,
        of which either may be None. If there is no such row, the frame is empty, with a warning.
        """
        check_count("count", count, 1, 100)
        view = self._view(row, label)
        moves, goal = Moves(view.near, vary, self._relations), view.goal(to)
        if goal is None:
            raise wanted_range(to)
        if view.already_meets(goal):
            rows, lack = view.near.background[:, :0], f"is needed to {goal.text}"
        else:
            rows = find_counterfactuals(view, goal, moves, count)
            fixed = f", with {some_of(moves.held_fixed)} held fixed" * bool(moves.held_fixed)
            lack = f"was found that would {goal.text}{fixed}"
        if not rows.size:
            warnings.warn(f"No change {lack}.", PlainfitWarning, stacklevel=2)
        found: pd.DataFrame = like(view.near.frame(rows), self._example)
        return found

    def explain_rows(
        self,
        frame: Any,
        label: int | str | None = None,
        *,
        reasons: int = 3,
        progress: OnProgress | None = None,
        n_jobs: int = 1,
    ) -> pd.DataFrame:
        """Each row's prediction and leading contributions, as `explain` gives them."""
        from joblib import Parallel, delayed

        check_count("reasons", reasons, 1)
        if not (isinstance(n_jobs, Integral) and n_jobs < 0):  # -2 is all cores but one.
            check_count("n_jobs", n_jobs, 1)
        if np.ndim(frame := to_pandas(frame)) != 2:
            raise PlainfitError("Give the rows to explain as a table.")
        named = isinstance(frame, pd.DataFrame)
        rows = (frame.iloc[[at]] for at in range(len(frame))) if named else frame
        lines = []
        _ = self._usual  # once, before the threads begin
        work = Parallel(n_jobs, prefer="threads", return_as="generator")
        for line in work(delayed(self._leading)(row, label, reasons) for row in rows):
            lines.append(line)
            if progress:
                progress(len(lines) / len(frame))
        kinds = ("reason", "value", "contribution")
        columns = [f"{kind}_{at + 1}" for at in range(reasons) for kind in kinds]
        index = frame.index if named else None
        return pd.DataFrame(lines, index, ["output", "prediction", "base_value", *columns])

    def explain_model(
        self, label: int | str | None = None, *, progress: OnProgress | None = None
    ) -> ModelExplanation:
        """By default of the second of two classes, or else the one most often predicted."""
        if self._preset == "paper":
            raise PlainfitError("The paper preset explains only single rows; use the default one.")
        view = self._view(self._usual.rows.iloc[[0]], label)
        if label is None and view.names[1:]:
            chosen = view.usual_decisions if view.classes else view.usual.argmax(axis=1)
            label = int(np.bincount(chosen).argmax()) if view.names[2:] else 1
            view = View(self._black_box, view.near, label, self._usual)
        rng = np.random.default_rng(self._seed)
        find = partial(self._find, view.near, rng=rng, progress=lambda share: None, whole=True)
        return explain_whole(view, find, rng, progress or (lambda share: None))

    def what_if(
        self,
        row: Any,
        formula: Formula,
        changes: Mapping[str, Any] | None = None,
        label: int | str | None = None,
        *,
        features: Sequence[str] | None = None,
    ) -> WhatIf:
        """Both predictions and the decision for the row with any of its features changed.

        The curves go through there, for the given `features` or else the formula's.
        """
        view = self._view(row, label, self._neighbourhood)
        return trace(view, formula, changes or {}, self._relations, features)

    @cached_property
    def _asked(self) -> tuple[Background, Usual]:
        """The background, without its rows that have gaps if the model takes none."""
        given = self._given
        try:
            outputs = self._black_box(given.frame)
        except PlainfitError:
            if not 2 <= len(whole := given.frame.dropna()) < len(given.frame):
                raise
            given = Background(whole if given.is_frame else whole.to_numpy())
            outputs = self._black_box(given.frame)
        return given, Usual(self._black_box, given.frame, outputs)

    @property
    def _usual(self) -> Usual:
        return self._asked[1]

    @cached_property
    def _relations(self) -> list[Relation]:
        return find_relations(self._near(self._usual.rows.iloc[[0]], "possible"))

    def _near(self, row: Any, kind: str) -> Neighbourhood:
        return Neighbourhood(self._asked[0], row, kind, self._kernel)

    def _view(self, row: Any, label: int | str | None, kind: str = "possible") -> View:
        return View(self._black_box, self._near(row, kind), label, self._usual)

    def _contributions(self, view: View) -> tuple[dict[str, float], float]:
        found, error = contributions(view, view.near.own, np.random.default_rng([self._seed, 1]))
        pairs = zip(view.near.places, found.tolist(), strict=True)
        return dict(sorted(pairs, key=lambda pair: -abs(pair[1]))), error

    def _leading(self, row: Any, label: int | str | None, reasons: int) -> list[Any]:
        view = self._view(row, label)
        line = [view.names[view.column], view.prediction, view.usual[:, view.column].mean()]
        for name, share in list(self._contributions(view)[0].items())[:reasons]:
            line += [name, view.near.text(name), share] if share else []
        return line + [None] * (3 + 3 * reasons - len(line))

    def _find(
        self,
        near: Neighbourhood,
        samples: Samples,
        target: Floats,
        rng: np.random.Generator,
        progress: OnProgress,
        whole: bool = False,
    ) -> Found:
        from plainfit.explain.presets import default, paper

        if is_flat(target):
            return Found(Number(float(f"{target[0]:.13g}")))
        if self._preset == "paper":
            tree = paper.evolve(
                near, samples, target, self._seed, paper.GENERATIONS, lambda s: progress(0.85 * s)
            )
            return Found(tree)
        progress(0.25)
        taste = None if self._taste is None else partial(self._readability, near)
        limits = self._max_features, self._max_size
        return default.Finder(near, samples, target, *limits, taste, whole).find(rng, progress)

    def _readability(self, near: Neighbourhood, trees: Sequence[Node]) -> Floats:
        taste: Any = self._taste

        def scorer(formulas: Sequence[Formula]) -> tuple[Any, int]:
            if hasattr(taste, "score"):
                return taste.score(formulas), 0
            each = taste if callable(taste) else phi if taste == "phi" else lambda f: -f.size
            return list(map(each, formulas)), 0

        return np.array(checked_scores(scorer, list(map(near.formula, trees)))[0] if trees else [])


def _agrees(view: View, digits: int, value: float) -> bool:
    """With the model's output for the row: as printed, and on which side of the threshold."""
    both, edge = (value, view.prediction), view.threshold
    same_side = edge is None or np.sign(both[0] - edge) == np.sign(both[1] - edge)
    return same_side and figure(both[0], digits) == figure(both[1], digits)
