"""Models in the files of XGBoost and LightGBM."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.explain.models.categories import LOST, Categories
from plainfit.explain.models.predictor import Facts, Predictor, library
from plainfit.formula.inputs import as_levels, as_numbers
from plainfit.formula.operators import Floats

_CUT_OFF = "This {} file is cut off before its end; save or copy the model again."


def load_xgboost(content: bytes) -> Predictor:
    from scipy.special import softmax

    # Its parser of binary JSON can crash on a file that ends early.
    if not re.search(rb"(?s)version.{0,100}\}\s*\Z", content[-200:]):
        raise PlainfitError(_CUT_OFF.format("XGBoost"))
    xgboost = library("xgboost")
    booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(content))
    learner = json.loads(booster.save_config())["learner"]
    objective, sizes = learner["objective"]["name"], learner["learner_model_param"]
    classes = int(sizes["num_class"]) if objective.startswith("multi:") else 0
    if objective in ("binary:logistic", "binary:logitraw"):
        classes = max(2, int(sizes["num_target"]))
    levels = _xgboost_levels(booster)
    # After early stopping, XGBoost's estimators use the best round, and `Booster.predict` all.
    estimator = booster.attr("scikit_learn") is not None
    rounds = 0, int((estimator and booster.attr("best_iteration")) or -1) + 1
    margins = objective == "multi:softmax"

    def predict(rows: pd.DataFrame) -> Any:
        matrix = xgboost.DMatrix(_coded(rows, levels, strict=True), nthread=1)
        raw = booster.predict(
            matrix, output_margin=margins, iteration_range=rounds, validate_features=False
        )
        return softmax(raw, axis=1) if margins else raw

    facts = _facts("XGBoost", booster.feature_names or (), booster.num_features(), classes)
    facts = facts._replace(categories=tuple(levels.items()))
    if objective != "binary:logitraw":
        return _predictor(predict, facts)
    # XGBClassifier compares even these log-odds with 0.5.
    return Predictor(predict, facts._replace(scale="score", threshold=0.5 * estimator or None))


def _xgboost_levels(booster: Any) -> dict[int, tuple[str, ...]]:
    places = [at for at, kind in enumerate(booster.feature_types or ()) if kind == "c"]
    if not places:
        return {}
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    saved = trees.get("gbtree", trees)["model"].get("cats", {}).get("enc")
    if not saved:
        raise PlainfitError(
            "The file does not name its categories; fit the model on a DataFrame, "
            "under XGBoost 3.1 or later."
        )

    def names(column: dict[str, Any]) -> tuple[str, ...]:
        if "offsets" not in column:
            return tuple(map(str, column["values"]))
        # XGBoost counts letters but stores that many bytes, so text beyond ASCII loses its end.
        text = bytes(byte % 256 for byte in column["values"]).decode(errors="ignore")
        return tuple(text[a:b].ljust(b - a, LOST) for a, b in pairwise(column["offsets"]))

    return {at: names(saved[at]) for at in places}


def load_lightgbm(content: bytes) -> Predictor:
    text = content.decode().replace("\r\n", "\n")
    if not re.search(
        r"\nend of parameters\s*(pandas_categorical:(null|\[\]|\[.*\]\])\s*)?\Z", text
    ):
        raise PlainfitError(_CUT_OFF.format("LightGBM"))
    # Given the trees' sizes, it parses them in threads, where any error aborts the process.
    booster = library("lightgbm").Booster(model_str=re.sub(r"\ntree_sizes=.*", "", text, count=1))
    objective = re.search(r"^objective=(\w+)", text, re.MULTILINE)
    classes = booster.num_model_per_iteration()
    if classes == 1:
        classes = 2 if objective and objective[1] in ("binary", "cross_entropy") else 0
    known = [tuple(as_levels(pd.Series(own))[1]) for own in booster.pandas_categorical or ()]
    coded = re.search(r"^\[categorical_feature: ([\d,]+)\]", text, re.MULTILINE)
    places: Sequence[int | None] = sorted(map(int, coded[1].split(","))) if coded else []
    # Ordered categories are not among these places, and columns of codes may be.
    categories: Categories = tuple(
        zip(places if len(places) == len(known) else [None] * len(known), known, strict=True)
    )

    def predict(rows: pd.DataFrame) -> Any:
        texts = [at for at, kind in enumerate(rows.dtypes) if kind.kind not in "biuf"]
        levels = {
            texts[at] if place is None else place: known[at]
            for at, (place, _) in enumerate(categories)
        }
        return booster.predict(_coded(rows, levels, strict=False), num_threads=1)

    names = booster.feature_name()
    unnamed = names == [f"Column_{at}" for at in range(len(names))]
    facts = _facts("LightGBM", () if unnamed else names, len(names), classes)
    return _predictor(predict, facts._replace(categories=categories), exclusive=True)


def _coded(rows: pd.DataFrame, levels: Mapping[int, Sequence[str]], *, strict: bool) -> Floats:
    """With the model's own code for each level. Unless `strict`, an unknown one is a gap."""
    columns = []
    for place, (name, column) in enumerate(rows.items()):
        if place not in levels:
            columns.append(as_numbers(column))
            continue
        code = {level: at for at, level in enumerate(levels[place])}
        places, texts = as_levels(column)
        for text in (text for text in texts if strict and text not in code):
            raise PlainfitError(
                f"The model was not trained on {text!r} in column {name!r}, and XGBoost takes no "
                "new category; leave those rows out, or empty their cells."
            )
        columns.append(np.array([*(code.get(text, np.nan) for text in texts), np.nan])[places])
    return np.column_stack(columns)


def _facts(kind: str, names: Sequence[str], width: int, classes: int) -> Facts:
    scale = "probability" if classes else "value"
    return Facts(kind, tuple(names), width, tuple(map(str, range(classes))), scale)


def _predictor(raw: Callable[[Any], Any], facts: Facts, *, exclusive: bool = False) -> Predictor:
    """With `exclusive`, the likeliest class wins even if the outputs do not sum to 1."""

    def predict(rows: pd.DataFrame) -> Any:
        outputs = raw(rows)
        # Of two classes, these libraries give only the second's probability.
        lone = facts.outputs and outputs.ndim == 1
        return np.column_stack([1 - outputs, outputs]) if lone else outputs

    return Predictor(predict, facts._replace(exclusive=exclusive))
