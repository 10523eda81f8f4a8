"""Fits formulas to a black box near one row, and judges them on samples that they never saw."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.explain.neighbourhood import KERNELS, draw
from plainfit.formula import Formula
from plainfit.formula.inputs import as_frame, find_column
from plainfit.formula.operators import Floats
from plainfit.search import Problem, SearchSettings
from plainfit.search.rows import Rows
from plainfit.search.settings import check_count
from plainfit.taste import simulated

# Thresholds suit tree models, and none of these has a pole that a fresh sample could hit.
_OPERATORS = ("+", "-", "*", "square", "max", "min", ">")
_SAMPLES, _FRESH_SAMPLES, _SLICES = 2500, 5000, 10
_LOW_FIDELITY = 0.5


class Scores(Protocol):
    def score(self, formulas: Sequence[Formula], /) -> Any: ...


@dataclass(frozen=True)
class Alternative:
    formula: Formula
    readability: float
    fidelity: float


@dataclass(frozen=True)
class Explanation:
    formula: Formula
    fidelity: float  # Weighted R2 against the black box, on fresh samples.
    alternatives: tuple[Alternative, ...]  # The rest of the front, most readable first.
    label: int | None  # The column explained, if the black box gives several.
    black_box_prediction: float
    formula_prediction: float
    notes: tuple[str, ...]


class Explainer:
    """`black_box` maps rows like those of `background` to a number, or one for each class.

    `taste` is a Taste or anything else with its `score`, "size", "phi", or a function of a formula.
    """

    def __init__(
        self,
        black_box: Callable[[Any], Any],
        background: Any,
        *,
        neighbourhood: str = "continuous",
        kernel: str = "root",
        max_features: int | None = 5,
        max_size: int | None = None,
        taste: Scores | Callable[[Formula], float] | str | None = None,
        preset: str = "default",
        random_state: int | None = 0,
    ) -> None:
        _check_choice("preset", preset, ["default"])
        _check_choice("neighbourhood", neighbourhood, ["continuous"])
        _check_choice("kernel", kernel, list(KERNELS))
        if not (taste is None or callable(taste) or hasattr(taste, "score")):
            _check_choice("taste", taste, ["size", "phi"])
        if max_features is not None:
            check_count("max_features", max_features, 1)
        self._seed = secrets.randbits(32) if random_state is None else random_state
        check_count("random_state", self._seed, 0)
        if not callable(black_box):
            raise PlainfitError("Give the black box as a function, such as model.predict.")
        if np.ndim(background) != 2 or min(np.shape(background)) < 1 or len(background) < 2:
            raise PlainfitError("Give a table of at least two rows as the background.")
        self._takes_frames = isinstance(background, pd.DataFrame)
        frame = pd.DataFrame(background, copy=True)
        self._background = frame if self._takes_frames else frame.add_prefix("x")
        self._black_box, self._kernel, self._taste = black_box, kernel, taste
        self._settings = SearchSettings(
            _OPERATORS, 40 if max_size is None else max_size, max_variables=max_features
        )

    def explain(self, row: Any, label: int | None = None) -> Explanation:
        """`label` is a column of the black box's output: by default the largest at this row."""
        from plainfit.search import Search

        # A new generator each time, so that an explanation does not depend on earlier ones.
        rng = np.random.default_rng(self._seed)
        own = self._as_row(row)
        samples, weights = draw(self._background, own, _SAMPLES, self._kernel, rng)
        outputs = self._outputs(samples)
        column = int(outputs[0].argmax()) if label is None else label
        check_count("label", column, 0)
        if column >= outputs.shape[1]:
            raise PlainfitError(f"Set label to a column of the output, below {outputs.shape[1]}.")
        target = outputs[:, column]
        problem = Problem(samples, target, self._settings, seed=self._seed, sample_weight=weights)
        search, scorer = Search(problem, seed=self._seed), self._score if self._taste else None
        for _ in range(_SLICES):
            if scorer:
                search.steer(scorer)
            search.advance()
        front = search.front(scorer)

        fresh, weights = draw(self._background, own, _FRESH_SAMPLES + 1, self._kernel, rng)
        judge = Rows(np.arange(_FRESH_SAMPLES), self._outputs(fresh)[1:, column], weights[1:])
        judged = [
            Alternative(e.formula, e.readability, float(judge.r2(e.formula.evaluate(fresh)[1:])))
            for e in front.entries
        ]
        chosen = judged.pop(front.recommended)
        return Explanation(
            chosen.formula,
            chosen.fidelity,
            tuple(judged),
            column if outputs.shape[1] > 1 else None,
            float(target[0]),
            float(chosen.formula.evaluate(samples.iloc[:1])[0]),
            _notes(chosen.fidelity, own),
        )

    def _as_row(self, row: Any) -> pd.DataFrame:
        names = self._background.columns
        if not isinstance(row, pd.DataFrame | pd.Series | Mapping):
            values = np.array(row, object).ravel()
            if len(values) != len(names):
                raise PlainfitError(f"Give the row {len(names)} values, not {len(values)}.")
            row = dict(zip(names, values, strict=True))
        frame = as_frame(row)
        if len(frame) != 1:
            raise PlainfitError(f"Give one row to explain, not {len(frame)}.")
        return pd.DataFrame({name: find_column(frame, str(name)) for name in names})

    def _outputs(self, samples: pd.DataFrame) -> Floats:
        raw = np.asarray(self._black_box(samples.copy() if self._takes_frames else samples.values))
        if raw.dtype.kind not in "biuf" or raw.ndim not in (1, 2) or len(raw) != len(samples):
            raise PlainfitError(
                "The black box must give numbers for each row; for a classifier, "
                "pass predict_proba."
            )
        if not np.isfinite(raw).all():
            raise PlainfitError("The black box is undefined near this row; make it give numbers.")
        return raw.astype(float).reshape(len(samples), -1)

    def _score(self, formulas: Sequence[Formula]) -> tuple[Sequence[float], int]:
        taste: Any = self._taste
        if hasattr(taste, "score"):
            return taste.score(formulas), 0
        return list(
            map(getattr(simulated, taste) if isinstance(taste, str) else taste, formulas)
        ), 0


def _check_choice(option: str, value: object, choices: list[str]) -> None:
    if value not in choices:
        raise PlainfitError(f"Set {option} to {' or '.join(map(repr, choices))}, not {value!r}.")


def _notes(fidelity: float, row: pd.DataFrame) -> tuple[str, ...]:
    notes = [f"{name!r} is missing in this row." for name in row.columns[row.iloc[0].isna()]]
    if not fidelity >= _LOW_FIDELITY:
        notes.append(
            f"The fidelity is only {fidelity:.2f}, so this formula misses most of what the "
            "black box does near this row."
        )
    return tuple(notes)
