"""Fits formulas to a black box near one row, and judges them on samples that they never saw."""

import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np

from plainfit.errors import PlainfitError
from plainfit.explain.explanation import Explanation
from plainfit.explain.judging import Found, Judge, is_flat
from plainfit.explain.models.predictor import Predictor
from plainfit.explain.parts import WhatIf
from plainfit.explain.sampling.background import Background
from plainfit.explain.sampling.neighbourhood import KERNELS, NEIGHBOURHOODS, Neighbourhood, Samples
from plainfit.explain.sampling.spreading import for_fitting, independent, orthogonal
from plainfit.explain.what_if import trace
from plainfit.formula import Formula
from plainfit.formula.operators import Floats
from plainfit.formula.phi import phi
from plainfit.formula.tree import Node, Number
from plainfit.problem.options import check_count
from plainfit.search.kernel.layout import MAX_SIZE
from plainfit.search.scorer import checked_scores

PRESETS = ("default", "paper")
_FRESH_SAMPLES = 4096


class Scores(Protocol):
    def score(self, formulas: Sequence[Formula], /) -> Any: ...


def check_options(
    preset: str, neighbourhood: str, kernel: str, max_features: int | None, max_size: int | None
) -> None:
    _check_choice("preset", preset, PRESETS)
    _check_choice("neighbourhood", neighbourhood, NEIGHBOURHOODS)
    _check_choice("kernel", kernel, KERNELS)
    if max_features is not None:
        check_count("max_features", max_features, 1)
    if max_size is not None:
        check_count("max_size", max_size, 1, MAX_SIZE)
        if preset == "paper":
            raise PlainfitError("The paper preset limits only a tree's depth; leave max_size out.")


class Explainer:
    """`black_box` maps rows like those of `background` to a number, or one for each class.

    `taste` is a Taste or anything else with its `score`, "size", "phi", or a function of a formula.
    """

    def __init__(
        self,
        black_box: Any,
        background: Any,
        *,
        neighbourhood: str = "continuous",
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
            _check_choice("taste", taste, ["size", "phi"])
        if preset == "paper" and taste is not None:
            raise PlainfitError("The paper preset follows no taste; use the default preset.")
        self._seed = secrets.randbits(32) if random_state is None else random_state
        check_count("random_state", self._seed, 0)
        self._background = Background(background)
        self._black_box = Predictor.of(black_box, self._background.is_frame).like(background)
        if output_names is not None:
            self._black_box = self._black_box.named(output_names)
        self._neighbourhood, self._kernel, self._preset = neighbourhood, kernel, preset
        self._max_features, self._max_size, self._taste = max_features, max_size, taste

    def explain(
        self,
        row: Any,
        label: int | str | None = None,
        *,
        progress: Callable[[float], None] | None = None,
    ) -> Explanation:
        """`label` is a column of the output, or a class's name; by default the row's largest.

        `progress` is called now and then with the share of the work that is done.
        """
        from plainfit.explain.presets import default, paper

        # A new generator each time, so that an explanation does not depend on earlier ones.
        rng = np.random.default_rng(self._seed)
        near, published = self._near(row), self._preset == "paper"
        samples = near.draw(
            paper.SAMPLES if published else default.SAMPLES,
            rng,
            independent if published else for_fitting,
        )
        outputs = self._black_box(samples.frame)
        column, width = self._black_box.column(outputs, label), outputs.shape[1]
        target = outputs[:, column]

        def predict(rows: Any) -> Floats:
            return self._black_box(rows, width)[:, column]

        fresh = near.draw(_FRESH_SAMPLES, rng, orthogonal)
        judge = Judge(near, fresh, predict(fresh.frame), partial(self._readability, near))
        found = self._find(near, samples, target, rng, progress or (lambda share: None))
        shown, front, alternatives = judge.judge(found)
        used = [f for entry in (*front, *alternatives) for f in near.used(entry.formula)]
        stability = judge.stability(found.ranked, len(shown.features))
        names, scale = self._black_box.describe(outputs)
        return Explanation(
            **vars(shown),
            black_box_prediction=float(target[0]),
            label=column if width > 1 else None,
            output_name=names[column],
            scale=scale,
            stability=stability,
            front=front,
            alternatives=alternatives,
            curves=trace(near, shown.formula, {}, predict).curves,
            row={feature.name: feature.text(feature.own) for feature in used},
            notes=judge.notes(shown, stability),
            preset=self._preset,
            neighbourhood=self._neighbourhood,
            kernel=self._kernel,
        )

    def what_if(
        self,
        row: Any,
        formula: Formula,
        changes: Mapping[str, float | str] | None = None,
        label: int | str | None = None,
    ) -> WhatIf:
        """Both predictions for the row with some features changed, and curves through there."""
        near = self._near(row)
        own = self._black_box(near.frame(np.array([[feature.own] for feature in near.features])))
        column = self._black_box.column(own, label)
        return trace(
            near, formula, changes or {}, lambda rows: self._black_box(rows, own.size)[:, column]
        )

    def _near(self, row: Any) -> Neighbourhood:
        return Neighbourhood(self._background, row, self._neighbourhood, self._kernel)

    def _find(
        self,
        near: Neighbourhood,
        samples: Samples,
        target: Floats,
        rng: np.random.Generator,
        progress: Callable[[float], None],
    ) -> Found:
        from plainfit.explain.presets import default, paper

        if is_flat(target):
            return Found(Number(float(f"{target[0]:.13g}")))
        if self._preset == "paper":
            return Found(
                paper.evolve(near, samples, target, self._seed, paper.GENERATIONS, progress)
            )
        progress(0.25)
        taste = None if self._taste is None else partial(self._readability, near)
        finder = default.Finder(near, samples, target, self._max_features, self._max_size, taste)
        return finder.find(rng, progress)

    def _readability(self, near: Neighbourhood, trees: Sequence[Node]) -> Floats:
        taste: Any = self._taste

        def scorer(formulas: Sequence[Formula]) -> tuple[Any, int]:
            if hasattr(taste, "score"):
                return taste.score(formulas), 0
            each = taste if callable(taste) else phi if taste == "phi" else lambda f: -f.size
            return list(map(each, formulas)), 0

        return np.array(checked_scores(scorer, list(map(near.formula, trees)))[0] if trees else [])


def _check_choice(option: str, value: object, choices: Iterable[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise PlainfitError(f"Set {option} to {' or '.join(map(repr, choices))}, not {value!r}.")
