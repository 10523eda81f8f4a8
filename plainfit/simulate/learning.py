"""Experiment 1: how fast the network learns a simulated user's ranking of random trees."""

from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from plainfit.formula import Formula
from plainfit.simulate.journal import Row
from plainfit.simulate.sizes import Size
from plainfit.taste import ENCODINGS, WARM_UPS, Taste
from plainfit.taste.random_trees import random_formulas
from plainfit.taste.simulated import PAPER_USERS, footrule, simulated_user

VARIABLES = tuple(f"x{number}" for number in range(1, 7))
RULES = ("random", "uncertainty")
FINAL = {"encoding": "counts", "question_rule": "random", "warm_up": "phi"}  # the paper's choice
_ASKED, _HELD_OUT = 500, 300
_MEASURED_AT = frozenset((0, 5, 10, 15, 20, 25, 50, 75, 100, 150, 200, 300, 400, 600, 800))


@dataclass(frozen=True)
class LearningTrial:
    seed: int
    user: str
    encoding: str
    question_rule: str
    warm_up: str
    wrong: float
    last_answer: int

    @property
    def settings(self) -> Row:
        return asdict(self)

    def run(self) -> list[Row]:
        asked, held_out = _trees(self.seed)
        user = simulated_user(self.user, VARIABLES, self.seed, wrong=self.wrong)
        truth = user.score(held_out)
        taste = Taste(
            VARIABLES,
            preset="paper",
            random_state=self.seed,
            encoding=self.encoding,
            warm_up=self.warm_up,
            question_rule=self.question_rule,
        )
        rows = []
        for answers in range(self.last_answer + 1):
            if answers:
                pair = taste.ask(asked)
                taste.tell(*pair, user.answer(*pair))
            if answers in _MEASURED_AT or answers == self.last_answer:
                rows.append(
                    {"answers": answers, "footrule": footrule(taste.score(held_out), truth)}
                )
        return rows


def learning_trials(size: Size, seed: int, wrong: float) -> list[LearningTrial]:
    """Trials of one seed share their trees and their user, and so pair up."""
    cases = product(range(seed, seed + size.seeds), PAPER_USERS, ENCODINGS, RULES, WARM_UPS)
    return [
        trial
        for trial in (LearningTrial(*case, wrong, size.answers) for case in cases)
        if size.every_combination or len(FINAL.items() - trial.settings.items()) <= 1
    ]


def long_trials(size: Size, seed: int, wrong: float) -> list[LearningTrial]:
    cases = product(range(seed, seed + size.long_seeds), ["phi"], ENCODINGS, RULES, ["none"])
    return [LearningTrial(*case, wrong, size.long_answers) for case in cases]


@lru_cache(1)
def _trees(seed: int) -> tuple[list[Formula], list[Formula]]:
    trees = random_formulas(_ASKED + _HELD_OUT, VARIABLES, np.random.default_rng([seed, 1]))
    return trees[:_ASKED], trees[_ASKED:]
