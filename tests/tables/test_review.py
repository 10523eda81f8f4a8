import numpy as np
import pandas as pd
import pytest

from plainfit.tables.review import doubts, leak_warnings, review_column

N = 60
rng = np.random.default_rng(0)
COUNT = np.arange(1, N + 1)
NOISE = rng.normal(size=N)
Y = pd.Series(rng.uniform(1, 100, N))


@pytest.mark.parametrize(
    ("name", "values", "kind", "left_out"),
    [
        ("id", COUNT, "number", "identifier"),
        ("PassengerId", COUNT * 7, "number", "identifier"),
        ("store_id", COUNT % 5, "number", "identifier"),
        ("Unnamed: 0", COUNT - 1, "number", "identifier"),
        ("Order no.", COUNT * 3, "number", "identifier"),
        ("patient", COUNT, "number", "identifier"),
        ("ref", [f"A-{n}" for n in COUNT], "category", "identifier"),
        ("remark", [f"seen on day {n % 40} of it" for n in COUNT], "category", "free text"),
        ("sold", [f"2024-03-{n % 9 + 10}" for n in COUNT], "date", "date"),
        ("sold", pd.date_range("2024", periods=N), "date", "date"),
        ("country", ["NO"] * N, "category", "constant"),
        ("version", [2.0] * N, "number", "constant"),
        ("void", [np.nan] * N, "number", "empty"),
        # These only look like the above.
        ("day", COUNT, "number", ""),
        ("humid", COUNT, "number", ""),
        ("Id", NOISE, "number", ""),
        ("NO", COUNT % 9, "number", ""),
        ("price index", COUNT**2, "number", ""),
        ("reply", ["I do not agree at all", "I agree with all of it"] * 30, "category", ""),
        ("month", ["May", "June"] * 30, "category", ""),
        ("smoker", ["x", None] * 30, "category", ""),
    ],
)
def test_kinds_and_reasons(name, values, kind, left_out):
    column = pd.Series(values, name=name)
    review = review_column(column)
    assert (review.kind, review.left_out, review.missing) == (kind, left_out, column.isna().sum())


def test_a_raw_frame_is_doubted_where_its_columns_are_used():
    days = [f"2024-03-{n % 9 + 10}" for n in COUNT]
    X = pd.DataFrame(
        {"id": COUNT, "row_id": COUNT, "day": days, 7: Y, "x": NOISE.astype(object)}
    ).set_axis(-COUNT)
    assert [sentence[:32] for sentence in doubts(X, ("id", "day", "7", "x"), Y.to_numpy())] == [
        "Column 'id' is used, but looks l",
        "Column 'day' holds dates, which ",
        "Column '7' all but equals the ta",
    ]


def warning(column, y):
    return leak_warnings(pd.DataFrame({"a": column, "other": NOISE}), pd.Series(y))


@pytest.mark.parametrize(
    ("column", "y", "words"),
    [
        (Y.mask(COUNT == 3, 900).mask(COUNT == 5), Y, "all but equals the target;"),
        (Y.round(), Y, "all but equals"),
        (32 - 1.8 * Y, Y, "on another scale"),
        (Y.rank(), Y, "same order"),
        (np.where(Y > 50, "yes", "no"), (Y > 50) * 1, "in other words"),
        ((Y > 50) * 1, np.where(Y > 50, "yes", "no"), "in other words"),
    ],
    ids=range(6),
)
def test_a_copy_of_the_target_is_warned_of(column, y, words):
    [(name, sentence)] = warning(column, y).items()
    assert name == "a"
    assert words in sentence


@pytest.mark.parametrize(
    ("column", "y"),
    [
        (Y + 5 * NOISE, Y),
        ((COUNT == 1) * 1, (COUNT == 2) * 1),
        ([f"c{n // 2}" for n in COUNT], (COUNT // 2) % 2),
        (Y, np.ones(N)),
    ],
    ids=["a good predictor", "two rare events", "many small groups", "a constant target"],
)
def test_other_columns_are_not(column, y):
    assert warning(column, y) == {}


@pytest.mark.parametrize("a", [Y, Y / 50 + 10, COUNT, Y.round(1)], ids=range(4))
def test_a_smooth_law_is_no_leak(a):
    assert warning(a, 3 * a**1.7 + 4) == warning(a, np.exp(a / 30)) == {}


def test_a_function_of_the_target_that_bears_its_name_is_a_leak():
    X = pd.DataFrame({"log_price": np.log(Y), "other": NOISE})
    assert list(leak_warnings(X, Y.rename("price"))) == ["log_price"]
