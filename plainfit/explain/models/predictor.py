"""The model to explain. Whatever it does wrong becomes one sentence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.formula.operators import Floats
from plainfit.problem.options import check_count
from plainfit.tables.columns import LARGEST_VALUE


def cause_of(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}".rstrip(": .")


class BlackBox:
    def __init__(self, model: Any, output_names: Sequence[object] | None, frames: bool) -> None:
        self._function = getattr(model, "predict_proba", None) or getattr(model, "predict", model)
        if not callable(self._function):
            raise PlainfitError("Give the black box as a model, or a function like model.predict.")
        # scikit-learn warns of names that a model was not trained with.
        owner = getattr(self._function, "__self__", None)
        unnamed = hasattr(owner, "n_features_in_") and not hasattr(owner, "feature_names_in_")
        self._frames = frames and not unnamed
        self._method = getattr(self._function, "__name__", "")
        self._given = output_names is not None
        if output_names is None:
            output_names = getattr(owner, "classes_", ())
        self._names = (
            [output_names] if isinstance(output_names, str) else list(map(str, output_names))
        )

    def __call__(self, rows: pd.DataFrame, width: int | None = None) -> Floats:
        """One column for each output. `width` is how many there were before."""
        try:
            raw = np.asarray(self._function(self._as_given(rows)))
        except (PlainfitError, MemoryError):
            raise
        except Exception as error:
            raise PlainfitError(
                f"The black box failed on rows near this one ({cause_of(error)}); check that it "
                "takes the background's columns, and give any column of codes the category type."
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
                "this one; make it give numbers, or use the binary neighbourhood, which stays in "
                "the background's range."
            )
        return outputs

    def _as_given(self, rows: pd.DataFrame) -> Any:
        """A copy, since a model may change its input."""
        return rows.copy() if self._frames else rows.to_numpy(copy=True)

    def column(self, outputs: Floats, label: int | str | None) -> int:
        """The output that a label means; by default the largest on the first row."""
        width = outputs.shape[1]
        if self._given and len(self._names) != width:
            raise PlainfitError(f"Give {width} output_names, one for each output of the black box.")
        if label is None:
            return int(outputs[0].argmax())
        if isinstance(label, str):
            if len(self._names) != width or label not in self._names:
                known = ", ".join(map(repr, self._names[:20])) if len(self._names) == width else ""
                raise PlainfitError(f"There is no class {label!r}; choose {known or 'none'}.")
            return self._names.index(label)
        check_count("label", label, 0)
        if label >= width:
            raise PlainfitError(f"Set label to a column of the output, below {width}.")
        return int(label)

    def describe(self, outputs: Floats, column: int) -> tuple[str, str]:
        """The name of an output, if it has one, and its scale."""
        width, names = outputs.shape[1], self._names
        name = names[column] if len(names) == width else "" if width == 1 else str(column)
        if self._method == "decision_function":
            return names[1] if (width, len(names)) == (1, 2) else name, "score"
        if width > 1 and outputs.min() >= 0 and np.allclose(outputs.sum(axis=1), 1, atol=1e-3):
            return name, "probability"
        if self._method == "predict_log_proba":
            return name, "log-probability"
        return name, "value"
