import pytest

from plainfit.problem.settings import SearchSettings
from plainfit.report.describing import describe
from plainfit.search.analysis import analyse
from plainfit.search.own_formula import assess


@pytest.fixture(scope="session")
def described():
    """The result for a formula of a given form, with no search."""

    def run(X, y, text, target="y", **rows):
        analysis = analyse(X, y, SearchSettings(loss="squared"), seed=0, **rows)
        return describe(analysis, assess(analysis, text), target=target)

    return run
