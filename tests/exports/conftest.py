"""A table with awkward names, values and gaps, and seeded random formulas over it."""

import subprocess
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from plainfit import Formula
from plainfit.formula import Column
from plainfit.formula.operators import OPERATORS
from plainfit.formula.tree import Call, Equals, Lookup, Missing, Number, Variable
from plainfit.problem.building import build_problem
from plainfit.problem.settings import SearchSettings
from tests.exports.databases import SERVERS, program

NAMES = [
    *("E", "lambda", "body mass", "body_mass", "fat_%", "größe", "exp", "max", "math", "row"),
    *("fill", "2nd", "=cmd", "a\"b'c`", "two\nlines", "select", "\\input{x}$&#^~", "ﬁ", "fi"),
]
LEVELS = ["usa", "USA", "o'b\"c", "x\ny", "=cmd", "a*", "\\", "größe", "2", "'; --", "z" * 300]
CORNERS = [
    "3.5",
    "1/2 + E/`2nd`",
    "-E**2 + (-2)**2 - -3 - (-E)",
    "E - (max - row) - E/(max/row)/fill",
    "E**0.5 + max**-1",
    "E**(1/3)",
    "E**max",
    "log(E) if E > 0 else 0 if missing(`fat_%`) else `fat_%`",
    "(1 if max > 1 and not row <= 0 else 2) if E in (1, 2, 4) or `2nd` != 3 else 3 if E else 4",
    "2*(E > 0 and log(E) > 1) - (E <= 0 or log(E) > 1 or row > 2)",
    "0.8 if `kind'\"` in ('usa', '2') else 0.3 if `kind'\"` not in ('a*', 'USA') else 0.1",
    "0.9 if (E > 0) + (max > 0) + (row > 1) >= 2 and `kind'\"` != 'usa' else 0.1",
    " else ".join(f"{n} if E < {n - 3} and max > {n / 20}" for n in range(20)) + " else -1",
    "2*clip(E, 0.5, 3)**1.9 - clip(log(row), -1, max)",
    "2**3**0.5*E",
    "1/exp(400*E) + tanh(exp(400*max))",
    "1/(exp(200*E)*exp(200*E))",
    "max(log(E), 1) + min(1, sqrt(row))",
    "(1 < E <= log(max))",
    "((E > 0) + (max > 0))/((row > 0) + 1)",
    "2e-9*E + 1.5e12*max + 0.12345678901234568",
]


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.normal(1, 2, 24).round(3) for name in NAMES})
    frame[["E", "2nd"]] = rng.integers(-2, 5, (24, 2))
    frame["kind'\""] = (LEVELS * 3)[:24]
    return frame.mask(rng.random(frame.shape) < 0.1)


@pytest.fixture(scope="module")
def formulas(table):
    rng = np.random.default_rng(1)
    text = table.columns[-1]
    columns = {name: Column(0.25 * at - 1, -3.0, 5.0) for at, name in enumerate(NAMES) if at != 4}
    columns[text] = Column(levels=tuple(LEVELS))

    def pick(items):
        return items[rng.integers(len(items))]

    def tree(depth):
        if depth and rng.random() < 0.8:
            op = pick([*OPERATORS, *"+-*/" * 2])
            if op == "**":
                return Call(op, (tree(depth - 1), Number(pick([2.0, 3.0, -2.0, 1.5]))))
            return Call(op, tuple(tree(depth - 1) for _ in range(OPERATORS[op].arity)))
        number, name = Number(round(rng.normal(0, 3), 2)), Variable(pick(NAMES))
        flags = [Equals(text, pick(LEVELS)), Missing(pick(table.columns))]
        return pick([number, number, name, name, name, name, *flags])

    trees = [Formula.parse(corner).tree for corner in CORNERS]
    entries = (
        *(((level,), at - 2.5) for at, level in enumerate(LEVELS[3:])),
        (("usa", LEVELS[2]), 1e-7),
    )
    lookup = Lookup(text, entries, -0.125)
    trees += [lookup, Call("-", (Number(1.0), lookup)), Call("/", (Variable("E"), lookup))]
    trees += [Equals(text, level) for level in LEVELS]
    trees += [Call("-", (Variable(a), Variable(b))) for a, b in pairwise(NAMES)]
    return [Formula(node, columns) for node in trees + [tree(3) for _ in range(150)]]


@pytest.fixture(scope="module")
def agree(table):
    def check(formula, values):
        expected = formula.evaluate(table)
        np.testing.assert_allclose(
            np.array(values, float), expected, rtol=1e-9, atol=1e-11, err_msg=str(formula)
        )

    return check


@pytest.fixture(scope="package", params=SERVERS)
def database(request):
    with SERVERS[request.param]() as database:
        database.dialect = request.param
        yield database


@pytest.fixture
def calc(tmp_path):
    """Has LibreOffice open a file and save it as a workbook, with its formulas computed."""

    def convert(path, *options):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = [program("soffice"), profile, "--headless", *options, "--convert-to", "xlsx"]
        subprocess.run([*command, "--outdir", "out", path], cwd=tmp_path, check=True, timeout=120)
        return tmp_path / "out" / f"{path.stem}.xlsx"

    return convert


@pytest.fixture(scope="session")
def fit_on():
    """A formula as a search of that table would return it."""

    def fit(X, text):
        settings = SearchSettings(validation_fraction=0)
        seen = build_problem(X, np.arange(len(X)), settings, seed=0).inputs.seen
        return Formula(Formula.parse(text).tree, seen)

    return fit
