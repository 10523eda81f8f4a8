"""The model to explain, with its inputs, outputs and scale. Any fault becomes a sentence."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plainfit.errors import Option, PlainfitError
from plainfit.explain.models.categories import Categories
from plainfit.explain.models.forests import without_overhead
from plainfit.formula import Formula
from plainfit.formula.inputs import as_levels, like
from plainfit.formula.operators import Floats
from plainfit.tables.columns import LARGEST_VALUE

Flags = NDArray[np.bool_]
Function = Callable[[Any], Any]

UNFITTED = "The model has not been fitted; call its fit method first."
_SCALES = {
    "predict_proba": "probability",
    "predict_log_proba": "log-probability",
    "decision_function": "score",
}
_ANY_MIX = "it must take any mix of the values in the background's columns"
_NATIVE_NOISE = re.compile(r"(?s)\[[\d:]+\] \S+:\d+: |Stack trace:.*")


def cause_of(error: Exception) -> str:
    text = " ".join(_NATIVE_NOISE.sub("", str(error)).split())
    return f"{type(error).__name__}: {text[:200]}".rstrip(": .")


def library(name: str) -> Any:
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


class Facts(NamedTuple):
    """What a model says of itself. Whatever it does not say is empty."""

    kind: str = ""
    inputs: tuple[str, ...] = ()
    width: int | None = None  # how many inputs it has
    outputs: tuple[str, ...] = ()  # what to call its classes, its labels, or its target
    scale: str = "value"
    labels: tuple[str, ...] = ()  # its classes, as its own `predict` gives them
    decides: bool = False  # whether it has such a `predict`
    threshold: float | None = None  # which decides in place of that
    exclusive: bool = False  # whether just one output wins, even if they do not sum to 1
    categories: Categories = ()
    gap_code: float | None = None


class Predictor:
    def __init__(
        self, function: Function, facts: Facts, decide: Function | None = None, frames: bool = True
    ) -> None:
        """`decide` gives each row's class, or a 0 or 1 for each class. Without `frames`, both
        functions are given arrays."""
        self._function, self._decide, self._frames = function, decide, frames
        self.facts = facts._replace(decides=decide is not None)

    @staticmethod
    def of(model: Any, frames: bool = True) -> "Predictor":
        """From a model, one of its methods, or any other function."""
        if isinstance(model, Predictor):
            return model
        scores = ["decision_function"] * hasattr(model, "classes_")
        names = (n for n in ("predict_proba", *scores, "predict") if getattr(model, n, None))
        function: Any = getattr(model, method) if (method := next(names, "")) else model
        if not callable(function):
            raise PlainfitError("Give the black box as a model, or a function like model.predict.")
        owner = model if method else getattr(function, "__self__", None)
        scale = _SCALES.get(method or getattr(function, "__name__", ""), "value")
        classes: Any = getattr(owner, "classes_", ())
        decide = getattr(owner, "predict", None)
        if isinstance(owner, Formula) and owner.outcome:
            classes, decide = (owner.outcome.negative, owner.outcome.positive), owner.predict_class
        several = len(classes) and np.ndim(classes[0])
        facts = Facts(
            "" if owner is None else type(owner).__name__,
            tuple(map(str, getattr(owner, "feature_names_in_", ()))),
            getattr(owner, "n_features_in_", None),
            () if scale == "value" else _output_names(classes),
            scale,
            () if several else tuple(as_levels(pd.Series(classes))[1]),
        )
        # scikit-learn warns of names that a model was not trained with.
        named = frames and bool(facts.inputs or facts.width is None)
        decide = None if scale == "value" else without_overhead(decide)
        return Predictor(without_overhead(function), facts, decide, named)

    @property
    def classes(self) -> tuple[str, ...]:
        return () if self.facts.scale == "value" else self.facts.outputs

    def named(self, outputs: Any) -> "Predictor":
        names = (outputs,) if isinstance(outputs, str) else tuple(map(str, outputs))
        facts = self.facts._replace(outputs=names)
        return Predictor(self._function, facts, self._decide, self._frames)

    def deciding_at(self, threshold: float) -> "Predictor":
        facts = self.facts._replace(threshold=threshold)
        return Predictor(self._function, facts, None, self._frames)

    def wrapped(self, around: Callable[[Function, Any], Any]) -> "Predictor":
        """The same model, each call of which is made by `around(function, rows)`."""
        decide = self._decide and partial(around, self._decide)
        return Predictor(partial(around, self._function), self.facts, decide, self._frames)

    def like(self, example: Any) -> "Predictor":
        """Given its frames in the library of `example`, such as polars."""
        if not self._frames or isinstance(example, pd.DataFrame):
            return self
        return self.wrapped(partial(_call_like, example))

    def guarded(self, guard: Callable[[], AbstractContextManager[object]]) -> "Predictor":
        def around(function: Function, rows: Any) -> Any:
            with guard():
                return function(rows)

        return self.wrapped(around)

    def choices(self, rows: pd.DataFrame, width: int) -> Flags | None:
        """Whether the model's own `predict` gives each row each class. None if it has none."""
        if self._decide is None:
            return None
        raw, count = self._ask(self._decide, rows, _ANY_MIX), max(width, 2)
        if raw.size != len(rows):
            flags = raw.shape == (len(rows), count) and np.isin(raw, (0, 1)).all()
            return raw == 1 if flags else None
        codes, given = as_levels(pd.Series(raw.ravel()))
        places = tuple(map(str, range(count)))
        for names in (self.facts.labels, self.facts.outputs, places, ("False", "True")):
            if len(names) == count and set(given) <= set(names):
                return np.asarray(np.array(given)[codes, None] == np.array(names))
        if raw.dtype.kind == "f":  # Some models' `predict` gives a probability too.
            return None
        raise PlainfitError(
            f"The model predicts {given[0]!r}, but does not have one output for each of its "
            "classes, or does not name them; give it such outputs, and their ",
            Option("output_names"),
            ".",
        )

    def _ask(self, function: Function, rows: pd.DataFrame, remedy: str) -> NDArray[Any]:
        try:
            # A copy, since a model may change its input.
            return _stacked(function(rows.copy() if self._frames else rows.to_numpy(copy=True)))
        except (PlainfitError, MemoryError):
            raise
        except Exception as error:
            if type(error).__name__ == "NotFittedError":
                raise PlainfitError(UNFITTED) from error
            raise PlainfitError(
                f"The black box failed on rows near this one ({cause_of(error)}); {remedy}."
            ) from error

    def __call__(self, rows: pd.DataFrame, width: int | None = None, remedy: str = "") -> Floats:
        """One column for each output. `width` is how many there were before.

        `remedy` ends the sentence if the model fails on these rows.
        """
        remedy = remedy or _ANY_MIX
        raw = self._ask(self._function, rows, remedy)
        if raw.dtype.kind not in "biuf":
            raise PlainfitError(
                "The black box must give numbers for each row; for a classifier, "
                "pass predict_proba."
            )
        shaped = raw.ndim in (1, 2) and len(raw) == len(rows) and raw.size
        if not shaped or width not in (None, raw.size // len(rows)):
            raise PlainfitError(
                f"The black box gave an array of shape {raw.shape} for {len(rows):,} rows; make it "
                "give one number for each row, or one for each row and class."
            )
        outputs = raw.astype(float).reshape(len(rows), -1)
        if undefined := int((~(np.abs(outputs) <= LARGEST_VALUE)).any(axis=1).sum()):
            raise PlainfitError(
                f"The black box gave NaN or infinity for {undefined:,} of {len(rows):,} rows near "
                f"this one; {remedy}."
            )
        return outputs

    def describe(self, outputs: Floats) -> tuple[tuple[str, ...], str]:
        """The name of each output, which is empty for a lone one that has none, and their scale."""
        width, names, scale = outputs.shape[1], self.facts.outputs, self.facts.scale
        if (width, len(names)) == (1, 2) and scale != "value":
            names = names[1:]
        elif names and len(names) != width and scale != "score":
            raise PlainfitError(f"Give {width} output_names, one for each output of the black box.")
        elif len(names) != width:
            names = tuple(map(str, range(width))) if width > 1 else ("",)
        shares = width > 1 and outputs.min() >= 0 and np.allclose(outputs.sum(axis=1), 1, atol=1e-3)
        if scale == "probability" and np.abs(outputs - 0.5).max() > 0.501:
            scale = "score"
        return names, "probability" if shares and scale == "value" else scale


def _call_like(example: Any, function: Function, rows: pd.DataFrame) -> Any:
    return function(like(rows, example))


def _output_names(classes: Any) -> tuple[str, ...]:
    """A model of several labels has a list of classes for each. See `_stacked`."""
    if not (len(classes) and np.ndim(classes[0])):
        return tuple(map(str, classes))
    return tuple(
        str(at) if len(own) == 2 else f"{at}: {name}"
        for at, own in enumerate(classes)
        for name in (own[1:] if len(own) == 2 else own)
    )


def _stacked(raw: Any) -> np.ndarray[Any, Any]:
    """A model of several labels gives a table for each. Of two classes, the second says it all."""
    if isinstance(raw, list) and raw and np.ndim(raw[0]) == 2:
        return np.hstack([part[:, 1:] if part.shape[1] == 2 else part for part in raw])
    return np.asarray(raw)
