"""Fits the default taste's `effort` to real people's answers, and scores it on people left out.

python -m benchmarks.comprehension DATA, where DATA/comprehension.csv has the columns person, task,
formula, right and confidence. The data is the survey of Virgolin, De Lorenzo, Medvet and Randone
(2020), from MaLeLabTs/GPFormulasInterpretability.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold

from plainfit import Formula, Taste
from plainfit.formula.operators import Floats
from plainfit.formula.phi import phi
from plainfit.taste import priors
from plainfit.taste.effort import EFFORT
from plainfit.taste.features import SUMMED, profile

FOLDS, REPEATS, PENALTY, RESAMPLES = 10, 10, 100, 2000


def fit(counts: Floats, answers: pd.DataFrame) -> Floats:
    """Ridge regression within each person and task. No cost is negative, so no term is a gain."""
    both = pd.DataFrame(np.column_stack([counts, -answers.confidence - answers.right]))
    means = both.groupby([answers.person.to_numpy(), answers.task.to_numpy()]).transform("mean")
    centred = (both - means).to_numpy()
    ridge = Ridge(PENALTY, fit_intercept=False, positive=True, tol=1e-8)
    costs: Floats = ridge.fit(centred[:, :-1], centred[:, -1]).coef_
    return costs


def ordered_rightly(answers: pd.DataFrame, scores: Floats) -> pd.Series:
    """For one person's pairs in one task with unlike confidence. Equal scores count a half."""
    scored = answers.assign(score=np.round(scores, 4))
    pairs = scored.merge(scored, on=["person", "task"]).query("confidence_x > confidence_y")
    pairs = pairs.set_index("person")
    return pd.Series(np.sign(pairs.score_x - pairs.score_y) + 1) / 2


def interval(outcomes: pd.Series) -> Floats:
    """95%, by resampling people."""
    people = outcomes.groupby(level=0).agg(["sum", "count"]).to_numpy()
    drawn = people[np.random.default_rng(0).integers(len(people), size=(RESAMPLES, len(people)))]
    totals = drawn.sum(axis=1)
    return np.quantile(totals[:, 0] / totals[:, 1], [0.025, 0.975])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    answers = pd.read_csv(parser.parse_args().data / "comprehension.csv")
    formulas = list(map(Formula.parse, answers.formula))
    rows = pd.DataFrame([profile(f).row[: len(SUMMED)] for f in formulas], columns=SUMMED)
    counts = np.column_stack([rows[list(names)].sum(axis=1) for names in EFFORT]).astype(float)
    print("Costs for plainfit/taste/effort.py, fitted to everyone; those in use are in brackets")
    for (names, in_use), cost in zip(EFFORT.items(), fit(counts, answers), strict=True):
        print(f"  {cost:.3f} ({in_use:.3f})  {' '.join(names)}")

    # An untaught taste is linear, so each fold's effort can take the place of the one in use.
    [weight], _ = priors.mixture([priors.COSTS["effort"]]).moments()
    shipped = Taste().score(formulas)
    without = shipped + weight * rows.effort.to_numpy()
    repeats = []
    for seed in range(REPEATS):
        scores = without.copy()
        folds = GroupKFold(FOLDS, shuffle=True, random_state=seed)
        for train, test in folds.split(answers, groups=answers.person):
            scores[test] -= weight * counts[test] @ fit(counts[train], answers.iloc[train])
        repeats.append(ordered_rightly(answers, scores))
    found = {
        "size": ordered_rightly(answers, -rows["size"].to_numpy()),
        "phi, which was fitted to this survey": ordered_rightly(
            answers, np.array(list(map(phi, formulas)))
        ),
        "untaught taste without effort": ordered_rightly(answers, without),
        "untaught taste, on people left out": pd.concat(repeats),
        "untaught taste as it is shipped": ordered_rightly(answers, shipped),
    }
    print(
        f"\nShare ordered rightly, of {len(repeats[0])} pairs of {answers.person.nunique()} people"
    )
    for name, outcomes in found.items():
        low, high = interval(outcomes)
        print(f"  {outcomes.mean():.3f} ({low:.3f} to {high:.3f})  {name}")


if __name__ == "__main__":
    main()
