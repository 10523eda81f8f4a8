import io
import json
import pickle
import sys
import zipfile
import zlib

import lightgbm
import numpy as np
import onnx
import pandas as pd
import pytest
import sklearn
import skops.io
import xgboost
from skl2onnx import to_onnx
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from plainfit import PlainfitError
from plainfit.explain.models.files import load_model


@pytest.fixture(scope="module")
def table(flats):
    """As a file gives it: text is not typed as categories."""
    city = flats.city.fillna("Oslo")
    return pd.DataFrame({"floor area": flats.area.fillna(50), "city": city, "rooms": flats.rooms})


def target(table, classes):
    value = table["floor area"] / 9 + table.rooms + 3 * (table.city == "Rome")
    return pd.qcut(value, classes, labels=False) if classes else value


def check(content, expected, table, classes):
    # In another order, and on rows that lack a level.
    model, X = load_model(content).for_table(table.iloc[:, ::-1].assign(y=0), "y")
    some = (table.city != "Bern").to_numpy()
    assert model(X[some]) == pytest.approx(expected.reshape(len(X), -1)[some], abs=1e-4)
    assert len(model.classes) == classes


@pytest.mark.parametrize(("classes", "form"), [(0, "json"), (2, "ubj"), (3, "json")])
def test_xgboost_predicts_as_it_did(table, classes, form):
    kind = xgboost.XGBClassifier if classes else xgboost.XGBRegressor
    X = table.astype({"city": "category"})
    model = kind(n_estimators=5, enable_categorical=True, n_jobs=1).fit(X, target(table, classes))
    expected = getattr(model, "predict_proba", model.predict)(X)
    check(bytes(model.get_booster().save_raw(form)), expected, table, classes)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_lightgbm_predicts_as_it_did(table, classes):
    kind = lightgbm.LGBMClassifier if classes else lightgbm.LGBMRegressor
    X = table.astype({"city": "category"})
    model = kind(n_estimators=5, n_jobs=1, verbose=-1).fit(X, target(table, classes))
    expected = getattr(model, "predict_proba", model.predict)(X)
    check(model.booster_.model_to_string().encode(), expected, table, classes)


@pytest.mark.parametrize("zipmap", [True, False])
def test_an_onnx_pipeline_gets_its_columns_by_name(table, zipmap):
    X = table.rename(columns={"floor area": "floor_area"}).astype({"city": object})
    prepare = make_column_transformer(
        (OneHotEncoder(), ["city"]), ("passthrough", ["floor_area", "rooms"])
    )
    X = X.astype({"floor_area": "float32", "rooms": "float32"})
    model = make_pipeline(prepare, LogisticRegression(max_iter=500))
    model.fit(X, np.array(["cheap", "dear"])[target(table, 2)])
    content = to_onnx(model, X[:1], options={"zipmap": zipmap}).SerializeToString()
    check(content, model.predict_proba(X), table, 2)
    assert load_model(content).classes == ("cheap", "dear")


def test_an_onnx_model_of_one_array_loads_unless_it_reads_other_files(numbers):
    X = numbers.to_numpy()
    saved = to_onnx(LinearRegression().fit(X, 2 * X[:, 1]), X[:1])
    assert load_model(saved.SerializeToString())(numbers)[:, 0] == pytest.approx(2 * X[:, 1])
    saved.graph.initializer[0].data_location = onnx.TensorProto.EXTERNAL
    saved.graph.initializer[0].external_data.add(key="location", value="weights.bin")
    with pytest.raises(PlainfitError, match="from other files"):
        load_model(saved.SerializeToString())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps(LinearRegression()), "is a pickle"),
        (pickle.dumps(LinearRegression(), 0), "is a pickle"),
        (zlib.compress(pickle.dumps(1)), "compressed"),
        (skops.io.dumps(make_pipeline(LinearRegression())), "has not been fitted"),
        (b"a,b\n1,2\n", "not a file of a model"),
        (b'{"learner": 1}', "XGBoost file does not load"),
        (b"tree\nversion=v4\n", "LightGBM file does not load"),
        (b"\x08\x09", "ONNX file does not load"),
    ],
    ids=range(8),
)
def test_a_refusal_names_the_cause(content, message):
    with pytest.raises(PlainfitError, match=message):
        load_model(content)


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    with pytest.raises(PlainfitError, match=r"needs lightgbm.*plainfit\[models\]"):
        load_model(b"tree\n")


@pytest.mark.filterwarnings("ignore:Trying to unpickle")
def test_a_model_that_fails_under_this_scikit_learn_names_both_versions(numbers):
    model = LinearRegression().fit(numbers, numbers.a)
    del model.intercept_
    older = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(skops.io.dumps(model))) as new,
        zipfile.ZipFile(older, "w") as old,
    ):
        for name in new.namelist():
            version = json.dumps(json.dumps(sklearn.__version__)).encode()
            old.writestr(name, new.read(name).replace(version, rb'"\"1.2.0\""'))
    with pytest.raises(PlainfitError, match=f"from scikit-learn 1.2.0.*{sklearn.__version__}"):
        load_model(older.getvalue())(numbers)
