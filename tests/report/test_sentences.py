"""Each claim is read back from its words, and tried on `predict`."""

import re

import numpy as np
import pandas as pd
import pytest

from plainfit import Formula
from plainfit.formula.outcome import Outcome
from plainfit.problem.building import build_problem
from plainfit.problem.settings import SearchSettings
from plainfit.report.columns import column_sentences

N = r"(-?[\d,]*\.?\d+(?:e[+-]\d+)?)"
CHANGE = rf"(rises|falls|multiplied|divided) by {N}(%| percentage points)?"
WHERE = rf"(?: between {N} and {N}| beyond {N}| up to {N})?"
EFFECTS = {
    "x": ["x", "min(x, 5)", "max(x, 3)", "log(clip(x, 2, 8))", "(x > 4)", "(x - 4)**2/9", "4/x"],
    "z": ["z/100", "clip(z, 50, 300)/100", "(z >= 200)", "sqrt(z)/9", "(z/99 + 3*missing(z))"],
    "flag": ["flag", "flag*x/5", "flag*(z > 99)"],
    "town": ["(town == 'b')", "lookup(town, {'a': 1, ('b', 'c'): -1}, 0)", "(town == 'a')*x/4"],
}


@pytest.fixture(scope="module")
def table():
    rng, n = np.random.default_rng(0), 60
    X = pd.DataFrame({"x": rng.uniform(1, 9, n).round(1), "z": rng.uniform(10, 400, n).round()})
    X = X.assign(flag=rng.integers(0, 2, n), town=rng.choice(list("abcd"), n))
    X.loc[:4, "z"] = np.nan
    return X, build_problem(X, rng.normal(size=n), SearchSettings(), seed=0)


def random_model(rng, kind, seen):
    terms = [f"{rng.uniform(-1, 1):.2f}*{rng.choice(each)}" for each in EFFECTS.values()]
    text = " + ".join(["0.5", *terms])
    if kind == "product":
        text = "*".join(["30", *(f"exp({term})" for term in terms)])
    text = f"max({text}, 0)" if kind == "floor" else text
    outcome = Outcome("y", "yes", "no") if kind == "classes" else None
    return Formula(Formula.parse(text).tree, seen, outcome=outcome)


def number(text):
    return float(text.replace(",", "")) if text else None


def moves(words, name, low, high):
    """Pairs of values of the column, between which the words promise the change."""
    if found := re.match(rf" for each (unit|{N[1:-1]}) that \w+ grows{WHERE}", words):
        step, (since, until, beyond, up_to) = found[1], map(number, found.groups()[1:])
        step = 1 if step == "unit" else number(step)
        first, last = since or beyond or low, until or up_to or high
        return [(x, x + step) for x in np.linspace(first, last - step, 5)[1:-1]]
    if found := re.match(rf" each time that \w+ doubles{WHERE}", words):
        since, until, beyond, up_to = map(number, found.groups())
        first, last = since or beyond or low, until or up_to or high
        return [(x, 2 * x) for x in np.linspace(first, last / 2, 5)[1:-1]]
    if found := re.match(rf" as \w+ goes from {N} to {N}", words):
        return [(number(found[1]) + 1e-9, number(found[2]) - 1e-9)]
    if found := re.match(rf" as \w+ (passes|reaches) {N}", words):
        at = number(found[2])
        return [(at, at + 1e-9) if found[1] == "passes" else (at - 1e-9, at)]
    found = re.match(r" when \w+ is (.+?) rather than (.+?)(?: \(|, if|, until|, and|;|\.$)", words)
    read = str if name == "town" else lambda text: np.nan if text == "missing" else float(text)
    to, of = ([read(x) for x in re.split(", | or ", side)] for side in found.groups())
    of = sorted(set("abcd") - set(to)) if of == ["any other value"] else of
    return [(a, b) for a in of for b in to]


@pytest.mark.parametrize("kind", ["sum", "floor", "product", "classes"])
def test_every_claim_is_true_of_the_whole_model(table, kind):
    (X, problem), rng, tried = table, np.random.default_rng(0), 0
    leaves, weights = problem.inputs.on(problem.train), problem.train.weights
    for _ in range(12):
        model = random_model(rng, kind, problem.inputs.seen)
        said = column_sentences(model, leaves, weights, "y")
        assert list(said) == list(model.variables)
        for name, sentence in said.items():
            for part in sentence.split("; and "):
                tried += check(model, X, name, part, sentence.startswith("On average"))
    assert tried > 60


def check(model, X, name, words, average):
    if condition := re.search(r", if (\w+) is (\w+)", words):
        X = X[X[condition[1]].astype(str) == condition[2]]
    seen, tried = model.columns[name], 0
    for claim in re.finditer(CHANGE, words):
        verb, size, unit = claim[1], number(claim[2]), claim[3]
        for move in moves(words[claim.end() :], name, seen.low, seen.high):
            before, after = (model.evaluate(X.assign(**{name: value})) for value in move)
            if average:
                if model.outcome:
                    before, after = 100 * model.outcome.probability(np.array([before, after]))
                before, after = before.mean(), after.mean()
            elif model.outcome:
                before, after = np.exp(before), np.exp(after)
            elif "until the prediction reaches 0" in words:
                before, after = (v[(before > 0) & (after > 0)] for v in (before, after))
            if verb in ("multiplied", "divided"):
                got = after / before if verb == "multiplied" else before / after
            else:
                got = 100 * (after / before - 1) if unit == "%" else after - before
                got = got if verb == "rises" else -got
            np.testing.assert_allclose(got, size, rtol=0.01, err_msg=f"{model}: {words}")
            tried += 1
    assert tried or "not change" in words, words
    return tried
