"""Reads a model from a file's bytes, whatever its name. Nothing is unpickled."""

import codecs
import re
from typing import Any

from plainfit.errors import PlainfitError
from plainfit.explain.models.boosters import load_lightgbm, load_xgboost
from plainfit.explain.models.categories import of_estimator
from plainfit.explain.models.onnx_file import load_onnx
from plainfit.explain.models.predictor import Predictor, cause_of
from plainfit.explain.models.skops_file import blaming_version, load_skops

_ADVICE = "save the model with skops.io.dump, as ONNX, or with XGBoost's or LightGBM's save_model"
_PICKLE = re.compile(rb"\x80[\x02-\x05]|c[\w.]+\n\w+\n")
_PACKED = re.compile(rb"\x78[\x01\x5e\x9c\xda]|\x1f\x8b|BZh|\xfd7zXZ|\x5d\x00\x00|\x04\x22\x4d\x18")


def load_model(content: bytes) -> Predictor:
    if content.startswith(b"PK"):
        model, version = load_skops(content)
        return _estimator(model).guarded(lambda: blaming_version(version))
    if _PICKLE.match(content):
        raise PlainfitError(f"This file is a pickle, which can run any code; {_ADVICE}.")
    if _PACKED.match(content):
        raise PlainfitError(f"This file is compressed, as a pickle often is; {_ADVICE}.")
    content = content.removeprefix(codecs.BOM_UTF8)
    for kind, mark, load in (
        ("LightGBM", rb"tree\r?\n", load_lightgbm),
        ("XGBoost", rb"(?s)\s*\{.{0,20}learner", load_xgboost),
        ("ONNX", rb"\x08", load_onnx),
    ):
        if re.match(mark, content):
            try:
                return load(content)
            except (PlainfitError, MemoryError):
                raise
            except Exception as error:  # A damaged file can make a loader fail in any way.
                raise PlainfitError(
                    f"This {kind} file does not load, and may be cut off or damaged "
                    f"({cause_of(error)}); save the model again."
                ) from error
    raise PlainfitError(f"This is not a file of a model; {_ADVICE}.")


def adopt(model: Any) -> Predictor:
    """A model from a pickle. A booster is read as its file, since it needs its own categories."""
    package = type(model).__module__.partition(".")[0]
    if package not in ("lightgbm", "xgboost"):
        return _estimator(model)
    if package == "lightgbm":
        loaded = load_lightgbm(getattr(model, "booster_", model).model_to_string().encode())
    elif hasattr(model, "get_booster"):
        model.get_booster().set_attr(scikit_learn="{}")  # as its `save_model` does
        loaded = load_xgboost(bytes(model.get_booster().save_raw()))
        loaded.facts = loaded.facts._replace(gap_code=float(model.missing))
    else:
        loaded = load_xgboost(bytes(model.save_raw()))
    return loaded.named(model.classes_) if loaded.classes and hasattr(model, "classes_") else loaded


def _estimator(model: Any) -> Predictor:
    found = Predictor.of(model)
    found.facts = found.facts._replace(categories=of_estimator(model, found.facts.inputs))
    return found
