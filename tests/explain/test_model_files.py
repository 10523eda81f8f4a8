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
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC, LinearSVC

from plainfit import Explainer, PlainfitError, read_table
from plainfit.explain.models.files import adopt, load_model
from plainfit.explain.models.matching import for_table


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
    model, X = for_table(load_model(content), table.iloc[:, ::-1].assign(y=0), "y")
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
        (b'{"learner": 1}', "XGBoost file is cut off"),
        (b"tree\nversion=v4\n", "LightGBM file is cut off"),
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
        load_model(b"tree\nend of parameters")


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


@pytest.mark.parametrize(
    ("model", "options", "classes"),
    [
        (SVC(), None, 2),
        (SVC(), {"zipmap": False}, 2),
        (SVC(), None, 3),
        (LinearSVC(), None, 2),
        (LogisticRegression(), {"zipmap": "columns"}, 2),
        (GaussianNB(), {"zipmap": "columns"}, 3),
        (GaussianNB(), {"zipmap": False}, 2),
    ],
)
@pytest.mark.filterwarnings("ignore:.*deprecated")
def test_an_onnx_classifier_keeps_its_classes_and_decisions(numbers, model, options, classes):
    X = numbers.to_numpy("float32")
    model.fit(X, np.array(["no", "yes", "maybe"])[pd.qcut(numbers.a, classes, labels=False)])
    loaded, _ = for_table(
        load_model(to_onnx(model, X, options=options).SerializeToString()), numbers, ""
    )
    own = getattr(model, "predict_proba", None) or model.decision_function
    expected = own(X).reshape(len(X), -1)
    for rows in (slice(None), slice(1), slice(1, 2)):
        assert loaded(numbers[rows])[:, -expected.shape[1] :] == pytest.approx(
            expected[rows], abs=1e-3
        )
    explainer = Explainer(loaded, numbers)
    assert explainer.explain(numbers.iloc[0]).decision == model.predict(X[:1])[0]
    changed = explainer.counterfactuals(numbers.iloc[0]).to_numpy("float32")
    assert model.predict(X[:1])[0] not in model.predict(changed)


@pytest.mark.filterwarnings("ignore:.*deprecated")
def test_onnx_scores_that_are_not_one_for_each_class_are_refused(numbers):
    X = numbers.to_numpy("float32")
    model = SVC(decision_function_shape="ovo").fit(X, pd.qcut(numbers.a, 3, labels=False))
    with pytest.raises(PlainfitError, match="do not follow the classes"):
        for_table(load_model(to_onnx(model, X).SerializeToString()), numbers, "")


@pytest.mark.parametrize(("value", "kind"), [(np.nan, "a gap"), (1.5, "a fraction")])
def test_an_onnx_input_of_integers_takes_only_those(table, value, kind):
    X = table[["rooms"]].to_numpy()
    model = load_model(to_onnx(LinearRegression().fit(X, 2 * X), X[:1]).SerializeToString())
    assert model(table[["rooms"]] * 1.0) == pytest.approx(2 * X, abs=1e-3)
    with pytest.raises(PlainfitError, match=f"whole numbers for 'rooms', and got {kind}"):
        model(pd.DataFrame({"rooms": [value]}))


def fitted(kind, X, y):
    """A model of categories in the column `grade`: its file, and its own predictions."""
    if kind in ("skops", "onnx"):
        encode = make_pipeline(
            SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")
        )
        encode = encode if kind == "skops" else encode[-1]
        X = X.astype({"x": "float32", "grade": object})
        prepare = make_column_transformer((encode, ["grade"]), ("passthrough", ["x"]))
        model = make_pipeline(prepare, LinearRegression()).fit(X, y)
        save = (
            skops.io.dumps if kind == "skops" else lambda m: to_onnx(m, X[:1]).SerializeToString()
        )
        return save(model), model.predict(X)
    X = X.astype({"grade": "category"})
    if kind == "lightgbm":
        model = lightgbm.LGBMRegressor(n_estimators=9, n_jobs=1, verbose=-1).fit(X, y)
        return model.booster_.model_to_string().encode(), model.predict(X)
    model = xgboost.XGBRegressor(n_estimators=9, enable_categorical=True, n_jobs=1).fit(X, y)
    return bytes(model.get_booster().save_raw()), model.predict(X)


@pytest.mark.parametrize("kind", ["lightgbm", "xgboost", "skops", "onnx"])
@pytest.mark.parametrize(
    ("levels", "dtype"),
    [
        (["1", "2", "3"], str),
        (["01", "02", "10"], str),
        (["30", "5", "7"], int),
        (["Low", "None", "High"], str),
        (["Zürich", "", "Bern"], str),
        (["TRUE", "FALSE", "TRUE"], str),
    ],
)
def test_a_table_gives_a_model_its_own_categories(tmp_path, kind, levels, dtype):
    if (kind, dtype) == ("onnx", int):
        dtype = str
    codes, x = np.arange(150) % 3, np.random.default_rng(0).random(150).round(3)
    path = tmp_path / "grades.csv"
    pd.DataFrame({"x": x, "grade": np.array(levels)[codes]}).to_csv(path, index=False)
    content, expected = fitted(kind, pd.read_csv(path, dtype={"grade": dtype}), x + codes**2)
    model, X = for_table(load_model(content), read_table(path), "")
    for rows in (slice(None), slice(1, 2), slice(2, 4)):
        assert model(X[rows])[:, 0] == pytest.approx(expected[rows], abs=1e-4)
    if kind == "lightgbm":
        found = Explainer(model, X).explain(X.iloc[1])
        [value] = found.formula.evaluate(read_table(path)[1:2])
        assert value == pytest.approx(expected[1], abs=1e-3)
    with pytest.raises(PlainfitError, match="holds 'other', but the model was trained on"):
        for_table(load_model(content), X.assign(grade="other"), "")


