"""A random forest or gradient boosting on a raw table, as a black box to explain."""

import math
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from plainfit.errors import PlainfitError
from plainfit.explain.models.predictor import Facts, Predictor
from plainfit.explain.sampling.background import check_width
from plainfit.formula.inputs import as_levels, leaf_values
from plainfit.formula.operators import Floats
from plainfit.problem.building import build_problem
from plainfit.problem.losses import Loss
from plainfit.problem.settings import SearchSettings

KINDS = {"forest": "random forest", "boosting": "gradient boosting"}
MAX_CLASSES = 50
_TREES = 100
# These bound the time and memory on a large table.
_MOST_CELLS, _MOST_ROWS, _ROWS_PER_TREE, _COLUMNS_PER_SPLIT = 4_000_000, 20_000, 5000, 30


def class_codes(y: pd.Series, classify: bool) -> tuple[Floats, list[str]]:
    """Text and booleans are always classes. Numbers are, with `classify`; else none are named."""
    if not classify and y.dtype.kind in "iuf":
        return y.to_numpy(float, na_value=np.nan), []
    codes, levels = as_levels(y)
    if not 2 <= len(levels) <= MAX_CLASSES:
        raise PlainfitError(
            f"The target {y.name!r} has {len(levels):,} different values; "
            f"choose one with 2 to {MAX_CLASSES} classes."
        )
    return np.append(np.argsort(np.argsort(levels)), np.nan)[codes], sorted(levels)


class TrainedModel(Predictor):
    """Maps raw rows to predictions. Text and gaps are read as a formula reads them."""

    def __init__(
        self, X: pd.DataFrame, y: pd.Series, kind: str, *, classify: bool, seed: int
    ) -> None:
        check_width(X.shape[1])
        target, levels = class_codes(y, classify)
        settings = SearchSettings(validation_fraction=0.2, cross_validated=False)
        problem = build_problem(X, pd.Series(target, name=y.name), settings, seed=seed)
        self._leaves, self._seen = problem.inputs.leaves, problem.inputs.seen
        most = min(_MOST_ROWS, _MOST_CELLS // (1 + len(self._leaves)))
        train, held = problem.train.sample(most), problem.holdout[:most]
        design = self._design(X.iloc[train.positions])
        self._model = _untrained(kind, bool(levels), design.shape, seed % 2**32)
        with threadpool_limits(1, "openmp"):
            self._model.fit(design, train.target, train.weights)
        seen = self._model.classes_.astype(int) if levels else []
        outputs = tuple(levels[code] for code in seen) or (str(y.name),)
        scale = "probability" if levels else "value"
        super().__init__(self._predict, Facts(KINDS[kind], outputs=outputs, scale=scale))
        if levels and len(seen) < 2:
            raise PlainfitError(f"Too few rows differ in {y.name!r} to learn from; add more.")
        self.held_out_rows = int(held.weights.sum())
        self.score = math.nan  # on the held-out rows: accuracy for classes, and else R2
        if len(held):
            predicted = self._predict(X.iloc[held.positions])
            self.score = (
                float(np.average(seen[predicted.argmax(axis=1)] == held.target, None, held.weights))
                if levels
                else Loss().score(held, predicted)
            )

    def _predict(self, rows: pd.DataFrame) -> Floats:
        predict = self._model.predict_proba if self.classes else self._model.predict
        with threadpool_limits(1, "openmp"):
            return np.asarray(predict(self._design(rows)), float)

    def _design(self, rows: pd.DataFrame) -> Floats:
        columns = [leaf_values(leaf, rows, self._seen) for leaf in self._leaves]
        # A forest holds its inputs in single precision.
        return np.column_stack(columns or [np.zeros(len(rows))]).clip(-1e30, 1e30)


def _untrained(kind: str, classes: bool, shape: tuple[int, ...], seed: int) -> Any:
    from sklearn import ensemble

    rows, columns = shape
    per_split = min(columns, max(_COLUMNS_PER_SPLIT, math.isqrt(columns)))
    if kind == "boosting":
        boosting = (
            ensemble.HistGradientBoostingClassifier
            if classes
            else ensemble.HistGradientBoostingRegressor
        )
        return boosting(
            max_iter=_TREES,
            min_samples_leaf=int(np.clip(rows // 20, 1, 20)),
            max_features=per_split / columns,
            early_stopping=False,
            random_state=seed,
        )
    forest = ensemble.RandomForestClassifier if classes else ensemble.RandomForestRegressor
    return forest(
        _TREES,
        max_features="sqrt" if classes else per_split,
        max_samples=min(rows, _ROWS_PER_TREE),
        random_state=seed,
    )
