"""A random forest, trained on a table, and the explanation of its rows. All of this blocks."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from plainfit.explain import Explainer
from plainfit.explain.forest import train_forest
from plainfit.formula import Formula
from plainfit.runtime.formulas import to_wire
from plainfit.runtime.kernels import load_kernels
from plainfit.runtime.scorer import RemoteScorer
from plainfit.v1.explainer_pb2 import Explanation


@dataclass(frozen=True)
class _RemoteTaste:
    scorer: RemoteScorer

    def score(self, formulas: Sequence[Formula]) -> list[float]:
        return self.scorer(formulas)[0]


class TrainedForest:
    def __init__(self, X: pd.DataFrame, y: "pd.Series[float]", seed: int) -> None:
        load_kernels()
        self._X = X
        self._seed = seed
        self._predict = train_forest(X, y, seed)

    def explain(self, row: int, scorer: RemoteScorer | None) -> Explanation:
        taste = _RemoteTaste(scorer) if scorer else None
        explainer = Explainer(self._predict, self._X, taste=taste, random_state=self._seed)
        found = explainer.explain(self._X.iloc[[row]])
        return Explanation(
            formula=to_wire(found.formula),
            fidelity=found.fidelity,
            black_box_prediction=found.black_box_prediction,
            formula_prediction=found.formula_prediction,
            notes=found.notes,
        )
