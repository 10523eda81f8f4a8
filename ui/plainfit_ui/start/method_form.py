"""The controls that choose a preset, its parts, and a taste to start from."""

from functools import partial

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit.runtime.errors import NotFoundError
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.common_pb2 import RunPlan, SearchSettings, TasteSettings
from plainfit.v1.feedback_pb2 import DownloadTasteRequest
from plainfit_ui.frame import choices, navigation, widgets
from plainfit_ui.start import uploads

PAPER = "paper"
PRESETS = {"default": "default: our best method", PAPER: "paper: ML-PIE as published"}
# The fields of TasteSettings, each with its label and its values' labels.
PARTS = {
    "preset": ("Learner", {"default": "Bayesian", PAPER: "The paper's network"}),
    "encoding": (
        "Encoding",
        {"counts": "Counts", "levels": "Counts for each level", "one-hot": "One-hot"},
    ),
    "warm_up": (
        "Warm-up",
        {"none": "None", "phi": "Pairs labelled by phi", "feynman": "Laws of physics"},
    ),
    "question_rule": (
        "Questions",
        {
            "information": "The most informative",
            "random": "At random",
            "uncertainty": "The most uncertain",
        },
    ),
}
_LOSSES = {
    "": "Squared, unless the table calls for another",
    "squared": "Squared: large misses count most",
    "relative": "Relative: each miss as a share of its target",
    "ratio": "Ratio: each miss as a share of its prediction",
    "absolute": "Absolute: far rows count no extra",
    "poisson": "Poisson: for counts and rates",
}
_OWN = "The preset's own"
_MOST_TASTE_MB = 1
_EARLIER = "method-earlier"


def ask_method(me: Participant) -> RunPlan:
    """A plan that holds only the preset and the taste's settings, to be merged with the rest."""
    earlier, label = choices.recall(_EARLIER, ""), "Start from the taste of my earlier search"
    try:
        learned = earlier and taste_of(me, earlier)
    except NotFoundError:
        choices.drop(_EARLIER)
        widgets.notes(["The earlier search was deleted, and its taste with it."])
        learned = ""
    with st.expander("Method and saved taste", expanded=choices.made("method-")):
        search = ask_preset("method")
        taste = ask_taste("method")
        if learned and choices.value(st.checkbox, label, True, f"{_EARLIER}-wanted"):
            taste.saved_json = learned
        else:
            taste.saved_json = ask_saved_taste("method")
    return RunPlan(settings=search, taste=taste)


def start_from_taste(run_id: str) -> None:
    choices.keep(_EARLIER, run_id)
    choices.keep(f"{_EARLIER}-wanted", True)
    navigation.go(navigation.START)


def taste_of(me: Participant, run_id: str) -> str:
    """Empty if the estimator cannot export one."""
    return me.feedback.DownloadTaste(DownloadTasteRequest(run_id=run_id)).json


def ask_preset(key: str, usual: str = "default") -> SearchSettings:
    radio = partial(st.radio, format_func=PRESETS.__getitem__, horizontal=True)
    preset = choices.one(radio, "Preset", PRESETS, usual, f"{key}-preset")
    if preset != PAPER:
        box = partial(st.selectbox, format_func=_LOSSES.__getitem__, width=420)
        loss = choices.one(box, "The error to make small", _LOSSES, "", f"{key}-loss")
        return SearchSettings(preset=preset, loss=loss)
    minutes = choices.value(
        partial(st.number_input, min_value=0.5, max_value=60.0, step=0.5, format="%g", width=260),
        "Minutes for its 50 generations",
        10.0,
        f"{key}-minutes",
        help="It asks questions for this long, and then ends by itself.",
    )
    return SearchSettings(preset=preset, duration_seconds=round(60 * minutes))


def ask_taste(key: str) -> TasteSettings:
    taste = TasteSettings()
    for cell, (field, (label, names)) in zip(st.columns(len(PARTS)), PARTS.items(), strict=True):
        every = {"": _OWN, **names}
        box = partial(cell.selectbox, format_func=every.__getitem__)
        setattr(taste, field, choices.one(box, label, every, "", f"{key}-taste-{field}"))
    return taste


def in_words(taste: TasteSettings) -> str:
    chosen = (
        f"{label}: {names[name]}"
        for field, (label, names) in PARTS.items()
        if (name := getattr(taste, field))
    )
    return "; ".join(chosen) or _OWN


def ask_saved_taste(key: str) -> str:
    upload = uploads.ask(
        "A saved taste to start from",
        f"{key}-saved",
        type="json",
        max_upload_size=_MOST_TASTE_MB,
        help="Saved on the page Your taste. What it knows of operators and shape carries over.",
    )
    if upload is None:
        return ""
    if not upload.read():
        raise PlainfitError(f"{upload.name} is empty; save the taste again.")
    widgets.aside(f"The search starts from the taste in {upload.name}.")
    return upload.read().decode("utf-8-sig", "replace")
