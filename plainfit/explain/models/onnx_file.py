"""A model in an ONNX file."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.explain.models.predictor import Facts, Predictor, library
from plainfit.formula.inputs import as_levels, as_numbers

_TYPES = {"float": "float32", "double": "float64"}
_KEEP_LABELS = ("Identity", "Cast", "Reshape", "Squeeze", "Flatten")


def load_onnx(content: bytes) -> Predictor:
    onnx, runtime = library("onnx"), library("onnxruntime")
    model = onnx.ModelProto.FromString(content)
    if any(isinstance(part, onnx.TensorProto) and part.external_data for part in _messages(model)):
        raise PlainfitError("The model reads its weights from other files; save it as one file.")
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = runtime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    inputs, outputs = session.get_inputs(), session.get_outputs()
    # One input for each column, or one for them all.
    by_name = len(inputs) > 1
    width = len(inputs) if by_name else inputs[0].shape[-1] if inputs[0].shape[1:] else 1
    width = width if isinstance(width, int) else None
    numbers = [o.name for o in outputs if "float" in o.type or "double" in o.type]
    label = next((o.name for o in outputs if o.name not in numbers), "")
    classes = _classes(model.graph, label)
    # With `zipmap="columns"`, each class has an output of its own.
    wanted = numbers if numbers and len(numbers) == len(classes) else numbers[:1] or [label]

    def run(rows: pd.DataFrame, names: list[str]) -> list[Any]:
        feed = {
            each.name: _tensor(rows.iloc[:, [at]] if by_name else rows, each)
            for at, each in enumerate(inputs)
        }
        # A model that was traced on one example takes no more than one.
        step = 1 if inputs[0].shape[:1] == [1] else len(rows)
        batches = [
            session.run(names, {name: values[at : at + step] for name, values in feed.items()})
            for at in range(0, len(rows), step)
        ]
        return [np.concatenate(list(map(_table, parts))) for parts in zip(*batches, strict=True)]

    def _table(raw: Any) -> Any:
        if isinstance(raw, list):
            return np.array([[line[name] for name in classes or line] for line in raw])
        return raw.reshape(len(raw), -1)

    def predict(rows: pd.DataFrame) -> Any:
        if len(classes) != 2:
            return np.hstack(run(rows, wanted))
        labels, *parts = run(rows, [label, *wanted])
        scores = np.hstack(parts)
        if scores.shape[1] != 2 or scores.sum(axis=1).any():
            return scores
        # A score and its negative, which a binary SVC gives in the order opposite to its labels.
        agree = (scores[:, 1] > 0) == (labels[:, 0] == classes[1])
        return scores if agree @ np.abs(scores[:, 1]) >= ~agree @ np.abs(scores[:, 1]) else -scores

    texts = [(at, each.name) for at, each in enumerate(inputs) if "string" in each.type]
    if texts and not by_name:
        texts = [(at, inputs[0].name) for at in range(width or 0)]
    names = tuple(map(str, classes))
    facts = Facts(
        "ONNX",
        tuple(each.name for each in inputs if by_name),
        width,
        names,
        "probability" if classes else "value",
        labels=names,
        categories=tuple((at, _levels(model.graph, name)) for at, name in texts),
    )
    return Predictor(predict, facts, (lambda rows: run(rows, [label])[0]) if classes else None)


def _tensor(rows: pd.DataFrame, wanted: Any) -> Any:
    kind = wanted.type.removeprefix("tensor(").removesuffix(")")
    columns = []
    for name, column in rows.items():
        if kind == "string":
            codes, levels = as_levels(column)
            columns.append(np.array([*levels, ""], object)[codes])
            continue
        columns.append(values := as_numbers(column))
        if kind not in _TYPES and "float" not in kind and (values % 1 != 0).any():
            raise PlainfitError(
                f"The model takes only whole numbers for {name!r}, and got "
                f"{'a gap' if np.isnan(values).any() else 'a fraction'}; "
                "fill or round it as you did for training."
            )
    values = np.column_stack(columns).astype(object if kind == "string" else _TYPES.get(kind, kind))
    return values[:, 0] if len(wanted.shape) == 1 else values


def _classes(graph: Any, label: str) -> list[Any]:
    """Those of the output, and not of an ensemble's members, which have classes of their own."""
    makers = {name: node for node in graph.node for name in node.output}
    tables = {table.name: table for table in graph.initializer}
    node = makers.get(label)
    while node and node.op_type in _KEEP_LABELS:
        node = makers.get(node.input[0])
    zipmaps = [each for each in graph.node if each.op_type == "ZipMap"]
    for part in (part for each in filter(None, [*zipmaps, node]) for part in each.attribute):
        if part.name.startswith("classlabels_") and (part.strings or part.ints):
            return [text.decode() for text in part.strings] or list(part.ints)
    if node and node.op_type in ("ArrayFeatureExtractor", "Gather") and node.input[0] in tables:
        return list(library("onnx").numpy_helper.to_array(tables[node.input[0]]).ravel().tolist())
    return []


def _levels(graph: Any, name: str) -> tuple[str, ...]:
    """Those of every encoder that an input reaches. Nodes are stored in the order that they run."""
    reached, levels = {name}, list[bytes]()
    for node in graph.node:
        if reached.intersection(node.input):
            reached.update(node.output)
            for part in node.attribute:
                levels += part.strings if part.name in ("cats_strings", "keys_strings") else []
    return tuple(dict.fromkeys(level.decode() for level in levels if level))


def _messages(message: Any) -> Iterator[Any]:
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for inner in value if field.is_repeated else [value]:
                yield from _messages(inner)
