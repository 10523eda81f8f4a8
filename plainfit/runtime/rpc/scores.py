"""Scores, to and from the wire."""

from dataclasses import fields
from typing import Any

import numpy as np

from plainfit.problem.confusion import Accuracy, ConfusionMatrix
from plainfit.problem.ranking import Band, ProbabilityHistogram
from plainfit.problem.scores import Assessment, Scores
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.v1 import search_pb2 as pb

# The searches of all classes of a run are stored in one record, which holds a megabyte.
MOST_CLASSES_IN_A_RUN = 12


def score_fields(scores: Scores) -> dict[str, Any]:
    """Those of an `Entry` or a `Baseline`."""
    return scores.scores | {"tally": [pb.Band(**band._asdict()) for band in scores.tally.bands]}


def read_scores(message: pb.Entry | pb.Baseline) -> Scores:
    own = {field.name for field in fields(Scores)}
    given = {field.name: value for field, value in message.ListFields() if field.name in own}
    bands = (Band(band.probability, band.positives, band.negatives) for band in message.tally)
    given |= {"train_r2": message.train_r2, "validation_r2": message.validation_r2}
    given["tally"] = ProbabilityHistogram(tuple(bands))
    return Scores(**given)


def confusion_message(matrix: ConfusionMatrix) -> pb.ConfusionMatrix:
    new = matrix.expected or Accuracy()
    return pb.ConfusionMatrix(
        names=matrix.names,
        counts=[count for row in matrix.counts for count in row],
        kind=matrix.kind,
        undefined=matrix.undefined,
        accuracy=new.value,
        accuracy_low=new.low,
        accuracy_high=new.high,
    )


def read_confusion(message: pb.ConfusionMatrix) -> ConfusionMatrix:
    counts = tuple(map(tuple, np.reshape(message.counts, (len(message.names), -1)).tolist()))
    new = Accuracy(message.accuracy, message.accuracy_low, message.accuracy_high)
    return ConfusionMatrix(tuple(message.names), counts, message.kind, new, message.undefined)


def read_assessment(entry: pb.Entry) -> Assessment:
    return Assessment(from_wire(entry.formula), **read_scores(entry).scores)
