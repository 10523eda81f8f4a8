import pandas as pd
import pytest

from plainfit import PlainfitError
from plainfit.tables import builtin_tables, split_target

TABLE = pd.DataFrame(
    {
        "id": [1, 2, 3],
        "city": ["Oslo", "Oslo", "Bern"],
        "area": [50, 60, 75],
        "price": [3.5, 4, 2],
        "void": [float("nan")] * 3,
    }
)


def test_inputs_are_the_usable_columns_or_those_named():
    X, y = split_target(TABLE, "price")
    assert (list(X), y.tolist()) == (["city", "area"], [3.5, 4, 2])
    assert list(split_target(TABLE, "price", ["area", "id"])[0]) == ["area", "id"]


def test_names_are_found_in_another_letter_case():
    X, y = split_target(TABLE, " PRICE", ["Area"])
    assert (list(X), y.name) == (["area"], "price")
    both = TABLE.assign(Price=[7, 8, 9])
    assert split_target(both, "Price")[1].tolist() == [7, 8, 9]
    with pytest.raises(PlainfitError, match="may be 'price' or 'Price'"):
        split_target(both, "PRICE")


def test_a_text_target_is_allowed_on_request():
    assert split_target(TABLE, "city", text_target=True)[1].tolist() == ["Oslo", "Oslo", "Bern"]


@pytest.mark.parametrize(
    ("target", "inputs", "message"),
    [
        ("PRISE", None, "did you mean 'price'"),
        ("weight", None, "the columns are 'id', 'city'"),
        ("city", None, "holds text such as 'Oslo'"),
        ("void", None, "is empty"),
        ("price", ["aera"], "did you mean 'area'"),
        ("price", ["Price"], "is the target"),
        ("price", [], "at least one input"),
    ],
)
def test_a_wrong_choice_is_explained(target, inputs, message):
    with pytest.raises(PlainfitError, match=message):
        split_target(TABLE, target, inputs)


def years(*dates):
    X, _ = split_target(pd.DataFrame({"sold": dates, "y": 1}), "y", ["sold"])
    return X["sold_years_since_2023"].tolist()


@pytest.mark.parametrize(
    "dates",
    [
        ("2024-07-02", "2023-01-31"),
        ("2024/07/02", "2023/01/31"),
        ("02.07.2024", "31.01.2023"),
        ("7/2/2024", "1/31/2023"),
        ("2 Jul 2024", "31 Jan 2023"),
        ("July 2, 2024", "January 31, 2023"),
        ("2024-07-02T00:00:00Z", "2023-01-31"),
        (pd.Timestamp("2024-07-02"), pd.Timestamp("2023-01-31")),
    ],
    ids=str,
)
def test_dates_that_are_asked_for_become_years(dates):
    expected = [1.5, 30 / 365, float("nan")]
    assert years(*dates, None) == pytest.approx(expected, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (("01/01/2024", "01/02/2024"), "'01/02/2024' in row 2, whose day or month may come first"),
        (("24/01/31", "23/07/02"), "'24/01/31' in row 1, which cannot be read"),
        (("2024-01-05", "2024-02-31"), "'2024-02-31' in row 2, which cannot be read"),
    ],
)
def test_doubtful_dates_are_refused(dates, message):
    with pytest.raises(PlainfitError, match=message):
        years(*dates)


def test_diabetes_is_in_its_own_units():
    diabetes = builtin_tables()["diabetes"]
    X, y = split_target(diabetes.load(), diabetes.target)
    assert X.shape == (442, 10)
    assert (X["age"][0], X["glucose"][0], y[0]) == (59, 87, 151)
