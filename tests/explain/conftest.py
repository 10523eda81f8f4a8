import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="package")
def numbers():
    return pd.DataFrame(np.random.default_rng(0).normal(10, 2, (200, 4)), columns=list("abcd"))


@pytest.fixture(scope="package")
def flats():
    rng, place = np.random.default_rng(1), np.arange(200)
    return pd.DataFrame(
        {
            "area": pd.Series(rng.normal(60, 15, 200).round(1)).mask(place % 10 == 1),
            "rooms": rng.integers(1, 6, 200),
            "city": pd.Series(rng.choice(["Oslo", "Bern", "Rome"], 200)).mask(place % 9 == 1),
            "floor": pd.Categorical(rng.choice(["low", "high"], 200)),
            "lift": rng.random(200) < 0.5,
            "flag": rng.integers(0, 2, 200).astype("int8"),
            "age": pd.array(rng.integers(0, 90, 200), "Int64"),
            "noise": rng.random(200).astype("float32"),
            "built": pd.date_range("2020", periods=200),
            "country": "NO",
            "tax": 0.25,
        }
    )
