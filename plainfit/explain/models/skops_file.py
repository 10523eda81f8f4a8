"""Reads a model from a skops file, if it holds only listed types and its trees are sound.

skops checks types but not contents, and scikit-learn follows a tree's indices without bounds
checks. A forged tree could read or write outside its arrays, or never reach a leaf.
"""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from plainfit.errors import PlainfitError
from plainfit.explain.models.predictor import UNFITTED, cause_of

MAX_UNPACKED_MIB = 500

_TREE_MODELS = """
    DecisionTreeClassifier DecisionTreeRegressor ExtraTreeClassifier ExtraTreeRegressor
    RandomForestClassifier RandomForestRegressor ExtraTreesClassifier ExtraTreesRegressor
    GradientBoostingClassifier GradientBoostingRegressor
    HistGradientBoostingClassifier HistGradientBoostingRegressor
"""
_OTHER_MODELS = """
    LinearRegression Ridge RidgeCV Lasso LassoCV ElasticNet ElasticNetCV LogisticRegression
    GaussianNB MLPClassifier MLPRegressor DummyClassifier DummyRegressor
    Pipeline ColumnTransformer SimpleImputer OneHotEncoder OrdinalEncoder StandardScaler
    MinMaxScaler MaxAbsScaler RobustScaler PCA FunctionTransformer
"""
TRUSTED = (*_TREE_MODELS.split(), *_OTHER_MODELS.split())
# What those are made of.
_PARTS = re.compile(
    r"builtins\.(dict|list|tuple|set|slice|str|int|float|bool|object)"
    r"|numpy\.(ndarray|dtype|bool|str_|float(32|64)|u?int(8|16|32|64))"
    r"|numpy\.random\.(mtrand\.RandomState|_generator\.Generator)"
    r"|sklearn\._loss\.(link|loss|_loss)\.[A-Z]\w+"
    r"|sklearn\.[\w.]+\.(Tree|TreePredictor|_BinMapper|LabelEncoder|LabelBinarizer"
    rf"|AdamOptimizer|SGDOptimizer|{'|'.join(TRUSTED)})"
)


def load_skops(content: bytes) -> tuple[Any, str]:
    """The model, and the version of scikit-learn that saved it."""
    import skops.io
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    version = ""
    try:
        names, version = _contents(content)
        if refused := sorted(name for name in names if not _PARTS.fullmatch(name)):
            raise PlainfitError(
                f"The model holds {refused[0][:100]!r}, which is not among the trusted types; "
                "build the model from those that the manual lists under Explanations."
            )
        model = skops.io.loads(content, trusted=sorted(names))
        _check(model, None, set())
        if not hasattr(model, "predict"):
            raise PlainfitError("The file holds no model that predicts; save a fitted estimator.")
        check_is_fitted(model)
        return model, version
    except PlainfitError:
        raise
    except NotFittedError:
        raise PlainfitError(UNFITTED) from None
    except Exception as error:  # A forged file can make the loader fail in any way.
        unsound = PlainfitError("This is not a sound skops file; save the model again.")
        raise _other_version(version, error) or unsound from error


@contextmanager
def blaming_version(version: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if refusal := _other_version(version, error):
            raise refusal from error
        raise


def _other_version(version: str, error: Exception) -> PlainfitError | None:
    """A model of another version often works. When it does not, that is the likely cause."""
    import sklearn

    if not version or version.split(".")[:2] == sklearn.__version__.split(".")[:2]:
        return None
    return PlainfitError(
        f"The model is from scikit-learn {version} and fails here ({cause_of(error)}); "
        f"fit and save it under scikit-learn {sklearn.__version__}."
    )


def _contents(content: bytes) -> tuple[set[str], str]:
    """The types in the file, and the version of scikit-learn that saved it."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_MIB * 2**20:
            raise PlainfitError(
                f"The model unpacks to more than {MAX_UNPACKED_MIB} MiB; save a smaller one."
            )
        schema = archive.read("schema.json")
    names, version = set(), [""]

    def note(node: dict[str, Any]) -> dict[str, Any]:
        if "__loader__" in node:
            names.add(f"{node['__module__']}.{node['__class__']}")
        elif "_sklearn_version" in node:
            version.append(str(node["_sklearn_version"]["content"]).strip('"')[:20])
        return node

    json.loads(schema, object_hook=note)
    return names, version[-1]


def _check(part: Any, width: int | None, seen: set[tuple[int, int | None]]) -> None:
    """`width` is the fewest columns that the tree models around this part let through."""
    if (id(part), width) in seen:
        return
    seen.add((id(part), width))
    kind = type(part).__name__
    if kind == "Tree":
        _require(part.node_count == part.capacity and part.n_outputs > 0 and part.max_n_classes > 0)
        inner = part.children_left != -1
        _check_nodes(inner, part.children_left, part.children_right, part.feature, width)
    elif kind == "TreePredictor":
        nodes = part.nodes
        if nodes["is_categorical"].any():
            raise PlainfitError("Encode the model's categories with a OneHotEncoder before it.")
        _check_nodes(
            nodes["is_leaf"] == 0, nodes["left"], nodes["right"], nodes["feature_idx"], width
        )
    elif kind in _TREE_MODELS.split():
        _require(getattr(part, "_preprocessor", None) is None)
        # Without this count a model checks no width, so no tree in it may read a column.
        own = int(getattr(part, "n_features_in_", 0))
        width = own if width is None else min(own, width)
    state = getattr(part, "__dict__", {}) if not isinstance(part, type) else {}
    # An attribute must not stand in for a method, which would get around these checks.
    _require(not any(callable(getattr(type(part), name, None)) for name in state))
    for name in {"n_jobs", "verbose"} & set(state):
        state[name] = None if name == "n_jobs" else 0
    for inside in _inside(part, state):
        _check(inside, width, seen)
    if kind.startswith("GradientBoosting") and hasattr(part, "estimators_"):
        _require(width and (part.init_ == "zero" or type(part.init_).__name__.startswith("Dummy")))
        # Each column of trees adds to a column of the first guess, which must be there.
        first = part._raw_predict_init(np.zeros((2, part.n_features_in_)))
        _require(first.shape == (2, part.estimators_.shape[1]))
        _require(all(type(tree.tree_).__name__ == "Tree" for tree in part.estimators_.flat))


def _inside(part: Any, state: dict[str, Any]) -> Iterator[Any]:
    if isinstance(part, dict):
        yield from part.values()
    elif isinstance(part, list | tuple | set):
        yield from part
    elif isinstance(part, np.ndarray) and part.dtype == object:
        yield from part.flat
    yield from state.values()


def _check_nodes(inner: Any, left: Any, right: Any, feature: Any, width: int | None) -> None:
    """Children come after their parent, so every path ends."""
    places = np.flatnonzero(inner)
    _require(len(inner) > 0 and width is not None)
    _require(
        all(((places < side[inner]) & (side[inner] < len(inner))).all() for side in (left, right))
    )
    _require(((feature[inner] >= 0) & (feature[inner] < width)).all())


def _require(sound: object) -> None:
    if not sound:
        raise PlainfitError("The model's insides are damaged; train it and save it again.")
