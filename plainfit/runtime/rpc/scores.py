"""Scores, to and from the wire."""

from dataclasses import fields
from typing import Any

from plainfit.problem.ranking import Band, ProbabilityHistogram
from plainfit.problem.scores import Scores
from plainfit.v1 import search_pb2 as pb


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
