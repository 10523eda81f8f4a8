"""Surveys of given formulas. Real searches may well agree, and then nothing is asked."""

from concurrent.futures import ThreadPoolExecutor

from benchmarks.stored import in_store
from plainfit import Formula
from plainfit.runtime.rpc.formulas import to_wire
from plainfit.v1.feedback_store_pb2 import SurveyItem, SurveyRecord
from plainfit_feedback.streams import SURVEY

# The second is one model in two orders.
PAIRS = [
    ("6*log(dose)", "3*sqrt(dose)"),
    ("dose + 2*water", "water*2 + dose"),
    ("dose + 2*water", "dose + 3*water"),
    ("dose*water", "dose/water"),
]


def survey_of(pairs=PAIRS):
    """In the order given, with the own formula first."""
    record = SurveyRecord()
    record.time.GetCurrentTime()
    for texts, taste, tau in zip(pairs, ["size", "phi"] * 2, [25, 25, 5, 5], strict=False):
        own, rival = ({"formula": to_wire(Formula.parse(text))} for text in texts)
        pair = {"own": own, "rival": rival, "rival_taste": taste, "tau": tau}
        record.items.append(SurveyItem(pair=pair, own_first=True))
    return record


def set_survey(stack, run_id, pairs=PAIRS):
    """Before the run's questions end."""
    record = survey_of(pairs)
    # Playwright may hold this thread's event loop.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(
            in_store, stack, lambda s: s.events.append(SURVEY, run_id, record, after=0)
        ).result()
