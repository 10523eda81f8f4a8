"""A taste's work, in terms of messages. All of this blocks."""

from collections.abc import Sequence

from plainfit.errors import PlainfitError
from plainfit.runtime.rpc.formulas import from_wire, to_wire
from plainfit.taste import Taste
from plainfit.v1 import common_pb2 as common
from plainfit.v1 import estimator_pb2 as pb
from plainfit.v1.events_pb2 import Population
from plainfit_estimator.replay import Learned

_FINAL_QUESTIONS = 4
_SIDES = (common.CHOICE_FIRST, common.CHOICE_SECOND)


def score(taste: Taste, formulas: Sequence[common.Formula], cautious: bool = False) -> list[float]:
    return [float(value) for value in taste.score(map(from_wire, formulas), cautious=cautious)]


def propose(learned: Learned, population: Population, answer_goal: int) -> pb.ProposeResponse:
    """The last few questions compare finalists, for as long as those have a pair to offer."""
    taste = learned.taste
    left = answer_goal - sum(a.choice != common.CHOICE_SKIP for a in learned.log.standing())
    # A short run has to spend most of its answers on learning the taste at all.
    closing = 0 < left <= min(_FINAL_QUESTIONS, answer_goal // 3)
    for pool in (population.finalists, population.formulas) if closing else (population.formulas,):
        formulas = [from_wire(formula) for formula in pool]
        try:
            first, second = taste.ask(formulas)
        except PlainfitError:
            continue
        reply = pb.ProposeResponse(pair=common.Pair(first=to_wire(first), second=to_wire(second)))
        left_score, right_score = taste.score([first, second])
        if left_score != right_score:
            reply.predicted = _SIDES[0] if left_score > right_score else _SIDES[1]
        return reply
    return pb.ProposeResponse(exhausted=True)


def describe(learned: Learned) -> pb.TasteDescription:
    summary = learned.taste.summary()
    # As recorded when each was asked, so that it agrees with the list of answers.
    judged = [a for a in learned.log.standing() if a.choice in _SIDES and a.predicted in _SIDES]
    return pb.TasteDescription(
        findings=(
            pb.Finding(
                sentence=f.text, subject=f.subject, symbols=f.symbols, low=f.low, high=f.high
            )
            for f in summary.findings
        ),
        predictions=len(judged),
        right_predictions=sum(answer.choice == answer.predicted for answer in judged),
        settled=summary.settled,
        taste_version=learned.log.version,
    )
