"""What experiment 2 measures on each run's front."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from plainfit.selection.pareto import at_percentile

TAUS = (0, 25, 50, 75, 100)
SAMPLE_TAUS = (10, 90)  # with 50, those at which the paper shows formulas
SIDES = ("train", "test")
_RUN = ["table", "user", "profile", "split", "repeat"]


def percentiles(fronts: pd.DataFrame) -> pd.DataFrame:
    """Each run's formula at each percentile of readability."""
    picks = []
    for _, front in fronts.groupby(_RUN, sort=False):
        rows = SimpleNamespace(entries=list(front.itertuples()))
        picks += [(at_percentile(rows, tau).Index, tau) for tau in sorted(TAUS + SAMPLE_TAUS)]
    places, taus = zip(*picks, strict=True)
    chosen = fronts.loc[list(places)].assign(tau=taus).reset_index(drop=True)
    return chosen[[*_RUN, "tau", "train_r2", "test_r2", "bare"]]


def hypervolumes(fronts: pd.DataFrame) -> pd.DataFrame:
    """By the user's true scores, scaled to [0, 1] over all fronts of that table and user."""
    scores = fronts.groupby(["table", "user"])["true_score"]
    low, high = scores.transform("min"), scores.transform("max")
    scaled = fronts.assign(true_score=((fronts["true_score"] - low) / (high - low)).fillna(1.0))
    return pd.DataFrame(
        dict(zip(_RUN, run, strict=True))
        | {side: hypervolume(front[f"{side}_r2"], front["true_score"]) for side in SIDES}
        for run, front in scaled.groupby(_RUN, sort=False)
    )


def hypervolume(accuracy: ArrayLike, readability: ArrayLike) -> float:
    """The area between the origin and the points. An R2 below 0, or undefined, adds nothing."""
    heights, widths = np.fmax(np.asarray(accuracy, float), 0), np.asarray(readability, float)
    order = np.argsort(-widths)
    steps = np.diff(np.maximum.accumulate(heights[order]), prepend=0)
    return float(steps @ widths[order])
