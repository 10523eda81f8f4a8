import io
import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from plainfit.cli.main import main


class Done(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def plainfit(capsys, monkeypatch, tmp_path):
    """Runs the command in this process, in a folder that holds flats.csv."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    flats = pd.DataFrame(
        {
            "area": rng.uniform(20, 90, 100).round(1),
            "[red]age": rng.integers(1, 50, 100),
            "city": rng.choice(["Oslo", "Bern"], 100),
        }
    )
    price = 3 * flats["area"] - flats["[red]age"] + 40 * (flats["city"] == "Oslo")
    flats["price"] = (price + rng.normal(0, 3, 100)).round(1)
    flats.to_csv("flats.csv", index=False)

    def run(*args, typed=""):
        monkeypatch.setattr(sys, "argv", ["plainfit", *args])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed) if isinstance(typed, str) else typed)
        with pytest.raises(SystemExit) as stop:
            main()
        return Done(stop.value.code, *capsys.readouterr())

    return run
