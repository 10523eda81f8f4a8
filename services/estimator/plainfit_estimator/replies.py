"""A taste's work, in terms of messages. All of this blocks."""

from collections.abc import Sequence

from plainfit.run.questions import next_pair
from plainfit.runtime.rpc.formulas import from_wire, to_wire
from plainfit.runtime.store.answer_log import mispredicted
from plainfit.taste import Taste
from plainfit.v1 import common_pb2 as common
from plainfit.v1 import estimator_pb2 as pb
from plainfit.v1.events_pb2 import Population
from plainfit_estimator.replay import Learned


def score(taste: Taste, formulas: Sequence[common.Formula], cautious: bool = False) -> list[float]:
    return [float(value) for value in taste.score(map(from_wire, formulas), cautious=cautious)]


def propose(learned: Learned, population: Population, answer_goal: int) -> pb.ProposeResponse:
    pair = next_pair(
        learned.taste,
        lambda: map(from_wire, population.formulas),
        lambda: map(from_wire, population.finalists),
        len(learned.log.answers),
        answer_goal,
    )
    if pair is None:
        return pb.ProposeResponse(exhausted=True)
    reply = pb.ProposeResponse(pair=common.Pair(first=to_wire(pair[0]), second=to_wire(pair[1])))
    left, right = learned.taste.score(pair)
    if left != right:
        reply.predicted = common.CHOICE_FIRST if left > right else common.CHOICE_SECOND
    return reply


def describe(learned: Learned) -> pb.TasteDescription:
    summary = learned.taste.summary()
    # As recorded when each was asked, so that it agrees with the list of answers.
    misses = [miss for miss in map(mispredicted, learned.log.answers) if miss is not None]
    return pb.TasteDescription(
        findings=(
            pb.Finding(
                sentence=f.text, subject=f.subject, symbols=f.symbols, low=f.low, high=f.high
            )
            for f in summary.findings
        ),
        predictions=len(misses),
        right_predictions=misses.count(False),
        settled=summary.settled,
        taste_version=learned.log.version,
    )
