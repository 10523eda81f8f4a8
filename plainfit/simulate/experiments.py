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


def learning_outcome(footrules: pd.DataFrame) -> Outcome:
    return Outcome(
        {"footrules": footrules},
        {"wilcoxon": significance.learning_tests(footrules)},
        {"footrules": plots.learning_curves(footrules)},
    )


def long_outcome(footrules: pd.DataFrame) -> Outcome:
    return Outcome(
        {"footrules": footrules},
        {"wilcoxon": significance.long_tests(footrules)},
        {"footrules": plots.learning_curves(footrules)},
    )


def search_outcome(entries: pd.DataFrame) -> Outcome:
    percentiles, hypervolumes = fronts.percentiles(entries), fronts.hypervolumes(entries)
    by_user = significance.user_tests(percentiles)
    by_timing = significance.timing_tests(hypervolumes)
    return Outcome(
        {"fronts": entries, "percentiles": percentiles, "hypervolumes": hypervolumes},
        {"kruskal_users": by_user, "kruskal_timing": by_timing},
        {
            "percentiles": plots.accuracy_by_user(percentiles, by_user),
            "hypervolumes": plots.hypervolume_by_timing(hypervolumes, by_timing),
        },
    )
