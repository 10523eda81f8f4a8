"""scikit-learn's forests, asked tree by tree. An explanation makes dozens of small calls."""

from functools import partial
from typing import Any

import numpy as np

_MOST_ROWS = 10_000  # Beyond them, the forest's own threads may repay their start.


def without_overhead(method: Any) -> Any:
    """The same numbers as a forest's method, which spends milliseconds handing out its trees.

    Any other function, and a subclass's method, is left as it is.
    """
    kind = type(getattr(method, "__self__", None))
    name = getattr(method, "__name__", "")
    if kind.__module__ == "sklearn.ensemble._forest" and name in ("predict", "predict_proba"):
        return partial(_by_trees, method)
    return method


def _by_trees(method: Any, rows: Any) -> Any:
    forest, values = method.__self__, np.asarray(rows)
    names = list(getattr(rows, "columns", ())) == list(getattr(forest, "feature_names_in_", ()))
    usual = names and getattr(forest, "n_outputs_", 0) == 1 and len(values) <= _MOST_ROWS
    if not (usual and values.dtype.kind in "biuf" and (np.abs(values) < 1e38).all()):
        return method(rows)  # It knows best what to do with these, or what is wrong.
    values, classes = values.astype(np.float32), getattr(forest, "classes_", None)
    each = "predict" if classes is None else "predict_proba"
    total: Any = sum(getattr(tree, each)(values, check_input=False) for tree in forest.estimators_)
    mean = total / len(forest.estimators_)
    return mean if classes is None or method.__name__ == each else classes[mean.argmax(axis=1)]
