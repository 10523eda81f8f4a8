"""How quickly the taste learns simulated users: python benchmarks/taste.py [--seeds 10]"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from plainfit import Formula, Taste
from plainfit.formula.tree import Node, Number, Variable, call
from plainfit.taste.features import placed_nodes, primitive
from plainfit.taste.simulated import User, choice, particular, phi, random_sums, size

VARIABLES = [f"x{at}" for at in range(6)]
SPREADS = {"+": 1, "-": 1, "*": 3, "/": 8, "cube": 8, "log": 30, "max": 15}


def random_tree(rng: np.random.Generator, level: int = 0) -> Node:
    if rng.random() < 0.01 + (level / 4) ** 3:
        at = rng.integers(len(VARIABLES) + 1)
        if at < len(VARIABLES):
            return Variable(VARIABLES[at])
        return Number(round(float(rng.uniform(-5, 5)), 2))
    op = list(SPREADS)[rng.integers(len(SPREADS))]
    if op == "cube":
        return call("**", random_tree(rng, level + 1), Number(3.0))
    return call(op, *(random_tree(rng, level + 1) for _ in range(1 if op == "log" else 2)))


def weighted(rng: np.random.Generator, by_level: bool) -> User:
    """Pays a random cost for each primitive, or for each primitive at each level."""
    draws: dict[tuple[str, int], float] = defaultdict(lambda: abs(rng.normal()))

    def user(formula: Formula) -> float:
        cost = 0.0
        for node, level, _ in placed_nodes(formula.tree):
            name = primitive(node) or (node.name if isinstance(node, Variable) else "constant")
            spread = SPREADS.get(name, 0.5 if name == "constant" else 0.8)
            cost += spread * draws[name, level * by_level]
        return -cost

    return user


def learn(
    user: User, pool: Sequence[Formula], stops: Sequence[int], wrong: float, seed: int
) -> Iterator[Taste]:
    """The taste after each number of answers in `stops`."""
    taste, rng = Taste(VARIABLES, random_state=seed), np.random.default_rng([seed, 1])
    for stop in stops:
        while taste.n_answers < stop:
            pair = taste.ask(pool)
            taste.tell(*pair, choice(user, *pair[:: -1 if rng.random() < wrong else 1]))
        yield taste


def footrule(taste: Taste, user: User, formulas: Sequence[Formula]) -> float:
    """Spearman's footrule: 0 is the user's own order and 1 is chance. True ties cost nothing."""
    learned = taste.score(formulas).argsort().argsort()
    true = np.lexsort((learned, np.round([user(f) for f in formulas], 9))).argsort()
    return float(3 * np.abs(learned - true).sum() / len(formulas) ** 2)


def ranking(seeds: int) -> None:
    users: dict[str, Callable[[np.random.Generator], User]] = {
        "size": lambda rng: size,
        "phi": lambda rng: phi,
        "weights": lambda rng: weighted(rng, by_level=False),
        "weights by level": lambda rng: weighted(rng, by_level=True),
        "longer is better": lambda rng: lambda formula: formula.size,
    }
    print("Median footrule at 0 / 10 / 20 / 50 answers | with 10% wrong answers at 20 / 50")
    for name, make in users.items():
        runs = []
        for seed in range(seeds):
            rng = np.random.default_rng(seed)
            formulas = [Formula(random_tree(rng)) for _ in range(800)]
            user = make(rng)
            runs.append(
                [
                    footrule(taste, user, formulas[500:])
                    for stops, wrong in (((0, 10, 20, 50), 0.0), ((20, 50), 0.1))
                    for taste in learn(user, formulas[:500], stops, wrong, seed)
                ]
            )
        print(f"  {name:18}", *(f"{value:.2f}" for value in np.median(runs, axis=0)))


def one_thing(seeds: int) -> None:
    print("After 20 answers, share of fresh pairs with and without the thing ordered as the user")
    print("would, mean / worst seed | with 10% wrong answers")
    for thing in ("log", "/", "max", "x2"):
        for liking in (-30, 30):
            user, shares = particular(thing, liking), []
            for seed in range(seeds):
                formulas = random_sums(400, VARIABLES, np.random.default_rng(seed))
                fresh = formulas[100:]
                true = np.array([user(formula) for formula in fresh])
                has = np.array([thing in (*f.operators, *f.variables) for f in fresh])
                for wrong in (0.0, 0.1):
                    scores = next(learn(user, formulas[:100], [20], wrong, seed)).score(fresh)
                    leads = [np.subtract.outer(s[has], s[~has]) for s in (true, scores)]
                    shares.append(np.mean(leads[0] * leads[1] >= 0))
            figures = [f"{np.mean(shares[at::2]):.2f} / {min(shares[at::2]):.2f}" for at in (0, 1)]
            print(f"  {'loves' if liking > 0 else 'dislikes':8} {thing:4}", " | ".join(figures))


def speed() -> None:
    pool, taste, times = random_sums(100, VARIABLES, np.random.default_rng(0)), Taste(), []
    for _ in range(20):
        start = time.perf_counter()
        pair = taste.ask(pool)
        taste.tell(*pair, choice(phi, *pair))
        times.append(time.perf_counter() - start)
    taste.score(pool)
    start = time.perf_counter()
    taste.score(pool)
    scoring = time.perf_counter() - start
    print(f"100 formulas: ask + tell {1e3 * np.median(times):.1f} ms, score {1e3 * scoring:.1f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    n_seeds = parser.parse_args().seeds
    speed()
    ranking(n_seeds)
    one_thing(n_seeds)
