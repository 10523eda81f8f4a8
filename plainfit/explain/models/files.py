"""Reads a model from a file's bytes, whatever its name. Nothing is unpickled."""

import json
import re
from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.explain.models.predictor import Facts, Predictor, cause_of, find_inputs
from plainfit.explain.models.skops_file import blaming_version, load_skops

_ADVICE = "save the model with skops.io.dump, as ONNX, or with XGBoost's or LightGBM's save_model"
_PICKLE = re.compile(rb"\x80[\x02-\x05]|c[\w.]+\n\w+\n")
_PACKED = re.compile(rb"\x78[\x01\x5e\x9c\xda]|\x1f\x8b|BZh|\xfd7zXZ|\x5d\x00\x00|\x04\x22\x4d\x18")
_ONNX_TYPES = {"float": "float32", "double": "float64", "string": "str"}


def load_model(content: bytes) -> Predictor:
    if content.startswith(b"PK"):
        model, version = load_skops(content)
        return Predictor.of(model).guarded(lambda: blaming_version(version))
    if _PICKLE.match(content):
        raise PlainfitError(f"This file is a pickle, which can run any code; {_ADVICE}.")
    if _PACKED.match(content):
        raise PlainfitError(f"This file is compressed, as a pickle often is; {_ADVICE}.")
    for kind, mark, load in (
        ("LightGBM", rb"tree\r?\n", _lightgbm),
        ("XGBoost", rb"(?s)\s*\{.{0,20}learner", _xgboost),
        ("ONNX", rb"\x08", _onnx),
    ):
        if re.match(mark, content):
            try:
                return load(content)
            except (PlainfitError, MemoryError):
                raise
            except Exception as error:  # A damaged file can make a loader fail in any way.
                raise PlainfitError(
                    f"This {kind} file does not load ({cause_of(error)}); save the model again."
                ) from error
    raise PlainfitError(f"This is not a file of a model; {_ADVICE}.")


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise PlainfitError(
            f"This model needs {name}; install it with: pip install 'plainfit[models]'"
        ) from None
    except OSError as error:
        raise PlainfitError(
            f"{name} does not start ({cause_of(error)}); install OpenMP."
        ) from error


def _inputs(rows: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    return rows[find_inputs(names, rows.columns)].set_axis(list(names), axis=1) if names else rows


def _predictor(kind: str, raw: Any, names: Sequence[str], width: int, classes: int) -> Predictor:
    """Of two classes, these libraries give only the second's probability."""

    def predict(rows: pd.DataFrame) -> Any:
        outputs = raw(_inputs(rows, names))
        return np.column_stack([1 - outputs, outputs]) if classes and outputs.ndim == 1 else outputs

    scale = "probability" if classes else "value"
    return Predictor(
        predict, Facts(kind, tuple(names), width, tuple(map(str, range(classes))), scale)
    )


def _xgboost(content: bytes) -> Predictor:
    from scipy.special import softmax

    xgboost = _library("xgboost")
    booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(content))
    learner = json.loads(booster.save_config())["learner"]
    objective, sizes = learner["objective"]["name"], learner["learner_model_param"]
    classes = int(sizes["num_class"]) if objective.startswith("multi:") else 0
    if objective == "binary:logistic":
        classes = max(2, int(sizes["num_target"]))
    levels = [at for at, kind in enumerate(booster.feature_types or ()) if kind == "c"]
    if levels and booster.get_categories().empty():
        raise PlainfitError(
            "The file does not name its categories; fit the model under XGBoost 3.1 or later."
        )
    # As XGBoost's own estimators do, after early stopping.
    rounds = 0, int(booster.attr("best_iteration") or -1) + 1
    margins = objective == "multi:softmax"

    def predict(rows: pd.DataFrame) -> Any:
        typed = rows.astype(dict.fromkeys(rows.columns[levels], "category"))
        matrix = xgboost.DMatrix(typed, enable_categorical=True, nthread=1)
        raw = booster.predict(
            matrix, output_margin=margins, iteration_range=rounds, validate_features=False
        )
        return softmax(raw, axis=1) if margins else raw

    return _predictor(
        "XGBoost", predict, booster.feature_names or (), booster.num_features(), classes
    )


def _lightgbm(content: bytes) -> Predictor:
    text = content.decode()
    booster = _library("lightgbm").Booster(model_str=text)
    objective = re.search(r"^objective=(\w+)", text, re.MULTILINE)
    classes = booster.num_model_per_iteration()
    if classes == 1:
        classes = 2 if objective and objective[1] in ("binary", "cross_entropy") else 0
    names, known = booster.feature_name(), booster.pandas_categorical or ()
    coded = re.search(r"^\[categorical_feature: ([\d,]+)\]", text, re.MULTILINE)
    places = list(map(int, coded[1].split(","))) if coded else []

    def predict(rows: pd.DataFrame) -> Any:
        texts = rows.select_dtypes(exclude=["number", "bool"]).columns
        levels = rows.columns[places] if len(places) == len(known) else texts
        return booster.predict(rows.astype(dict.fromkeys(levels, "category")), num_threads=1)

    unnamed = names == [f"Column_{at}" for at in range(len(names))]
    return _predictor("LightGBM", predict, () if unnamed else names, len(names), classes)


def _onnx(content: bytes) -> Predictor:
    onnx, runtime = _library("onnx"), _library("onnxruntime")
    model = onnx.ModelProto.FromString(content)
    classes: Sequence[Any] = ()
    for part in _messages(model):
        if isinstance(part, onnx.TensorProto) and part.external_data:
            raise PlainfitError(
                "The model reads its weights from other files; save it as one file."
            )
        if isinstance(part, onnx.AttributeProto) and part.name.startswith("classlabels_"):
            classes = [text.decode() for text in part.strings] or list(part.ints)
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = runtime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    inputs, outputs = session.get_inputs(), session.get_outputs()
    # One input for each column, or one for them all.
    by_name = len(inputs) > 1
    names = [each.name for each in inputs] if by_name else []
    width = len(inputs) if by_name else inputs[0].shape[-1]
    # A classifier gives its label first.
    output = next((o for o in outputs if "float" in o.type or "double" in o.type), outputs[0])

    def predict(rows: pd.DataFrame) -> Any:
        rows, feed = _inputs(rows, names), {}
        for each in inputs:
            kind = each.type.removeprefix("tensor(").removesuffix(")")
            part = rows[[each.name]] if by_name else rows
            values = np.asarray(
                part.fillna("") if kind == "string" else part, _ONNX_TYPES.get(kind, kind)
            )
            feed[each.name] = values[:, 0] if by_name and len(each.shape) == 1 else values
        # A model that was traced on one example takes no more than one.
        step = 1 if inputs[0].shape[:1] == [1] else len(rows)
        batches = (
            {n: v[at : at + step] for n, v in feed.items()} for at in range(0, len(rows), step)
        )
        raw = [line for batch in batches for line in session.run([output.name], batch)[0]]
        return np.array(
            [[line[c] for c in classes] for line in raw] if type(raw[0]) is dict else raw
        )

    scale = "probability" if classes else "value"
    known = width if isinstance(width, int) else None
    return Predictor(predict, Facts("ONNX", tuple(names), known, tuple(map(str, classes)), scale))


def _messages(message: Any) -> Iterator[Any]:
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for inner in value if field.is_repeated else [value]:
                yield from _messages(inner)
