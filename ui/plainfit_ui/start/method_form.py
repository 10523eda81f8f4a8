"""The controls that choose a preset, its parts, and a taste to start from."""

import streamlit as st

from plainfit.errors import PlainfitError
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1.common_pb2 import RunPlan, SearchSettings, TasteSettings
from plainfit.v1.feedback_pb2 import DownloadTasteRequest
from plainfit_ui.frame import widgets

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
_OWN = "The preset's own"
_MOST_TASTE_MB = 1


def ask_method(me: Participant, key: str = "method") -> RunPlan:
    """A plan that holds only the preset and the taste's settings, to be merged with the rest."""
    earlier = st.query_params.get("taste", "")
    with st.expander("Method and saved taste", expanded=bool(earlier)):
        search = ask_preset(key)
        taste = ask_taste(key)
        if earlier and st.checkbox("Start from the taste of my earlier search", True):
            taste.saved_json = me.feedback.DownloadTaste(DownloadTasteRequest(run_id=earlier)).json
        else:
            taste.saved_json = ask_saved_taste(key)
    return RunPlan(settings=search, taste=taste)


def ask_preset(key: str, usual: str = "default") -> SearchSettings:
    preset = st.radio(
        "Preset",
        PRESETS,
        list(PRESETS).index(usual),
        PRESETS.__getitem__,
        key=f"{key}-preset",
        horizontal=True,
    )
    if preset != PAPER:
        return SearchSettings(preset=preset)
    minutes = st.number_input(
        "Minutes for its 50 generations",
        0.5,
        60.0,
        10.0,
        0.5,
        format="%g",
        key=f"{key}-minutes",
        width=260,
        help="It asks questions for this long, and then ends by itself.",
    )
    return SearchSettings(preset=preset, duration_seconds=round(60 * minutes))


def ask_taste(key: str) -> TasteSettings:
    taste = TasteSettings()
    for cell, (field, (label, names)) in zip(st.columns(len(PARTS)), PARTS.items(), strict=True):
        every = {"": _OWN, **names}
        name = cell.selectbox(
            label, every, format_func=every.__getitem__, key=f"{key}-taste-{field}"
        )
        setattr(taste, field, name)
    return taste


def in_words(taste: TasteSettings) -> str:
    chosen = (
        f"{label}: {names[name]}"
        for field, (label, names) in PARTS.items()
        if (name := getattr(taste, field))
    )
    return "; ".join(chosen) or _OWN


def ask_saved_taste(key: str) -> str:
    upload = st.file_uploader(
        "A saved taste to start from",
        "json",
        key=f"{key}-saved",
        max_upload_size=_MOST_TASTE_MB,
        help="Saved on the page Your taste. What it knows of operators and shape carries over.",
    )
    if upload is None:
        return ""
    if not upload.size:
        raise PlainfitError(f"{upload.name} is empty; save the taste again.")
    widgets.aside(f"The search starts from the taste in {upload.name}.")
    return upload.getvalue().decode("utf-8-sig", "replace")
