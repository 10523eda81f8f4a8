"""Explains a black box: for one row, for many, and as a whole."""

import secrets
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np
import pandas as pd

from plainfit.errors import Option, PlainfitError, PlainfitWarning
from plainfit.explain.counterfactuals import describe_changes, find_counterfactuals
from plainfit.explain.explanation import MOST_REASONS, Explanation
from plainfit.explain.judging import Found, Judge, is_flat
from plainfit.explain.models.predictor import Predictor
from plainfit.explain.models.view import View, wanted_range
from plainfit.explain.moves import Moves, Vary
from plainfit.explain.parts import WhatIf
from plainfit.explain.reasons import shares
from plainfit.explain.sampling.background import Background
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
from plainfit.search.scorer import checked_scores

PRESETS = ("default", "paper")
_FRESH_SAMPLES = 4096
_CHANGES = 3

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
    method, `label` is a column of the output, or a class's name; by default the row's largest.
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
        """`vary` and `to` are as in `counterfactuals`."""
        from plainfit.explain.presets import default, paper

        # A new generator each time, so that an explanation does not depend on earlier ones.
        rng, progress = np.random.default_rng(self._seed), progress or (lambda share: None)
        near = self._near(row, self._neighbourhood)
        moves = Moves(near, vary)
        if self._preset == "paper":
            samples = near.draw(paper.SAMPLES, rng, independent)
        else:
            count = default.POSSIBLE_SAMPLES if near.possible else default.SAMPLES
            samples = near.draw(count, rng, for_fitting)
        view = self._view(near, label, samples.frame)
        target = view.first[:, view.column]
        fresh = near.draw(_FRESH_SAMPLES, rng, orthogonal)
        judge = Judge(near, fresh, view.predict(fresh.frame), partial(self._readability, near))
        digits, goal = digits_for(view.prediction, float(target.std())), view.goal(to)
        found = self._find(near, samples, target, rng, progress)
        if near.possible:
            agrees = partial(_agrees, view, digits)
            found = found.changed(lambda tree: samples.through(tree, view.prediction, agrees))
        shown, front, alternatives = judge.judge(found)
        stability = judge.stability(found.ranked, len(shown.features))
        progress(0.85)
        contributions = self._contributions(view)
        # A small number that never reaches a half may be no chance at all.
        undecided = to is None and view.scale == "value" and not np.ptp(view.decide(view.usual))
        if undecided or (goal and goal.margin(view.first[:1])[0] > 0):
            goal = None
        others = find_counterfactuals(view, goal, moves, _CHANGES) if goal else np.zeros((0, 0))
        named = [name for entry in (*front, *alternatives) for name in entry.features]
        named += [name for name, share in contributions.items() if share][:MOST_REASONS]
        return Explanation(
            **vars(shown),
            black_box_prediction=view.prediction,
            label=view.label,
            output_name=view.names[view.column],
            scale=view.scale,
            base_value=float(view.usual[:, view.column].mean()),
            contributions=contributions,
            goal=goal.text if goal else "",
            changes=describe_changes(view, others, digits),
            stability=stability,
            front=front,
            alternatives=alternatives,
            curves=trace(near, shown.formula, {}, view.predict).curves,
            row={name: near.text(name) for name in named},
            notes=judge.notes(shown, stability),
            digits=digits,
            preset=self._preset,
            neighbourhood=self._neighbourhood,
            kernel=self._kernel,
        )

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
        view = self._view(self._near(row), label)
        moves, goal = Moves(view.near, vary), view.goal(to)
        if goal is None:
            raise wanted_range(to)
        met = goal.margin(view.first)[0] > 0
        rows = (
            view.near.background[:, :0] if met else find_counterfactuals(view, goal, moves, count)
        )
        if not rows.size:
            lack = "is needed to" if met else "was found that would"
            warnings.warn(f"No change {lack} {goal.text}.", PlainfitWarning, stacklevel=2)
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
        if n_jobs != -1:
            check_count("n_jobs", n_jobs, 1)
        if np.ndim(frame := to_pandas(frame)) != 2:
            raise PlainfitError("Give the rows to explain as a table.")
        named = isinstance(frame, pd.DataFrame)
        rows = (frame.iloc[[at]] for at in range(len(frame))) if named else frame
        lines = []
        self._usual()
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
        usual, rng = self._usual(), np.random.default_rng(self._seed)
        if label is None:
            label = 1 if usual.shape[1] == 2 else int(np.bincount(usual.argmax(axis=1)).argmax())
        near = self._near(self._background.frame.iloc[[0]])
        find = partial(self._find, near, rng=rng, progress=lambda share: None, whole=True)
        return explain_whole(self._view(near, label), find, rng, progress or (lambda share: None))

    def what_if(
        self,
        row: Any,
        formula: Formula,
        changes: Mapping[str, float | str] | None = None,
        label: int | str | None = None,
    ) -> WhatIf:
        """Both predictions for the row with some features changed, and curves through there."""
        view = self._view(self._near(row, self._neighbourhood), label)
        return trace(view.near, formula, changes or {}, view.predict)

    @cached_property
    def _background(self) -> Background:
        """Without its rows that have gaps, if the model takes none."""
        given = self._given
        if 2 <= len(whole := given.frame.dropna()) < len(given.frame):
            try:
                self._black_box(given.frame)
            except PlainfitError:
                return Background(whole if given.is_frame else whole.to_numpy())
        return given

    @cached_property
    def _outputs(self) -> Floats:
        return self._black_box(self._background.frame)

    def _usual(self) -> Floats:
        return self._outputs

    def _near(self, row: Any, kind: str = "possible") -> Neighbourhood:
        return Neighbourhood(self._background, row, kind, self._kernel)

    def _view(
        self, near: Neighbourhood, label: int | str | None, rows: pd.DataFrame | None = None
    ) -> View:
        return View(self._black_box, near, label, self._usual, rows)

    def _contributions(self, view: View) -> dict[str, float]:
        found = shares(view, view.near.own, np.random.default_rng([self._seed, 1]))
        pairs = zip(view.near.places, found.tolist(), strict=True)
        return dict(sorted(pairs, key=lambda pair: -abs(pair[1])))

    def _leading(self, row: Any, label: int | str | None, reasons: int) -> list[Any]:
        view = self._view(self._near(row), label)
        line = [view.names[view.column], view.prediction, view.usual[:, view.column].mean()]
        for name, share in list(self._contributions(view).items())[:reasons]:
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
