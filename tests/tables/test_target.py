import pandas as pd
import pytest

from plainfit import PlainfitError
from plainfit.tables import builtin_tables, split_target

TABLE = pd.DataFrame({"city": ["Oslo"], "area": [50], "price": [3.5], "void": [float("nan")]})


def test_inputs_are_the_other_columns_or_those_named():
    X, y = split_target(TABLE, "price")
    assert (list(X), y.tolist()) == (["city", "area", "void"], [3.5])
    assert list(split_target(TABLE, "price", ["area", "city"])[0]) == ["area", "city"]


@pytest.mark.parametrize(
    ("target", "inputs", "message"),
    [
        ("Price", None, "did you mean 'price'"),
        ("city", None, "holds text such as 'Oslo'"),
        ("void", None, "is empty"),
        ("price", ["aera"], "did you mean 'area'"),
        ("price", ["price"], "is the target"),
        ("price", [], "at least one input"),
    ],
)
def test_a_wrong_choice_is_explained(target, inputs, message):
    with pytest.raises(PlainfitError, match=message):
        split_target(TABLE, target, inputs)


def test_diabetes_is_in_its_own_units():
    diabetes = builtin_tables()["diabetes"]
    X, y = split_target(diabetes.load(), diabetes.target)
    assert X.shape == (442, 10)
    assert (X["age"][0], X["glucose"][0], y[0]) == (59, 87, 151)
