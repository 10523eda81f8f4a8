import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from plainfit import Formula
from plainfit.errors import PlainfitError
from plainfit.search.evolution.checkpoint import Checkpoint
from plainfit.search.evolution.encoding import decode
from plainfit.search.evolution.kernel import layout as k
from plainfit.search.evolution.search import Search
from tests.search.released.make import space

SAVED = sorted((Path(__file__).parent / "released").glob("*.checkpoint"))


def best_within_each_size(search):
    members = search.members()
    return np.array([min(m.cost for m in members if m.size <= size) for size in range(1, 16)])


def facts(path):
    return json.loads(path.with_suffix(".json").read_text())


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_a_saved_checkpoint_opens_whole(path):
    saved, leaves = Checkpoint.from_bytes(path.read_bytes()), space().leaves
    row = pd.DataFrame({"a": [2.0], "b": [3.5], "c": [2.5]})
    for program, text in zip(saved.programs, facts(path)["members"], strict=True):
        value = Formula(decode(program, leaves)).predict(row)
        assert value == pytest.approx(Formula.parse(text).predict(row), rel=0.05), text
    # It was steered by a dislike of logarithms.
    assert saved.surrogate[:, :2].sum(axis=1).argmin() == k.LOG


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_a_saved_checkpoint_resumes(path):
    search = Search.restore(space(), Checkpoint.from_bytes(path.read_bytes()))
    assert (search.candidates, search.taste_version) == (facts(path)["candidates"], 7)
    restored = {str(member.individual.draft) for member in search.members()}
    assert len(restored & set(facts(path)["members"])) > 0.8 * len(set(facts(path)["members"]))
    before = best_within_each_size(search)
    for _ in range(4):
        search.advance()
    assert search.candidates > facts(path)["candidates"]
    gains = before - best_within_each_size(search)
    assert gains.min() >= 0 and gains.max() > 0.01


def test_names_and_not_codes_decide_what_a_checkpoint_means(monkeypatch):
    saved = Checkpoint.from_bytes(SAVED[0].read_bytes())
    saved.programs = [[(k.COLUMN, 0.0), (k.SIN, 0.0), (k.WEIGHT, 2.0)]]
    names = list(k.NAMES)
    monkeypatch.setattr("plainfit.search.evolution.checkpoint.NAMES", names)
    names[k.SIN], names[k.COS] = "cos", "sin"
    assert Checkpoint.from_bytes(saved.to_bytes()).programs[0][1] == (k.COS, 0.0)
    names[k.SIN] = "erf"
    with pytest.raises(PlainfitError, match="erf"):
        Checkpoint.from_bytes(saved.to_bytes())
