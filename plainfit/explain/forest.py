"""A random forest on a raw table, as a black box to explain."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from plainfit.formula.inputs import leaf_values
from plainfit.formula.operators import Floats
from plainfit.search import Problem, SearchSettings

_TREES = 100
_MOST_ROWS = 5000  # For each tree, which bounds the time and memory on a large table.


def train_forest(X: pd.DataFrame, y: ArrayLike, seed: int) -> Callable[[pd.DataFrame], Floats]:
    """A function from raw rows to predictions. Text and gaps are read as a formula reads them."""
    from sklearn.ensemble import RandomForestRegressor

    problem = Problem(X, y, SearchSettings(validation_fraction=0), seed=seed)
    leaves, seen, train = problem.inputs.leaves, problem.inputs.seen, problem.train

    def design(table: pd.DataFrame) -> Floats:
        columns = [leaf_values(leaf, table, seen) for leaf in leaves]
        return np.column_stack(columns or [np.zeros(len(table))])

    forest = RandomForestRegressor(
        _TREES, max_samples=min(len(train), _MOST_ROWS), random_state=seed % 2**32
    )
    forest.fit(design(X.iloc[train.positions]), train.target, train.weights)
    return lambda table: forest.predict(design(table))
