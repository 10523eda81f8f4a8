"""The paper's statistical tests, and the same tests for its other claims."""

import numpy as np
import pandas as pd
from scipy import stats

from plainfit.simulate.fronts import SIDES, TAUS
from plainfit.simulate.journal import Row
from plainfit.simulate.learning import FINAL

_WARM_UP_TESTED_AT = (5, 25)
_LONG_TESTED_AT = (100, 200, 400)


def learning_tests(footrules: pd.DataFrame) -> pd.DataFrame:
    """Each part against its alternatives, with the other parts as the paper finally set them."""
    last = footrules["answers"].max()
    tested = [("warm_up", "none", answers) for answers in _WARM_UP_TESTED_AT]
    tested += [(part, FINAL[part], last) for part in ("encoding", "question_rule")]
    rows = []
    for part, against, answers in tested:
        fixed = FINAL | {"answers": answers}
        del fixed[part]
        chosen = footrules[footrules[list(fixed)].eq(pd.Series(fixed)).all(axis=1)]
        for user, runs in chosen.groupby("user", sort=False):
            rows += [{"user": user, "answers": answers} | r for r in _paired(runs, part, against)]
    return pd.DataFrame(rows)


def long_tests(footrules: pd.DataFrame) -> pd.DataFrame:
    chosen = footrules[footrules["answers"].isin([*_LONG_TESTED_AT, footrules["answers"].max()])]
    return pd.DataFrame(
        {"encoding": encoding, "answers": answers} | row
        for (encoding, answers), runs in chosen.groupby(["encoding", "answers"], sort=False)
        for row in _paired(runs, "question_rule", "random")
    )


def user_tests(percentiles: pd.DataFrame) -> pd.DataFrame:
    """Does the user change the accuracy at each percentile?"""
    chosen = percentiles[(percentiles["profile"] == "steady") & percentiles["tau"].isin(TAUS)]
    return pd.DataFrame(
        {"table": table, "tau": tau, "rows": side} | _unpaired(runs, "user", f"{side}_r2")
        for (table, tau), runs in chosen.groupby(["table", "tau"], sort=False)
        for side in SIDES
    )


def timing_tests(hypervolumes: pd.DataFrame) -> pd.DataFrame:
    """Does the timing of the answers change the hypervolume?"""
    return pd.DataFrame(
        {"table": table, "user": user, "rows": side} | _unpaired(runs, "profile", side)
        for (table, user), runs in hypervolumes.groupby(["table", "user"], sort=False)
        for side in SIDES
    )


def _paired(runs: pd.DataFrame, part: str, against: str) -> list[Row]:
    """Two-sided Wilcoxon tests by seed, Bonferroni-corrected for the number of alternatives."""
    by_seed = runs.pivot(index="seed", columns=part, values="footrule")
    base, others = by_seed[against], by_seed.drop(columns=against)
    return [
        {
            "part": part,
            "option": option,
            "against": against,
            "median": values.median(),
            "median_against": base.median(),
            "p": 1.0
            if values.equals(base)
            else min(1.0, others.shape[1] * stats.wilcoxon(values, base).pvalue),
        }
        for option, values in others.items()
    ]


def _unpaired(runs: pd.DataFrame, factor: str, measure: str) -> Row:
    """Medians and a Kruskal-Wallis test. An undefined score ranks last."""
    values = runs[measure].astype(float).fillna(-np.inf)
    groups = dict(list(values.groupby(runs[factor], sort=False)))
    p = stats.kruskal(*groups.values()).pvalue if values.nunique() > 1 else 1.0
    return {str(name): group.median() for name, group in groups.items()} | {"p": p}
