import copy
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

from plainfit import PlainfitError, Taste
from plainfit.formula.phi import phi
from plainfit.taste import ENCODINGS, PRESETS, QUESTION_RULES, WARM_UPS
from plainfit.taste.simulated import choice
from tests.taste.material import random_sums

POOL = random_sums(150, ["a", "body mass"], np.random.default_rng(0))
VERSION_1 = {
    "format": "plainfit-taste",
    "version": 1,
    "preset": "default",
    "variables": ["a", "b"],
    "random_state": 0,
    "question_rule": "information",
    "answers": [{"first": "a", "second": "b", "choice": "second"}],
}


@pytest.fixture(params=["default", "paper"])
def taste(request):
    taste = Taste(["a"], preset=request.param, random_state=3)
    for _ in range(6):
        pair = taste.ask(POOL)
        taste.tell(*pair, choice(phi, *pair))
    return taste


def state(taste):
    return taste.score(POOL).tolist(), taste.ask(POOL)


def replayed(taste):
    twin = Taste(taste.variables, preset=taste.preset, random_state=taste.random_state)
    for answer in taste.answers:
        twin.tell(*answer)
    return twin


@pytest.mark.parametrize(
    "clone",
    [replayed, copy.copy, copy.deepcopy, lambda t: pickle.loads(pickle.dumps(t))],  # noqa: S301
)
def test_a_copy_is_equal_and_independent(taste, clone):
    before, twin = state(taste), clone(taste)
    assert state(twin) == before
    twin.tell(*twin.ask(POOL), "first")
    assert state(twin) != before
    assert state(taste) == before


def test_undo_restores_the_scores_and_the_question(taste):
    before = state(taste)
    taste.tell(*before[1], "second")
    assert state(taste) != before
    assert taste.undo() == (*before[1], "second")
    assert state(taste) == before


def test_a_skip_teaches_nothing_and_is_not_asked_again(taste):
    scores, pair = state(taste)
    taste.tell(*pair, "skip")
    assert (taste.score(POOL).tolist(), taste.n_answers) == (scores, 6)
    assert set(taste.ask(POOL)) != set(pair)


@pytest.mark.parametrize("rule", QUESTION_RULES)
def test_no_pair_comes_twice(rule):
    taste, pool, skipped, asked = Taste(question_rule=rule), POOL[:5] * 2, [], set()
    for number in range(10):
        first, second = taste.ask(pool, avoid=skipped)
        asked.add(frozenset((first, second)))
        if number % 2:
            skipped.append((second, first))
        else:
            taste.tell(first, second, "tie")
    assert [len(pair) for pair in asked] == [2] * 10
    with pytest.raises(PlainfitError, match="Every pair"):
        taste.ask(pool, avoid=skipped)


def test_neither_side_is_favoured():
    firsts = [str(Taste(random_state=seed).ask(["a", "log(a)"])[0]) for seed in range(100)]
    assert 30 < firsts.count("a") < 70


def test_a_score_does_not_depend_on_its_company(taste):
    assert taste.score(POOL[7:8])[0] == pytest.approx(taste.score(POOL)[7], abs=1e-6)
    assert taste.score([]).shape == (0,)


def test_a_saved_taste_opens_in_a_light_new_process(tmp_path):
    taste = Taste(["a"])
    taste.tell("log(a)", "a*a", "first")
    taste.save(tmp_path / "taste.json")
    code = (
        "import sys; from plainfit import Taste;"
        "print(Taste.load('taste.json').score(['log(a)*2'])[0]);"
        "print({'sklearn', 'numba', 'sympy', 'torch'} & set(sys.modules))"
    )
    lines = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert float(lines[0]) == pytest.approx(taste.score(["log(a)*2"])[0])
    assert lines[1] == "set()"


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("turn", range(3))
def test_parts_mix_and_are_saved(preset, turn):
    parts = {
        "encoding": ENCODINGS[turn],
        "warm_up": WARM_UPS[turn],
        "question_rule": QUESTION_RULES[turn],
    }
    taste = Taste(["a", "body mass"], preset=preset, operators="+ * sqrt", **parts)
    before = taste.score(POOL)
    for _ in range(4):
        taste.tell(*taste.ask(POOL), "first")
    assert not np.allclose(taste.score(POOL), before)
    assert (taste.score(POOL, cautious=True) < taste.score(POOL)).all()
    twin = Taste.from_json(taste.to_json())
    assert {part: getattr(twin, part) for part in parts} == parts
    assert (state(twin), twin.summary()) == (state(taste), taste.summary())


def test_the_paper_preset_is_its_final_configuration():
    taste = Taste(preset="paper")
    assert (taste.encoding, taste.warm_up, taste.question_rule) == ("counts", "phi", "random")


def test_without_torch_only_the_network_is_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(PlainfitError, match=r"plainfit\[neural\]"):
        Taste(preset="paper")
    short, long = Taste(["a"], encoding="levels", warm_up="phi").score(["a", "log(a)*a"])
    assert short > long


def test_version_1_opens():
    a, b = Taste.from_json(json.dumps(VERSION_1)).score(["a", "b"])
    assert b > a


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Taste(preset="best"), "'default' or 'paper'"),
        (lambda: Taste(encoding="level-wise"), "'counts', 'levels' or 'one-hot'"),
        (lambda: Taste(warm_up="size"), "warm_up"),
        (lambda: Taste(operators=["log2"]), "no operator"),
        (lambda: Taste(question_rule="best"), "question_rule"),
        (lambda: Taste(random_state=-1), "random_state"),
        (lambda: Taste().ask(["a", "a"]), "two different formulas"),
        (lambda: Taste().tell("a", "b", "left"), "not 'left'"),
        (lambda: Taste().undo(), "no answer"),
        (lambda: Taste().score("a + b"), "list of formulas"),
        (lambda: Taste.from_json(b"\xff"), "not a saved taste"),
        (lambda: Taste.from_json(json.dumps(VERSION_1 | {"version": 2})), "upgrade"),
        (lambda: Taste.from_json(json.dumps(VERSION_1 | {"answers": [1]})), "damaged"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(PlainfitError, match=message):
        mistake()
