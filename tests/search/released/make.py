"""Writes a checkpoint and its members. Run it here, with the release to keep on the path."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from plainfit.problem.building import build_problem
from plainfit.problem.settings import SearchSettings
from plainfit.search.evolution.checkpoint import FORMAT_VERSION
from plainfit.search.evolution.search import Search
from plainfit.search.evolution.space import Space

OPERATORS = "+ - * / square cube sqrt log exp abs sin cos tanh max min >"


def space():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 5, (150, 3)), columns=["a", "b", "c"])
    y = 3 * np.log(X.a) * X.b + 4 / X.c + np.maximum(X.b, 3) * X.c + rng.normal(0, 0.3, 150)
    return Space(build_problem(X, y, SearchSettings(OPERATORS, 15), seed=0))


def without_logarithms(formulas):
    return [-formula.size - 20 * ("log" in formula.operators) for formula in formulas], 7


if __name__ == "__main__":
    search = Search(space(), seed=0)
    for _ in range(3):
        search.advance()
        search.steer(without_logarithms)
    Path(f"version-{FORMAT_VERSION}.checkpoint").write_bytes(search.checkpoint().to_bytes())
    members = [str(member.individual.draft) for member in search.members()]
    facts = {"candidates": search.candidates, "members": members}
    Path(f"version-{FORMAT_VERSION}.json").write_text(json.dumps(facts, indent=0) + "\n")
