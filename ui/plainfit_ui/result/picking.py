"""Which formula is on show. A pick is kept as the formula, because the front changes under it."""

from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.common_pb2 import OwnFormula
from plainfit.v1.search_pb2 import AssessFormulaRequest, Entry
from plainfit_ui.frame import widgets
from plainfit_ui.result import views

# The keys of entries that are not on the front.
OWN, EARLIER = "own", "earlier"


def pick(run_id: str, key: str, entry: Entry) -> None:
    """One's own formula stays picked as it is edited."""
    if key == OWN:
        views.change(run_id, own=True)
    else:
        views.change(run_id, formula=str(from_wire(entry.formula)))


def picked(me: Participant, run_id: str, entries: dict[str, Entry], usual: str) -> str:
    """Its key. A pick that has left the front is scored anew, and added to the entries."""
    view = views.load(me, run_id)
    if not (text := view.formula):
        return OWN if view.own and OWN in entries else usual
    for key, entry in entries.items():
        if str(from_wire(entry.formula)) == text:
            return key
    with widgets.plainly("pick"):
        request = AssessFormulaRequest(run_id=run_id, formula=OwnFormula(text=text))
        entries[EARLIER] = me.search.AssessFormula(request, timeout=LONG_DEADLINE_SECONDS).entry
        return EARLIER
    return usual
