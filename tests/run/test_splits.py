"""Groups, times and splitters: the score that is shown is the one that new rows deliver."""

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as splitters

from plainfit import SymbolicRegressor
from plainfit.errors import PlainfitError
from plainfit.problem.building import build_problem
from plainfit.problem.settings import SearchSettings
from plainfit.tables.structure import find_structure

N = 60
COUNT = np.arange(N)
DAYS = pd.Series(pd.date_range("2023-01-05", periods=N, freq="9D"))


def patients(seed, count):
    """Most of the target is each patient's own level, which their constant columns give away."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(count), 12)
    X = pd.DataFrame(rng.normal(size=(count, 8))[who], columns=list("abcdefgh"))
    X = X.assign(dose=rng.normal(size=len(who)), patient_id=who + 1000 * seed)
    return X, X["dose"] + rng.normal(size=count)[who] + rng.normal(0, 0.1, len(who))


def drifting(days, seed):
    """A formula can trace the slow swing through `wear`, but cannot foresee it."""
    rng = np.random.default_rng(seed)
    t = np.arange(days)
    X = pd.DataFrame({"load": rng.normal(size=days), "wear": t / 100})
    X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(t, "D")
    return X, 2 * X["load"] + 2 * np.sin(t / 12) + rng.normal(0, 0.2, days)


def shown(model):
    return model.front_.set_index("formula")["validation_r2"][model.formula_]


def pose(X, y=None, cv=None, validation_fraction=None, **rows):
    y = np.sin(np.arange(len(X))) if y is None else y
    settings = SearchSettings(cv=cv, validation_fraction=validation_fraction)
    return build_problem(X, y, settings, seed=0, **rows)


def sides(problem):
    rows = problem.train.positions
    return [(sorted(rows[fitted]), sorted(rows[held])) for fitted, held in problem.folds.splits]


def table(**more):
    return pd.DataFrame({"x": np.cos(COUNT)} | more)


def test_the_score_on_grouped_rows_is_what_new_groups_deliver():
    new, excess = patients(99, 400), {"grouped": [], "blind": []}
    for seed in range(12):  # One table of so few groups may be lucky.
        X, y = patients(seed, 30)
        model = SymbolicRegressor(max_candidates=5000).fit(X, y)
        assert "patient_id" not in {name for f in model.front_["formula"] for name in f.variables}
        assert any("same 'patient_id'" in note for note in model.notes_)
        blind = SymbolicRegressor(max_candidates=5000).fit(X.drop(columns="patient_id"), y)
        for name, fitted in {"grouped": model, "blind": blind}.items():
            excess[name].append(shown(fitted) - fitted.assess_on(*new).r2)
        assert "dose" in model.formula_.variables and model.assess_on(*new).r2 > 0
    assert abs(np.mean(excess["grouped"])) < 0.12 and np.mean(excess["blind"]) > 0.4


@pytest.mark.filterwarnings("ignore::plainfit.errors.PlainfitWarning")
def test_the_score_on_drifting_rows_is_what_later_rows_deliver():
    excess = []
    for seed in range(3):
        X, y = drifting(260, seed)
        model = SymbolicRegressor(max_candidates=30_000, excluded_variables=["day"])
        model.fit(X[:200], y[:200])
        assert any("order of 'day'" in note for note in model.notes_)
        assert model.formula_.variables == ("load",)
        excess.append(shown(model) - model.assess_on(X[200:], y[200:]).r2)
    assert abs(np.mean(excess)) < 0.15


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("patient_id", COUNT // 4, "group"),
        ("Subject", [f"S{n // 20}" for n in COUNT], "group"),
        ("USUBJID", COUNT // 2, "group"),
        ("Patient no.", COUNT // 2, "group"),
        ("storeId", pd.Categorical(COUNT % 6), "group"),
        ("Chick", COUNT // 4, "group"),
        ("family", COUNT % 12, None),
        ("machine", COUNT // 20, None),
        ("visit", DAYS, "time"),
        ("sold", DAYS.dt.strftime("%d/%m/%Y"), "time"),
        ("month", pd.date_range("2020", periods=60, freq="MS").strftime("%d/%m/%Y"), "time"),
        ("order_date", 45_000 + COUNT, "time"),
        ("sales_to_date", 30_000 + COUNT, None),
        ("patient_id", COUNT, None),
        ("sex", COUNT % 2, None),
        ("origin", [f"land {n % 9}" for n in COUNT], None),
        ("category_id", COUNT % 6, None),
        ("subject", ["maths", "art", "music", "law"] * 15, None),
        ("cost_per_patient", COUNT // 3, None),
        ("date_of_birth", DAYS, None),
        ("DOB", DAYS, None),
        ("stay", DAYS - DAYS[0], None),
        ("cancelled", DAYS.where(COUNT % 3 == 0), None),
    ],
    ids=range(23),
)
def test_what_the_default_split_respects(name, values, role):
    groups, times = find_structure(table(**{name: values}))
    assert (groups is not None, times is not None) == (role == "group", role == "time")


@pytest.mark.parametrize("fraction", [None, 0.25])
@pytest.mark.parametrize("who", [COUNT // 3, COUNT % 6], ids=["one after another", "a panel"])
def test_no_group_is_split_and_no_fold_is_fitted_to_later_rows(who, fraction):
    written = DAYS.dt.strftime("%d/%m/%Y")  # As text, these sort in another order.
    problem = pose(table(subject=who, day=written), validation_fraction=fraction)
    assert len(sides(problem)) == 4
    for fitted, held in sides(problem):
        assert len(held) and not set(who[fitted]) & set(who[held])
        assert max(fitted) < min(held)
    assert bool(len(problem.holdout)) == bool(fraction)
    assert not set(who[problem.train.positions]) & set(who[problem.holdout.positions])


def test_it_can_be_turned_off_or_named():
    X = table(subject=COUNT // 3, day=DAYS, ward=COUNT % 5)
    off = pose(X, groups=False, times=False)
    assert "subject" in off.variables and not any("held out" in note for note in off.source.notes)
    named = pose(X, groups="Ward", times=False)
    assert "ward" not in named.variables
    assert [X["ward"][held].nunique() for _, held in sides(named)] == [1] * 5


@pytest.mark.parametrize(
    "cv",
    [
        splitters.KFold(3),
        splitters.GroupKFold(3),
        splitters.LeaveOneGroupOut(),
        splitters.LeaveOneOut(),
        splitters.RepeatedKFold(n_splits=2, n_repeats=2, random_state=0),
        splitters.ShuffleSplit(2, random_state=0),
        splitters.TimeSeriesSplit(3),
        splitters.PredefinedSplit(np.where(COUNT < 40, -1, 0)),
    ],
    ids=lambda cv: type(cv).__name__,
)
@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_a_splitters_folds_are_used_as_they_are(cv):
    X, groups = table(), COUNT // 15
    y = 2 * X["x"] + np.sin(3.0 * COUNT) / 4
    assert sides(pose(X, y, cv, groups=groups)) == [
        (sorted(fitted), sorted(held)) for fitted, held in cv.split(X, y, groups)
    ]
    assert shown(SymbolicRegressor(cv=cv, max_candidates=500).fit(X, y, groups=groups)) > 0.9


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"groups": [1, 2]}, "one value for each of the 60 rows"),
        ({"times": np.ones((N, 2))}, "one value for each of the 60 rows"),
        ({"groups": np.ones(N)}, "same group"),
        ({"times": np.ones(N)}, "same time"),
        ({"groups": "wrad"}, "did you mean 'ward'"),
        ({"times": "ward"}, "'east', which is no time"),
        ({"groups": "void"}, "is empty"),
        ({"cv": splitters.GroupKFold(3)}, "cannot split these rows"),
        ({"cv": splitters.KFold(100)}, "cannot split these rows"),
        ({"cv": [([0, 1], [99])]}, "cannot split these rows"),
        ({"cv": [1, 2]}, "cannot split these rows"),
        ({"cv": splitters.LeavePOut(2)}, "over 200 folds"),
        ({"cv": [(COUNT, COUNT)]}, "leaves no rows"),
        ({"cv": splitters.KFold(3), "times": COUNT}, "leave out the times"),
    ],
    ids=range(14),
)
def test_a_split_that_cannot_be_made_says_why(arguments, words):
    with pytest.raises(PlainfitError, match=words):
        pose(table(ward=["east", "west"] * 30, void=np.nan), **arguments)
