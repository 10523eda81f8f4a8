"""A random forest, trained on a table, and the explanation of its rows. All of this blocks."""

import pandas as pd
from plainfit.explain.forest import train_forest

from plainfit.explain import Explainer
from plainfit.runtime.formulas import to_wire
from plainfit.runtime.kernels import load_kernels
from plainfit.runtime.scorer import RemoteScorer
from plainfit.v1.explainer_pb2 import Explanation


class TrainedForest:
    def __init__(self, X: pd.DataFrame, y: "pd.Series[float]", seed: int) -> None:
        load_kernels()
        self._X = X
        self._seed = seed
        self._predict = train_forest(X, y, seed)

    def explain(self, row: int, scorer: RemoteScorer | None) -> Explanation:
        raise NotImplementedError
