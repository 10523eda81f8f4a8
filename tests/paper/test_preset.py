import pickle

import pytest
from sklearn.base import clone

from plainfit import PlainfitError, SymbolicRegressor, Taste
from plainfit.taste.simulated import simulated_user


def shorter(first, second):
    return "first" if first.size <= second.size else "second"


@pytest.mark.filterwarnings("ignore:.*outside the training range")
def test_the_preset_is_the_papers_search_and_network(flats):
    X, y = flats
    asked, seen = [], []

    def chooser(first, second):
        asked.append(seen[-1].candidates if seen else 0)
        return shorter(first, second)

    model = SymbolicRegressor(preset="paper", n_questions=10)
    model.fit(X, y, chooser=chooser, progress=seen.append)
    taste = model.taste_
    assert (taste.preset, taste.encoding, taste.warm_up) == ("paper", "counts", "phi")
    assert (taste.question_rule, taste.n_answers) == ("random", 10)
    assert asked == [0, *range(1200, 10_000, 1000)]  # every fifth generation
    assert (model.stop_reason_, model.n_candidates_, seen[-1].fraction) == ("generations", 10200, 1)
    assert len(model.validation_rows_) == 36
    assert model.formula_ in list(model.front_["formula"]) and "bare" in model.front_
    assert model.score(X, y) > 0.8
    assert (pickle.loads(pickle.dumps(model)).predict(X) == model.predict(X)).all()  # noqa: S301


def test_a_budget_ends_it_sooner_and_still_gets_every_answer(flats):
    model = SymbolicRegressor(preset="paper", max_candidates=700, n_questions=5)
    model.fit(*flats, chooser=shorter)
    assert (model.stop_reason_, model.n_candidates_) == ("max_candidates", 600)
    assert model.taste_.n_answers == 5
    assert clone(model).fit(*flats, chooser=shorter).front_.equals(model.front_)
    hurried = SymbolicRegressor(preset="paper", time_limit=1e-6).fit(*flats)
    assert (hurried.stop_reason_, hurried.taste_) == ("time_limit", None)


@pytest.mark.parametrize(
    ("parts", "learner", "bare"),
    [
        ({"engine": "paper", "question_rule": "random"}, "default", True),
        ({"preset": "paper", "learner": "default", "warm_up": "feynman"}, "default", True),
        ({"preset": "paper", "engine": "default", "encoding": "one-hot"}, "paper", False),
        ({"learner": "paper", "question_rule": "uncertainty"}, "paper", False),
    ],
)
def test_the_parts_mix(flats, parts, learner, bare):
    model = SymbolicRegressor(max_candidates=600, n_questions=4, **parts)
    model.fit(*flats, chooser=simulated_user("phi", list(flats[0]), 0).answer)
    assert (model.taste_.preset, model.taste_.n_answers) == (learner, 4)
    assert ("bare" in model.front_) == bare
    for part in parts.keys() & {"encoding", "warm_up", "question_rule"}:
        assert getattr(model.taste_, part) == parts[part]


def test_the_settings_that_it_can_honour_hold(flats):
    model = SymbolicRegressor(
        preset="paper",
        max_candidates=600,
        operators="+ *",
        excluded_variables=["age"],
        validation_fraction=0.2,
        taste="phi",
    ).fit(*flats)
    assert len(model.validation_rows_) == 24
    for bare in model.front_["bare"]:
        assert bare.operators <= {"+", "*"} and "age" not in bare.variables


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"preset": "best"}, "Set preset to"),
        ({"engine": "deap"}, "Set engine to"),
        ({"preset": "paper", "warm_start": True}, "leave out warm_start"),
        ({"preset": "paper", "max_variables": 2}, "option max_variables"),
        ({"taste": Taste(), "warm_up": "phi"}, "keeps its own settings"),
    ],
)
def test_what_cannot_be_honoured_is_refused(flats, settings, message):
    with pytest.raises(PlainfitError, match=message):
        SymbolicRegressor(**settings).fit(*flats)
