"""From each experiment's rows to its tables, tests and plots."""

from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

from plainfit.simulate import fronts, plots, significance


@dataclass(frozen=True)
class Outcome:
    """Each table, test and plot is under the name of its file."""

    tables: dict[str, pd.DataFrame]
    tests: dict[str, pd.DataFrame]
    plots: dict[str, Figure]


def learning_outcome(rows: pd.DataFrame) -> Outcome:
    return Outcome(
        {"footrules": rows},
        {"wilcoxon": significance.learning_tests(rows)},
        {"footrules": plots.learning_curves(rows)},
    )


def long_outcome(rows: pd.DataFrame) -> Outcome:
    return Outcome(
        {"footrules": rows},
        {"wilcoxon": significance.long_tests(rows)},
        {"footrules": plots.learning_curves(rows)},
    )


def search_outcome(rows: pd.DataFrame) -> Outcome:
    percentiles, hypervolumes = fronts.percentiles(rows), fronts.hypervolumes(rows)
    by_user = significance.user_tests(percentiles)
    by_timing = significance.timing_tests(hypervolumes)
    return Outcome(
        {"fronts": rows, "percentiles": percentiles, "hypervolumes": hypervolumes},
        {"kruskal_users": by_user, "kruskal_timing": by_timing},
        {
            "percentiles": plots.accuracy_by_user(percentiles, by_user),
            "hypervolumes": plots.hypervolume_by_timing(hypervolumes, by_timing),
        },
    )
