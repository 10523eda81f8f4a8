import pytest

from plainfit.report.describing import describe
from plainfit.search import Problem, SearchSettings
from plainfit.search.own_formula import assess


@pytest.fixture(scope="session")
def described():
    """The result for a formula of a given form, with no search."""

    def run(X, y, text, target="y", **rows):
        problem = Problem(X, y, SearchSettings(), seed=0, **rows)
        return describe(problem, assess(problem, text), target=target)

    return run
