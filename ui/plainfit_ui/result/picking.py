"""Which formula is on show. A pick is kept as the formula, because the front changes under it."""

from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.common_pb2 import OwnFormula
from plainfit.v1.search_pb2 import AssessFormulaRequest, Entry
from plainfit_ui.frame import choices, widgets

# The keys of entries that are not on the front.
OWN, EARLIER = "own", "earlier"


def pick(run_id: str, key: str, entry: Entry | None = None) -> None:
    """One's own formula stays picked as it is edited."""
    text = None if key == OWN or entry is None else str(from_wire(entry.formula))
    choices.keep(f"pick-{run_id}", text)


def picked(me: Participant, run_id: str, entries: dict[str, Entry], usual: str) -> str:
    """Its key. A pick that has left the front is scored anew, and added to the entries."""
    text: str | None = choices.recall(f"pick-{run_id}", "")
    if not text:
        return OWN if text is None and OWN in entries else usual
    for key, entry in entries.items():
        if str(from_wire(entry.formula)) == text:
            return key
    with widgets.plainly("pick"):
        request = AssessFormulaRequest(run_id=run_id, formula=OwnFormula(text=text))
        entries[EARLIER] = me.search.AssessFormula(request, timeout=LONG_DEADLINE_SECONDS).entry
        return EARLIER
    return usual
