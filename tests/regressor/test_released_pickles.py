"""Regressors that the first release pickled load, predict and carry on."""

import json
import pickle
from pathlib import Path

import pytest
from sklearn.base import clone

from plainfit import SymbolicRegressor
from tests.regressor.released.make import flats

FOLDER = Path(__file__).parent / "released"
PREDICTIONS = json.loads((FOLDER / "predictions.json").read_text())


def load(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())  # noqa: S301


@pytest.mark.parametrize("name", PREDICTIONS)
def test_it_predicts_as_it_did(name):
    model = load(name)
    assert model.predict(flats()[0][:6]) == pytest.approx(PREDICTIONS[name], rel=1e-12)
    assert model.formula_ in list(model.front_["formula"])
    assert 0.5 < model.baseline_.validation_r2 < 1 and model.baseline_.size > 5
    assert "train_r2" in repr(model.baseline_)
    assert (model.taste_.n_answers if model.taste_ else 0) == (3 if "taste" in name else 0)
    assert clone(model).get_params().keys() == SymbolicRegressor().get_params().keys()


@pytest.mark.parametrize("name", ["default", "default-taste"])
def test_it_carries_on_from_where_it_was(name):
    model = load(name)
    best, candidates = model.front_["train_r2"].max(), model.n_candidates_
    model.set_params(warm_start=True, max_candidates=1).fit(*flats())
    assert model.n_candidates_ > candidates
    assert model.front_["train_r2"].max() > best - 0.005
    assert (model.taste_.n_answers if model.taste_ else 0) == (3 if "taste" in name else 0)
