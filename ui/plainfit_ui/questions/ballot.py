"""Two formulas, and one vote on them."""

import secrets
from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import NamedTuple, TypeVar

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit.formula.dates import source_name
from plainfit.runtime.errors import UnavailableError
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.v1 import common_pb2 as common
from plainfit.v1.feedback_pb2 import Run
from plainfit.v1.study_pb2 import ColumnMeaning
from plainfit_ui.frame import widgets
from plainfit_ui.questions import legend

T = TypeVar("T")

UNDO = "undo"
CHOICES = {
    "first": common.CHOICE_FIRST,
    "second": common.CHOICE_SECOND,
    "tie": common.CHOICE_TIE,
    "skip": common.CHOICE_SKIP,
}
_BUTTONS = """<div class="plain-ballot">
  <button data-choice="first" aria-label="This one, the first">This one <kbd>←</kbd></button>
  <button data-choice="second" aria-label="This one, the second">This one <kbd>→</kbd></button>
  <div>
    <button data-choice="tie">About the same <kbd>T</kbd></button>
    <button data-choice="skip" hidden>Skip <kbd>S</kbd></button>
    <button data-choice="undo" hidden>Undo <kbd>U</kbd></button>
  </div>
</div>"""
# Streamlit's own buttons would be built anew for each pair, which is slow and loses the focus.
_mount = st.components.v2.component(
    "plainfit_ballot",
    html=_BUTTONS,
    js=(files("plainfit_ui.questions") / "ballot.js").read_text("utf-8"),
    isolate_styles=False,
)


class Vote(NamedTuple):
    number: int
    choice: str
    seconds: float
    width: int = 0


class Ballot:
    """A series of numbered pairs, each of which takes one vote."""

    def __init__(self, series: str) -> None:
        self._key = f"ballot-{series}"
        self._waiting = f"waiting-{series}"
        self._voted = f"voted-{series}"
        self._refusal = ""

    def deliver(self, send: Callable[[Vote], T]) -> T | None:
        """Sends the vote just cast, if any. It is kept for as long as a service is away."""
        vote: Vote | None = st.session_state.get(self._waiting)
        if vote is None:
            return None
        reply = None
        try:
            reply = send(vote)
            st.session_state[self._voted] = vote.number
        except UnavailableError:
            raise
        except PlainfitError as error:
            self._refusal = str(error)
        del st.session_state[self._waiting]
        return reply

    def show(
        self,
        run: Run,
        number: int,
        pair: common.Pair,
        choices: Sequence[str],
        meanings: Sequence[ColumnMeaning],
    ) -> None:
        sides = {"first": from_wire(pair.first), "second": from_wire(pair.second)}
        data = {
            "series": self._key,
            "number": number,
            "choices": list(choices),
            "can_undo": run.can_undo,
            "drawing": secrets.token_hex(4),
            "heard": bool(self._refusal) or number == st.session_state.get(self._voted),
        }
        with st.container(key="beside-legend" if meanings else None):
            with st.container(key="pair"):
                for name, formula in sides.items():
                    with st.container(key=f"card-{name}"):
                        widgets.typeset(formula, () if run.bare else run.gap_variables)
                # After the formulas, so that no vote can name a pair that is not yet drawn.
                _mount(key=self._key, data=data, on_vote_change=self._keep)
                if self._refusal:
                    widgets.trouble(self._refusal)
            if meanings:
                used = {run.plan.task.target}.union(*(side.variables for side in sides.values()))
                used |= set(map(source_name, used))
                legend.show(each for each in meanings if each.name in used)

    def _keep(self) -> None:
        cast = st.session_state[self._key].get("vote")
        if cast and cast["number"] != st.session_state.get(self._voted):
            st.session_state.setdefault(self._waiting, Vote(**cast))
