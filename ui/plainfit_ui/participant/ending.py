"""Results, taste, explanations and thanks.

They come after the last survey of all: someone who has seen their own formulas, or been told what
they like, is no longer blind to which side of a pair is theirs.
"""

from collections.abc import Mapping

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.journey_pb2 import Journey
from plainfit.v1.study_pb2 import STAGE_DONE
from plainfit_ui.explain import explain_page
from plainfit_ui.frame import navigation, widgets
from plainfit_ui.frame.navigation import EXPLAIN, RESULT, TASTE, THANKS
from plainfit_ui.participant import welcome
from plainfit_ui.questions import taste_page
from plainfit_ui.result import result_page

_STEPS = {RESULT: "Result", TASTE: "Your taste", EXPLAIN: "Explain a row", THANKS: "Finish"}
_PAGES = {RESULT: result_page.show, TASTE: taste_page.show, EXPLAIN: explain_page.show}


def show(me: Participant, journey: Journey, bar: DeltaGenerator) -> None:
    titles = {t.run.run_id: t.table.title for t in journey.tables if t.stage == STAGE_DONE}
    if not titles:
        _thank(me, journey, has_results=False)
        return
    page = asked if (asked := st.query_params.get("page", "")) in _STEPS else RESULT
    run_id = asked if (asked := st.query_params.get("run", "")) in titles else next(iter(titles))
    with bar:
        navigation.menu(_STEPS, page, run_id)
    top = st.container()
    if page != THANKS:
        with top:
            _show_way(journey, titles, page, run_id)
    with widgets.place_for(page, _STEPS):
        if page == THANKS:
            _thank(me, journey, has_results=True)
        else:
            with st.container(), widgets.plainly("step"):
                _PAGES[page](me, run_id)
            _next_button(page, run_id)


def _show_way(journey: Journey, titles: Mapping[str, str], page: str, run_id: str) -> None:
    if page == RESULT:
        state = (
            "This study has closed."
            if journey.closed
            else "You have answered everything, thank you."
        )
        widgets.notes([f"{state} Look around for as long as you like."])
    if len(titles) > 1:
        st.radio(
            "Table",
            titles,
            list(titles).index(run_id),
            lambda each: widgets.literal(titles[each]),
            key="table",
            horizontal=True,
            on_change=lambda: navigation.go(page, st.session_state["table"]),
        )


def _next_button(page: str, run_id: str) -> None:
    steps = list(_STEPS)
    following = steps[steps.index(page) + 1]
    label = _STEPS[following] if following == THANKS else f"Next: {_STEPS[following].lower()}"
    st.button(label, key="next", type="primary", on_click=navigation.go, args=(following, run_id))


def _thank(me: Participant, journey: Journey, has_results: bool) -> None:
    with st.container(key="prose"):
        if journey.stage == STAGE_DONE:
            widgets.heading("Thank you for taking part", 1)
            widgets.prose(f"Your part in {journey.study_name} is done. You can close this page.")
        else:
            widgets.heading("This study has closed", 1)
            widgets.prose(f"{journey.study_name} takes no more answers. Thank you for coming.")
        if not journey.participant_id:
            welcome.offer_return(me.token)
        if has_results:
            widgets.aside("Your link still leads to your results:")
            st.code(navigation.link(me.token), language=None, wrap_lines=True)