def test_lightgbm_gets_its_codes_and_its_ordered_categories(table):
    X = table.assign(city=pd.Categorical(table.city, ["Rome", "Bern", "Oslo"], ordered=True))
    model = lightgbm.LGBMRegressor(n_estimators=5, n_jobs=1, verbose=-1).fit(X, target(table, 0))
    check(model.booster_.model_to_string().encode(), model.predict(X), table, 0)
    coded = X.assign(city=X.city.cat.codes)
    content = model.fit(
        coded, target(table, 0), categorical_feature=["city"]
    ).booster_.model_to_string()
    check(content.encode(), model.predict(coded), coded, 0)
    with pytest.raises(PlainfitError, match="'city' must hold numbers"):
        check(content.encode(), model.predict(coded), table, 0)


def test_lightgbm_tells_similar_names_apart_and_survives_any_damage(numbers, capfd):
    X = numbers.set_axis(["Discount %", "Discount $", "c", "d"], axis=1)
    model = lightgbm.LGBMRegressor(n_estimators=5, n_jobs=1, verbose=-1).fit(
        X, numbers.a - numbers.b
    )
    content = model.booster_.model_to_string().encode()
    loaded, rows = for_table(load_model(content.replace(b"\n", b"\r\n")), X.iloc[:, ::-1], "")
    assert loaded(rows)[:, 0] == pytest.approx(model.predict(X))
    with pytest.raises(PlainfitError, match="could be 'Discount-%' or 'Discount-\\$'"):
        for_table(load_model(content), X.rename(columns=lambda n: n.replace(" ", "-")), "")
    assert not capfd.readouterr().err
    with pytest.raises(PlainfitError, match="damaged"):
        load_model(content.replace(b"leaf_value=", b"leaf_vaIue="))


@pytest.mark.parametrize("kind", ["lightgbm", "xgboost", "onnx"])
def test_a_file_that_is_cut_off_is_called_so(table, kind):
    X = table.set_axis(["x", "grade", "y"], axis=1)
    content, _ = fitted(kind, X[["x", "grade"]], X.y)
    for end in (200, len(content) // 2, len(content) - 3):
        with pytest.raises(PlainfitError, match="cut off"):
            load_model(content[:end])


def test_xgboost_needs_its_gap_code_stated(numbers, tmp_path):
    X = numbers.assign(a=numbers.a.mask(numbers.index % 5 == 0, -999))
    y = numbers.a.mask(X.a < 0, 20)
    for code in (-999, np.nan):
        model = xgboost.XGBRegressor(n_estimators=9, missing=code, n_jobs=1).fit(X, y)
        model.save_model(tmp_path / "m.json")
        loaded = load_model((tmp_path / "m.json").read_bytes())
        with pytest.raises(PlainfitError, match="trained with missing=-999"):
            for_table(loaded, X, "")
        for stated in (for_table(loaded, X, "", code), for_table(adopt(model), X, "")):
            assert stated[0](X)[:, 0] == pytest.approx(model.predict(X))


def test_xgboost_keeps_its_rounds_and_its_raw_scores(numbers, tmp_path):
    y, path = numbers.a + np.random.default_rng(0).normal(0, 3, 200) > 10, tmp_path / "m.ubj"
    parts = [xgboost.DMatrix(numbers[rows], y[rows]) for rows in (slice(100), slice(100, None))]
    options = {"objective": "binary:logitraw", "nthread": 1}
    booster = xgboost.train(
        options, parts[0], 50, evals=[(parts[1], "v")], early_stopping_rounds=3, verbose_eval=False
    )
    estimator = xgboost.XGBClassifier(
        objective="binary:logitraw", early_stopping_rounds=3, n_jobs=1
    )
    estimator.fit(numbers[:100], y[:100], eval_set=[(numbers[100:], y[100:])], verbose=False)
    raw = booster.predict(xgboost.DMatrix(numbers))
    for model, scores, decisions in (
        (booster, raw, raw > 0),
        (estimator, estimator.predict(numbers, output_margin=True), estimator.predict(numbers)),
    ):
        model.save_model(path)
        loaded = load_model(path.read_bytes())
        assert loaded(numbers)[:, 0] == pytest.approx(scores)
        at = np.abs(scores - 0.25).argmin()
        found = Explainer(loaded, numbers).explain(numbers.iloc[at])
        assert (found.scale, found.decision) == ("score", str(int(decisions[at])))
