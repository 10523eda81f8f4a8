import io
import zipfile

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from plainfit import PlainfitError
from plainfit.explain.models import skops_file
from plainfit.explain.models.files import load_model
from plainfit.explain.models.forests import without_overhead
from plainfit.explain.models.skops_file import load_skops
from plainfit.explain.models.training import TrainedModel


@pytest.mark.parametrize("kind", ["RandomForestClassifier", "ExtraTreesRegressor"])
def test_a_forest_asked_tree_by_tree_gives_its_own_answers_and_errors(kind):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["a", "b"])
    forest = getattr(ensemble, kind)(4, random_state=0).fit(X, 3 * (X.a * 2).round().astype(int))
    for method in filter(None, (forest.predict, getattr(forest, "predict_proba", None))):
        quick = without_overhead(method)
        assert quick is not method
        for rows in (X + 0.2, X.mask(X > 1), X.round().astype(int)):
            assert np.array_equal(quick(rows), method(rows))
        for rows in (X[["b", "a"]], X * np.inf, X.assign(a="text")):
            with pytest.raises(ValueError, match=r"feature names|infinity|text"):
                quick(rows)


@pytest.mark.parametrize("kind", ["forest", "boosting"])
def test_a_model_trains_on_raw_columns_and_is_scored_on_other_rows(flats, kind):
    cost = (9 * flats.rooms + 40 * (flats.city == "Oslo")).rename("cost")
    assert TrainedModel(flats, cost, kind, classify=False, seed=0).score > 0.9
    grade = pd.Series(np.where(cost > 45, "dear", "cheap")).mask(flats.index == 5)
    model = TrainedModel(flats, grade, kind, classify=False, seed=0)
    assert (model.classes, model.held_out_rows) == (("cheap", "dear"), 40)
    assert np.mean(model(flats).argmax(axis=1) == (cost > 45)) > 0.95
    coin = pd.Series(np.random.default_rng(0).integers(3, 5, 200))
    unlearnable = TrainedModel(flats, coin, kind, classify=True, seed=0)
    assert unlearnable.classes == ("3", "4")
    assert unlearnable.score < 0.75


@pytest.mark.parametrize(
    "last",
    [
        ensemble.RandomForestClassifier(2, n_jobs=64),
        ensemble.GradientBoostingClassifier(n_estimators=2),
        ensemble.GradientBoostingRegressor(n_estimators=2),
        ensemble.HistGradientBoostingClassifier(max_iter=2),
        LogisticRegression(),
    ],
)
def test_a_pipeline_of_trusted_types_loads(flats, last):
    X = flats[["area", "floor", "rooms"]]
    prepare = make_column_transformer(
        (OneHotEncoder(), ["floor"]),
        (make_pipeline(SimpleImputer(), StandardScaler()), ["area"]),
        remainder="passthrough",
    )
    model = make_pipeline(prepare, last).fit(X, flats.rooms % 3)
    unpacked, _ = load_skops(skops.io.dumps(model))
    loaded = load_model(skops.io.dumps(model))
    assert getattr(unpacked[-1], "n_jobs", None) is None
    assert loaded(X).squeeze() == pytest.approx(getattr(model, "predict_proba", model.predict)(X))


@pytest.mark.parametrize(("part", "name"), [(SVC(), "SVC"), (FunctionTransformer(print), "print")])
def test_other_types_are_refused_by_name(part, name):
    with pytest.raises(PlainfitError, match=f"{name}', which is not among the trusted") as refusal:
        load_skops(skops.io.dumps(make_pipeline(part)))
    assert not any(route in str(refusal.value) for route in ("joblib", "pickle", "library"))


def node(field, value):
    def forge(model):
        tree = model.estimators_[0, 0].tree_
        state = tree.__getstate__()
        state["nodes"] = state["nodes"].copy()
        state["nodes"][field][0] = value
        tree.__setstate__(state)

    return forge


@pytest.mark.parametrize(
    "forge",
    [
        node("left_child", 0),
        node("right_child", 10**9),
        node("feature", 4),
        node("feature", -7),
        lambda model: setattr(model, "n_features_in_", 1),
        lambda model: delattr(model, "n_features_in_"),
        lambda model: setattr(model, "estimators_", np.tile(model.estimators_, 3)),
        lambda model: setattr(model, "_raw_predict_init", float),
    ],
)
def test_a_forged_tree_is_refused_before_it_predicts(numbers, forge):
    model = ensemble.GradientBoostingRegressor(n_estimators=2).fit(numbers, numbers.d)
    forge(model)
    with pytest.raises(PlainfitError, match="damaged"):
        load_skops(skops.io.dumps(model))


def test_a_forged_histogram_tree_is_refused(numbers):
    model = ensemble.HistGradientBoostingRegressor(max_iter=1).fit(numbers, numbers.d)
    model._predictors[0][0].nodes["left"][0] = 0
    with pytest.raises(PlainfitError, match="damaged"):
        load_skops(skops.io.dumps(model))


def test_a_pickle_or_an_archive_that_unpacks_too_far_is_refused(monkeypatch):
    with pytest.raises(PlainfitError, match="not a sound skops file"):
        load_skops(b"\x80\x04N.")
    monkeypatch.setattr(skops_file, "MAX_UNPACKED_MIB", 1)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("schema.json", bytes(2**21))
    with pytest.raises(PlainfitError, match="unpacks to more than"):
        load_skops(packed.getvalue())
