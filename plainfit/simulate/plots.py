"""The paper's figures 4 to 7, from our results."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from plainfit.simulate.fronts import SIDES, TAUS

_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7")  # apart also for the colour-blind
_DASHES = {"random": "-", "uncertainty": "--"}
_STAR = 0.01


def learning_curves(footrules: pd.DataFrame) -> Figure:
    """Medians and interquartile ranges over seeds, by user and warm-up."""
    users, warm_ups, encodings = (footrules[c].unique() for c in ("user", "warm_up", "encoding"))
    colours = dict(zip(encodings, _COLOURS, strict=False))
    figure, grid = _grid(len(users), len(warm_ups), 3.4, 2.1, sharex=True, sharey="row")
    for (row, column), axes in np.ndenumerate(grid):
        user, warm_up = users[row], warm_ups[column]
        panel = footrules[(footrules["user"] == user) & (footrules["warm_up"] == warm_up)]
        for (encoding, rule), runs in panel.groupby(["encoding", "question_rule"]):
            by_answers = runs.groupby("answers")["footrule"]
            low, median, high = (by_answers.quantile(q) for q in (0.25, 0.5, 0.75))
            axes.plot(median, _DASHES[str(rule)], color=colours[encoding])
            axes.fill_between(median.index, low, high, color=colours[encoding], alpha=0.1, lw=0)
        axes.set_title(f"user {user}, warm-up {warm_up}", fontsize=10)
    for axes in grid[:, 0]:
        axes.set_ylim(bottom=0)
    figure.supxlabel("Answers")
    figure.supylabel("Footrule (0 is perfect, 1 is chance)")
    keys = [Line2D([], [], color=colour, label=name) for name, colour in colours.items()]
    keys += [Line2D([], [], color="black", ls=dash, label=rule) for rule, dash in _DASHES.items()]
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys))
    return figure


def accuracy_by_user(percentiles: pd.DataFrame, tests: pd.DataFrame) -> Figure:
    steady = percentiles[percentiles["profile"] == "steady"]
    tables, users = steady["table"].unique(), steady["user"].unique()
    figure, grid = _grid(len(tables), len(SIDES), 5.2, 3.0, sharey=True)
    for (row, column), axes in np.ndenumerate(grid):
        table, side = tables[row], SIDES[column]
        scores = steady[steady["table"] == table]
        p = tests.set_index(["table", "rows", "tau"])["p"]
        for place, tau in enumerate(TAUS):
            groups = _split(scores[scores["tau"] == tau], "user", f"{side}_r2")
            _boxes(axes, place, groups, p[table, side, tau])
        axes.set_xticks(range(len(TAUS)), map(str, TAUS))
        axes.set_title(f"{table}, {side} rows", parse_math=False)
    figure.supxlabel("Percentile of readability (0 is the most accurate formula)")
    figure.supylabel("R² (drawn at 0 if lower)")
    _legend(figure, [f"user {user}" for user in users])
    return figure


def hypervolume_by_timing(hypervolumes: pd.DataFrame, tests: pd.DataFrame) -> Figure:
    tables, users, profiles = (hypervolumes[c].unique() for c in ("table", "user", "profile"))
    p = tests.set_index(["table", "user", "rows"])["p"]
    figure, grid = _grid(len(tables), len(users), 3.5, 3.0, sharey=True)
    for (row, column), axes in np.ndenumerate(grid):
        table, user = tables[row], users[column]
        runs = hypervolumes[(hypervolumes["table"] == table) & (hypervolumes["user"] == user)]
        for place, side in enumerate(SIDES):
            _boxes(axes, place, _split(runs, "profile", side), p[table, user, side])
        axes.set_xticks(range(len(SIDES)), [f"{side} rows" for side in SIDES])
        axes.set_title(f"{table}, user {user}", parse_math=False)
    figure.supylabel("Hypervolume")
    _legend(figure, list(profiles))
    return figure


def _grid(rows: int, columns: int, width: float, height: float, **share: Any) -> tuple[Figure, Any]:
    figure = Figure((max(7, width * columns), max(4, height * rows + 0.8)), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **share)


def _split(runs: pd.DataFrame, factor: str, measure: str) -> list[Any]:
    return [values for _, values in runs.groupby(factor, sort=False)[measure]]


def _boxes(axes: Axes, place: int, groups: Sequence[Any], p: float) -> None:
    """Boxes side by side at one place on the axis, under the p-value of their difference."""
    width = 0.8 / len(groups)
    for number, (values, colour) in enumerate(zip(groups, _COLOURS, strict=False)):
        axes.boxplot(
            np.fmax(np.asarray(values, float), 0),
            positions=[place - 0.4 + (number + 0.5) * width],
            widths=0.85 * width,
            patch_artist=True,
            manage_ticks=False,
            boxprops={"facecolor": colour},
            medianprops={"color": "black"},
            flierprops={"markersize": 3},
        )
    label = ("p < 0.001" if p < 0.001 else f"p = {p:.3f}") + (" ★" if p < _STAR else "")
    axes.text(place, 1.04, label, ha="center", fontsize=8)
    axes.set_ylim(-0.03, 1.12)


def _legend(figure: Figure, names: Sequence[str]) -> None:
    keys = [Patch(color=colour, label=name) for name, colour in zip(names, _COLOURS, strict=False)]
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys))
