"""The data sets of the explanation benchmarks, and the real `lime` package at its best."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lime.lime_tabular import LimeTabularExplainer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge

from plainfit.formula.operators import Floats

SETS = (
    *("penguins", "bcw", "wine", "segmentation", "kc2"),
    *("spf", "ionosphere", "dermatology", "madelon"),
)
LIME_FEATURES = 10


@dataclass(frozen=True)
class Case:
    name: str
    X: pd.DataFrame
    forest: Any

    def predict(self, values: Floats) -> Floats:
        return np.asarray(self.forest.predict_proba(pd.DataFrame(values, columns=self.X.columns)))

    def limits(self, binary: bool) -> dict[str, Any]:
        """Plainfit's: LIME's features if binary, and else half of them and its formula's size."""
        count = min(LIME_FEATURES, self.X.shape[1])
        if binary:
            return {"max_features": count, "max_size": None}
        return {"max_features": max(2, count // 2), "max_size": 4 * count + 1}


def cases(folder: Path, names: list[str], seed: int) -> Iterator[Case]:
    """Each set with a forest of 100 trees. LIME takes no gaps, so medians fill them."""
    for name in names:
        table = pd.read_csv(next(folder.glob(f"{name}.csv*")))
        X = table.iloc[:, :-1].astype(float)
        X = X.fillna(X.median()).loc[:, X.nunique() > 1]
        yield Case(
            name, X, RandomForestClassifier(100, random_state=seed).fit(X, table.iloc[:, -1])
        )


def selections(case: Case) -> list[str]:
    """LIME's ways to choose features. Forward selection takes too long on hundreds."""
    return ["lasso_path", "highest_weights", *["forward_selection"] * (case.X.shape[1] < 100)]


class Lime:
    """Centred on the row, with its default 5,000 samples and root kernel."""

    def __init__(self, case: Case, binary: bool, seed: int, selection: str = "lasso_path") -> None:
        self._case, self._binary = case, binary
        self._lime = LimeTabularExplainer(
            case.X.to_numpy(),
            discretize_continuous=binary,
            sample_around_instance=True,
            feature_selection=selection,
            random_state=seed,
        )
        self.samples = np.zeros(0)

    def explain(
        self, row: Floats, label: int, features: int
    ) -> tuple[list[int], Callable[[Floats], Floats]]:
        """The columns that it chose, and its model as a function of raw rows."""

        def predict(samples: Floats) -> Floats:
            self.samples = samples
            return self._case.predict(samples)

        found = self._lime.explain_instance(
            row, predict, (label,), num_features=features, model_regressor=Ridge(0.01)
        )
        chosen = [int(column) for column, _ in found.local_exp[label]]
        weights = np.array([weight for _, weight in found.local_exp[label]])
        return (
            chosen,
            lambda rows: found.intercept[label] + self.seen(row, rows)[:, chosen] @ weights,
        )

    def seen(self, row: Floats, rows: Floats) -> Floats:
        """The rows as its model reads them, and as its kernel measures them."""
        if self._binary:
            bins = self._lime.discretizer.discretize
            return np.asarray(bins(rows) == bins(row), float)
        return np.asarray((rows - self._lime.scaler.mean_) / self._lime.scaler.scale_)
