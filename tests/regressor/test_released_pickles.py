"""Estimators that earlier releases pickled load, predict and carry on."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

from plainfit import SymbolicRegressor
from plainfit.problem.settings import SearchSettings
from plainfit.search.analysis import analyse
from plainfit.search.engines import make_engine
from plainfit.search.template.engine import MARK
from tests.regressor.released import make_second
from tests.regressor.released.make import flats

FOLDER = Path(__file__).parent / "released"
PREDICTIONS = json.loads((FOLDER / "predictions.json").read_text())
SECOND = json.loads((FOLDER / "second.json").read_text())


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


@pytest.mark.parametrize("name", SECOND)
def test_each_kind_of_the_second_release_predicts_as_it_did(name):
    model, X = load(f"second-{name}"), make_second.flats(name)[0][:6]
    for each in model, pickle.loads(pickle.dumps(model)):  # noqa: S301
        found = make_second.outputs(each, X)
        assert found["predicted"] == pytest.approx(SECOND[name]["predicted"])
        assert found["values"] == pytest.approx(np.array(SECOND[name]["values"]), rel=1e-9)
    assert clone(model).get_params().keys() == type(model)().get_params().keys()


@pytest.mark.parametrize("name", ["regressor", "template", "classifier", "card"])
def test_its_scores_come_along(name):
    model = load(f"second-{name}")
    entry = model.entries[model.choices_["Recommended"]]
    assert entry.formula == model.formula_
    assert entry.figures.items() <= dict(model.front_.iloc[model.choices_["Recommended"]]).items()
    for scores in entry, model.baseline_, model.boosting_:
        assert 0.5 < scores.headline.validation_r2 < 1
    if entry.of_classes:
        assert sum(entry.tally.confusion(0.5)) > 100


@pytest.mark.parametrize("name", ["regressor", "template", "classifier"])
def test_the_second_releases_search_carries_on(name):
    model, (X, y) = load(f"second-{name}"), make_second.flats(name)
    before, candidates = model.score(X, y), model.n_candidates_
    best = max(entry.headline.train_r2 for entry in model.entries)
    model.set_params(warm_start=True, max_candidates=1).fit(X, y)
    assert model.n_candidates_ > candidates
    assert max(entry.headline.train_r2 for entry in model.entries) > best - 0.005
    assert model.score(X, y) > before - 0.05


def test_a_template_keeps_every_filling_that_the_second_release_found():
    model = load("second-template")
    analysis = analyse(
        *make_second.flats("template"), SearchSettings(template=model.template), seed=0
    )
    again = make_engine("default", analysis, seed=None, checkpoint=model._checkpoint).checkpoint()
    before, after = (json.loads(each[len(MARK) :])["holes"] for each in (model._checkpoint, again))
    assert len(before[0]) > 10 and after[0] == before[0]
    assert max(map(len, after[1:])) <= 2  # Its folds held out other rows, so these begin afresh.


def test_three_classes_keep_their_confusion_matrix_and_their_searches():
    model, (X, y) = load("second-three-classes"), make_second.flats("three-classes")
    assert model.confusion_.rows == len(y)
    assert model.confusion_.accuracy == np.trace(model.confusion_.counts) / len(y)
    before, candidates = model.score(X, y), model.n_candidates_
    model.set_params(warm_start=True, max_candidates=1).fit(X, y)
    assert model.n_candidates_ > candidates and model.score(X, y) > before - 0.05
