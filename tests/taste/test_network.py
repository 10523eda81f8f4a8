import random

import numpy as np
import pytest
import torch

from plainfit import Formula, Taste
from plainfit.formula.phi import phi
from plainfit.taste import ENCODINGS
from plainfit.taste.encodings import Encoding
from plainfit.taste.laws import LAWS
from plainfit.taste.network import Network
from plainfit.taste.primitives import PAPER_OPERATORS, PrimitiveSet, as_tree, placed
from plainfit.taste.random_trees import random_formulas, random_tree
from plainfit.taste.simulated import choice, footrule
from plainfit.taste.warm_up import warm_up_answers

PRIMITIVES = PrimitiveSet.of_formulas(["a", "b"])  # + - * / cube log max a b constant
TREE = as_tree(Formula.parse("log(a) + (a*2)**3").tree)


def blocks(name, tree=TREE):
    row = Encoding(name, PRIMITIVES).raw(tree)
    return row[: len(row) // 10 * 10].reshape(-1, 10)


def test_lengths_are_the_published_ones():
    lengths = [Encoding(name, PRIMITIVES).length for name in ENCODINGS]
    assert lengths == [7 + 2 + 4, 5 * (7 + 2 + 1) + 3, 31 * (7 + 2 + 1)]


def test_encodings_by_hand():
    # Seven nodes on four levels, of which the widest has two; three are leaves.
    counts = [1, 0, 1, 0, 1, 1, 0, 2, 0, 1, 4 / 7, 2 / 2, 3 / 7]
    assert Encoding("counts", PRIMITIVES).raw(TREE).tolist() == counts
    by_level = [np.flatnonzero(block).tolist() for block in blocks("levels")]
    assert by_level == [[0], [4, 5], [2, 7], [7, 9], []]
    by_slot = np.argwhere(blocks("one-hot")).tolist()
    assert by_slot == [[0, 0], [1, 5], [2, 4], [3, 7], [5, 2], [11, 7], [12, 9]]


@pytest.mark.parametrize("name", ENCODINGS)
def test_deep_and_foreign_formulas_lose_no_node(name):
    text = "sqrt(exp(min(sin(new/(a*(1 < b <= 2))), (city == 'x')))) - missing(a)**2.5"
    tree = as_tree(Formula.parse(text).tree)
    assert blocks(name, tree).sum() == len(list(placed(tree)))


@pytest.mark.parametrize("name", ENCODINGS)
def test_the_network_learns_boolean_rules(name):
    rules = PrimitiveSet((("and", 2), ("or", 2), ("not", 1), ("if", 3)), ("p", "q", "r"), levels=4)
    rng = np.random.default_rng(0)
    trees = [random_tree(rules, rng) for _ in range(300)]
    liking = np.array([-sum(n.label in ("not", "if") for n, _, _ in placed(t)) for t in trees])
    encoding = Encoding(name, rules)
    rows, network = encoding(trees), Network.untrained(encoding.length, seed=0)
    for pair in rng.integers(200, size=(200, 2)):
        if np.ptp(liking[pair]):
            network = network.step(*rows[pair[np.argsort(-liking[pair])]])
    scores, uncertainty = network.predict(rows[200:])
    assert footrule(scores, liking[200:]) < 0.5
    assert (uncertainty > 0).all()


def test_training_equals_torch_s_own_layers_and_adam():
    network, rows = Network.untrained(4, seed=5), np.random.default_rng(0).random((5, 2, 4))
    layers = [torch.nn.Linear(4, 100), torch.nn.Linear(100, 100), torch.nn.Linear(100, 1)]
    for layer, flat in zip(layers, network.weights.split([500, 10100, 101]), strict=True):
        outputs = layer.out_features
        layer.weight.data = flat[:-outputs].view(-1, outputs).T.clone()
        layer.bias.data = flat[-outputs:].clone()
    adam = torch.optim.Adam(torch.nn.ModuleList(layers).parameters(), lr=1e-3, weight_decay=1e-5)
    for step, pair in enumerate(rows):
        network = network.step(*pair)
        kept = torch.tensor(np.random.default_rng([5, step, 3]).random((2, 2, 100)) >= 0.25)
        values = torch.tensor(pair).float()
        for at in range(2):
            values = layers[at](values).relu() * kept[:, at] / 0.75
        first, second = layers[2](values).tanh()
        adam.zero_grad()
        (-1 * (first - second)).backward()
        adam.step()
    theirs = torch.cat([part.flatten() for each in layers for part in (each.weight.T, each.bias)])
    torch.testing.assert_close(network.weights, theirs.detach(), atol=2e-5, rtol=0)


def test_a_tie_trains_nothing_and_global_generators_are_untouched():
    states = random.getstate(), torch.get_rng_state(), torch.get_num_threads()
    taste = Taste(["a", "b"], preset="paper")
    before = taste.score(["a", "log(b)"])
    taste.tell("a", "log(b)", "tie")
    assert (taste.score(["a", "log(b)"]) == before).all()
    assert (random.getstate(), torch.get_num_threads()) == (states[0], states[2])
    assert torch.equal(torch.get_rng_state(), states[1])


def test_the_laws_fit_the_operators_and_the_depth():
    assert len(set(LAWS.values())) >= 30
    for law in map(Formula.parse, LAWS.values()):
        assert law.operators <= set(PAPER_OPERATORS)
        assert max(level for _, level, _ in placed(as_tree(law.tree))) <= 4


def test_warm_up_labels():
    rng = np.random.default_rng(0)
    assert warm_up_answers("none", PRIMITIVES, rng) == []
    by_phi = warm_up_answers("phi", PRIMITIVES, rng)
    assert [choice(phi, a, b) == said != "tie" for a, b, said in by_phi] == [True] * 20
    laws = warm_up_answers("feynman", PRIMITIVES, rng)
    assert [said for _, _, said in laws] == ["first", "second"] * 10
    for first, second, said in laws:
        assert choice(lambda f: -len(list(placed(as_tree(f.tree)))), first, second) == said
        assert {*first.variables, *second.variables} <= {"a", "b"}


def test_a_warm_up_gives_the_network_a_start():
    formulas = random_formulas(100, ["a", "b"], np.random.default_rng(0))
    truth = [-formula.size for formula in formulas]

    def error(warm_up):
        tastes = (
            Taste(["a", "b"], preset="paper", warm_up=warm_up, random_state=s) for s in range(4)
        )
        return np.mean([footrule(taste.score(formulas), truth) for taste in tastes])

    assert max(error("phi"), error("feynman")) < 0.8 * error("none")
