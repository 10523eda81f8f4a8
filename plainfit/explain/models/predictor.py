"""The model to explain, with its inputs, outputs and scale. Any fault becomes a sentence."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.formula.inputs import like
from plainfit.formula.operators import Floats
from plainfit.tables.columns import LARGEST_VALUE
from plainfit.tables.names import match_name
from plainfit.tables.review import refuse_held_up

_ODD = re.compile(r"[\W_]+")
UNFITTED = "The model has not been fitted; call its fit method first."
_SCALES = {
    "predict_proba": "probability",
    "predict_log_proba": "log-probability",
    "decision_function": "score",
}


def cause_of(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}".rstrip(": .")


def find_inputs(names: Iterable[str], labels: Iterable[Any]) -> list[Any]:
    """Each input's column. Some files spell a name with `_` for each odd character."""
    exact = {str(label): label for label in labels}
    loose = {_ODD.sub("_", name).strip("_"): label for name, label in exact.items()}
    found = {name: exact.get(name, loose.get(_ODD.sub("_", name).strip("_"))) for name in names}
    for name in (name for name, label in found.items() if label is None):
        raise PlainfitError(f"The model reads a column {name!r}; choose a table that has it.")
    return list(found.values())


@dataclass(frozen=True)
class Facts:
    """What a model says of itself. Whatever it does not say is empty."""

    kind: str = ""
    inputs: tuple[str, ...] = ()
    width: int | None = None  # how many inputs it has
    outputs: tuple[str, ...] = ()  # its classes, its labels, or its target
    scale: str = "value"


class Predictor:
    def __init__(self, function: Callable[[Any], Any], facts: Facts, frames: bool = True) -> None:
        """Without `frames`, the function is given arrays."""
        self.function, self.facts, self._frames = function, facts, frames

    @staticmethod
    def of(model: Any, frames: bool = True) -> "Predictor":
        """From a model, one of its methods, or any other function."""
        if isinstance(model, Predictor):
            return model
        scores = ["decision_function"] * hasattr(model, "classes_")
        methods = (getattr(model, name, None) for name in ("predict_proba", *scores, "predict"))
        function: Any = next(filter(None, methods), model)
        if not callable(function):
            raise PlainfitError("Give the black box as a model, or a function like model.predict.")
        owner = getattr(function, "__self__", None) or (None if function is model else model)
        scale = _SCALES.get(getattr(function, "__name__", ""), "value")
        facts = Facts(
            "" if owner is None else type(owner).__name__,
            tuple(map(str, getattr(owner, "feature_names_in_", ()))),
            getattr(owner, "n_features_in_", None),
            () if scale == "value" else _output_names(getattr(owner, "classes_", ())),
            scale,
        )
        # scikit-learn warns of names that a model was not trained with.
        return Predictor(function, facts, frames and bool(facts.inputs or facts.width is None))

    @property
    def classes(self) -> tuple[str, ...]:
        return () if self.facts.scale == "value" else self.facts.outputs

    def named(self, outputs: Sequence[object]) -> "Predictor":
        names = (outputs,) if isinstance(outputs, str) else tuple(map(str, outputs))
        return Predictor(self.function, replace(self.facts, outputs=names), self._frames)

    def like(self, example: Any) -> "Predictor":
        """Given its frames in the library of `example`, such as polars."""
        if not self._frames or isinstance(example, pd.DataFrame):
            return self
        return Predictor(lambda rows: self.function(like(rows, example)), self.facts)

    def guarded(self, guard: Callable[[], AbstractContextManager[object]]) -> "Predictor":
        """The same model, each call of which is made inside a new guard."""

        def function(rows: Any) -> Any:
            with guard():
                return self.function(rows)

        return Predictor(function, self.facts, self._frames)

    def for_table(self, table: pd.DataFrame, target: str) -> tuple["Predictor", pd.DataFrame]:
        """With the columns that it names, or else all but the target, which may be empty."""
        names, width = find_inputs(self.facts.inputs, table.columns), self.facts.width
        target = target and match_name(target, table.columns)
        refuse_held_up(table, names or set(table.columns) - {target})
        inputs = table[names] if names else table.loc[:, table.columns != target]
        if not names and width not in (None, inputs.shape[1]):
            raise PlainfitError(
                f"The model reads {width:,} unnamed columns, and the table has {inputs.shape[1]:,} "
                "besides the target; name the target, or give a table of just the model's columns."
            )
        lone = target and not self.facts.outputs and self(inputs[:1]).size == 1
        return self.named([target]) if lone else self, inputs

    def __call__(self, rows: pd.DataFrame, width: int | None = None, remedy: str = "") -> Floats:
        """One column for each output. `width` is how many there were before.

        `remedy` ends the sentence if the model fails on these rows.
        """
        remedy = remedy or "it must take any mix of the values in the background's columns"
        try:
            # A copy, since a model may change its input.
            raw = _stacked(self.function(rows.copy() if self._frames else rows.to_numpy(copy=True)))
        except (PlainfitError, MemoryError):
            raise
        except Exception as error:
            if type(error).__name__ == "NotFittedError":
                raise PlainfitError(UNFITTED) from error
            raise PlainfitError(
                f"The black box failed on rows near this one ({cause_of(error)}); {remedy}."
            ) from error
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
        if scale == "probability" and outputs.min() < -1e-3:
            scale = "score"
        return names, "probability" if shares and scale == "value" else scale

    def column(self, outputs: Floats, label: int | str | None) -> int:
        """The output that a label means; by default the largest on the first row."""
        names, _ = self.describe(outputs)
        if label is None:
            return int(outputs[0].argmax())
        if isinstance(label, str):
            if label not in names:
                known = ", ".join(map(repr, filter(None, names[:20])))
                raise PlainfitError(f"There is no class {label!r}; choose {known or 'none'}.")
            return names.index(label)
        if isinstance(label, bool) or label not in range(len(names)):
            raise PlainfitError(f"Set label to a column of the output, below {len(names)}.")
        return int(label)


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
