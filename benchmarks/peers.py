"""The systems that are compared. Each returns its formulas as it prints them."""

import re
import time
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.merging import merged
from plainfit import Formula, SymbolicRegressor
from plainfit.formula import Column

# The default operators, less cube, which Operon lacks.
SHARED_OPERATORS = ("+", "-", "*", "/", "square", "sqrt", "log", "exp", "max", "min")
_OPERON_SYMBOLS = "add,sub,mul,div,square,sqrt,log,exp,fmax,fmin,constant,variable"
_LONGEST_MERGED = 60  # Merging will not bring a longer one within the largest cap.
_GPLEARN_CALLS = {"add": "+", "sub": "-", "mul": "*", "div": "/"}


@dataclass(frozen=True)
class Task:
    train: pd.DataFrame
    y_train: pd.Series
    test: pd.DataFrame
    y_test: pd.Series
    seed: int

    def numeric(self) -> "Task":
        """For the peers, which take neither text nor gaps. Each dummy counts as one name."""
        train = pd.get_dummies(self.train, dtype=float).astype(float)
        test = pd.get_dummies(self.test, dtype=float).reindex(columns=train.columns, fill_value=0)
        names = [f"X{place}" for place in range(train.shape[1])]
        train, test = (t.fillna(train.median()).set_axis(names, axis=1) for t in (train, test))
        return Task(train, self.y_train, test, self.y_test, self.seed)


def plainfit(task: Task, seconds: float) -> tuple[list[Formula], Formula]:
    """The front and the recommended formula, read back from their text and fills."""
    model = SymbolicRegressor(seconds, operators=SHARED_OPERATORS, random_state=task.seed)
    model.fit(task.train, task.y_train)

    def reread(formula: Formula) -> Formula:
        fills = {name: Column(fill) for name, fill in formula.fills.items()}
        return Formula(Formula.parse(str(formula)).tree, fills)

    return [reread(formula) for formula in model.front_["formula"]], reread(model.formula_)


def operon(
    task: Task,
    seconds: int,
    population: int = 500,
    length: int = 40,
    symbols: str = _OPERON_SYMBOLS,
) -> list[Formula]:
    from pyoperon.sklearn import SymbolicRegressor as Operon

    model = Operon(
        allowed_symbols=symbols,
        objectives=["r2", "length"],
        optimizer_iterations=5,
        population_size=population,
        max_length=length,  # it weights every variable, so a tree prints about twice as long
        generations=10**6,
        max_evaluations=10**12,
        max_time=seconds,
        n_threads=1,
        random_state=task.seed,
    )
    model.fit(np.array(task.train, np.float32, order="F"), np.array(task.y_train, np.float32))
    with warnings.catch_warnings(action="ignore"):
        texts = [
            model.get_model_string(s["tree"], 30, list(task.train)) for s in model.pareto_front_
        ]
    formulas = (Formula.parse(text).simplify() for text in texts if not re.search("nan|inf", text))
    return [merged(formula) for formula in formulas if formula.size <= _LONGEST_MERGED]


def gplearn(task: Task, seconds: float) -> list[Formula]:
    """The best program of each length in each generation, with its best slope and intercept.

    gplearn protects its operators, and a formula is scored as printed, without protection.
    """
    from gplearn.genetic import SymbolicRegressor as GPLearn

    model = GPLearn(
        population_size=500,
        function_set=(*_GPLEARN_CALLS, "sqrt", "log", "max", "min"),
        metric=_scaled_error(),
        parsimony_coefficient=0.002,
        warm_start=True,
        random_state=task.seed,
    )
    X, y = task.train.to_numpy(), task.y_train.to_numpy(float)
    best: dict[int, tuple[float, str]] = {}
    started, generation = time.perf_counter(), 0
    while time.perf_counter() - started < seconds:
        generation += 1
        model.set_params(generations=generation).fit(X, y)
        for program in model._programs[-1]:
            if program.length_ <= 40 and program.raw_fitness_ < best.get(program.length_, (1,))[0]:
                best[program.length_] = program.raw_fitness_, _infix(list(program.program))
    formulas = []
    for _, text in best.values():
        values = Formula.parse(text).evaluate(task.train)
        if np.isfinite(values).all() and values.std() > 0:
            slope, offset = np.polyfit(values, y, 1).tolist()
            formulas.append(Formula.parse(f"{slope}*{text} + {offset}").simplify())
    return formulas


def _scaled_error() -> object:
    """1 - R2 after linear scaling, which serves gplearn far better than its default error."""
    from gplearn.fitness import make_fitness

    def error(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> float:
        a, b = y - y.mean(), predicted - predicted.mean()
        with np.errstate(all="ignore"):
            return float(np.nan_to_num(1 - (a @ b) ** 2 / (a @ a) / (b @ b), nan=1.0, neginf=1.0))

    return make_fitness(function=error, greater_is_better=False, wrap=False)


def _infix(prefix: list[object]) -> str:
    """Consumes one subtree from the head of a gplearn program."""
    head = prefix.pop(0)
    if isinstance(head, int | np.integer | float):
        return f"({head})" if isinstance(head, float) else f"X{head}"
    name: str = head.name  # type: ignore[attr-defined]
    args = [_infix(prefix) for _ in range(head.arity)]  # type: ignore[attr-defined]
    if name in _GPLEARN_CALLS:
        return f"({args[0]} {_GPLEARN_CALLS[name]} {args[1]})"
    return f"{name}({', '.join(args)})"
