"""Experiment 2: the paper's search, steered by a simulated user who answers while it runs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import product

import numpy as np
import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.problem.building import build_problem
from plainfit.problem.problem import Problem
from plainfit.run.budget import Budget
from plainfit.run.loop import Run
from plainfit.run.questions import next_pair, taste_scorer
from plainfit.search.analysis import Analysis
from plainfit.search.engines import make_engine
from plainfit.search.paper.settings import paper_settings
from plainfit.simulate.journal import Row
from plainfit.simulate.sizes import Size
from plainfit.simulate.timing import ORACLE, PACES, answers_by_generation
from plainfit.taste import Taste
from plainfit.taste.simulated import simulated_user

USERS = ("size", "phi", "NW")


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    X: pd.DataFrame
    y: "pd.Series[float]"

    def __post_init__(self) -> None:
        if not len(self.problem(0).holdout):
            raise PlainfitError(f"{self.name} has too few rows to test on; use a longer table.")

    def problem(self, split: int) -> Problem:
        return build_problem(self.X, self.y, paper_settings(), seed=split)

    @cached_property
    def digest(self) -> str:
        """So that a table that has changed is not taken for the one already simulated."""
        return sha256((self.X.to_csv() + self.y.to_csv()).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class SearchTrial:
    """One user on one split, under all four timing profiles."""

    repeat: int
    split: int
    table: Table
    user: str
    wrong: float
    generations: int

    @property
    def settings(self) -> Row:
        return vars(self) | {"table": self.table.name, "table_digest": self.table.digest}

    def run(self) -> list[Row]:
        problem = self.table.problem(self.split)
        seed = int(np.random.SeedSequence([self.split, self.repeat]).generate_state(1)[0])
        tastes = {
            pace: Taste(problem.variables, preset="paper", random_state=seed) for pace in PACES
        }
        tastes[ORACLE] = tastes["steady"]  # which has had its answers by the time its turn comes
        return [
            row
            for profile, taste in tastes.items()
            for row in self._search(problem, seed, profile, taste)
        ]

    def _search(self, problem: Problem, seed: int, profile: str, taste: Taste) -> list[Row]:
        user = simulated_user(self.user, problem.variables, seed, wrong=self.wrong)
        search = make_engine("paper", Analysis(problem), seed=seed)
        run = Run(search, Budget(self.generations), taste_scorer(taste))
        for count in answers_by_generation(profile, self.generations):
            for _ in range(count):
                if pair := next_pair(taste, search.population):
                    taste.tell(*pair, user.answer(*pair))
            run.work(1)
        return [
            {
                "profile": profile,
                "answers": taste.n_answers,
                "readability": entry.readability,
                "true_score": user(entry.bare or entry.formula),
                "train_r2": entry.train_r2,
                "test_r2": entry.validation_r2 if math.isfinite(entry.validation_r2) else None,
                "bare": str(entry.bare),
                "formula": str(entry.formula),
            }
            for entry in search.front().entries
        ]


def search_trials(
    tables: Sequence[Table], size: Size, seed: int, wrong: float
) -> list[SearchTrial]:
    cases = product(range(size.runs), range(seed, seed + size.splits), tables, USERS)
    return [SearchTrial(*case, wrong, size.generations) for case in cases]
