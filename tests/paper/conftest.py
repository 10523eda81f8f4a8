import numpy as np
import pandas as pd
import pytest

from plainfit.problem.building import build_problem
from plainfit.search.analysis import Analysis
from plainfit.search.paper.settings import paper_settings


@pytest.fixture(scope="session")
def flats():
    """With text, gaps, and a column that is mostly at its median, which division must survive."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "floor area": rng.uniform(20, 90, 120).round(1),
            "age": rng.integers(1, 50, 120).astype(float),
            "lifts": rng.choice([0, 0, 0, 0, 1, 2], 120),
            "city": rng.choice(["Oslo", "Bern"], 120),
        }
    )
    y = 3 * X["floor area"] - 2 * X["age"] + 80 * (X["city"] == "Oslo") + rng.normal(0, 3, 120)
    X.loc[::9, "age"] = np.nan
    return X, y


@pytest.fixture(scope="session")
def problem(flats):
    return build_problem(*flats, paper_settings(), seed=0)


@pytest.fixture(scope="session")
def analysis(problem):
    return Analysis(problem)
