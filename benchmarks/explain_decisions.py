"""Explanations of decisions, with default settings: reasons beside SHAP's, changes beside DiCE's.

python -m benchmarks.explain_decisions DATA_FOLDER [--rows 20] [--dice-rows 20] [--sets ...]

The model is gradient boosting behind a one-hot encoder, and the background its training rows. Half
of the rows explained are the test rows nearest the threshold. Times are of the CPU, on one thread.
"""

import argparse
import contextlib
import io
import signal
import time
import warnings
from collections.abc import Callable, Iterator
from copy import copy
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import threadpool_limits

from plainfit import Explainer

TUNED = ("german_credit", "breast_cancer", "colic", "haberman", "heart_c", "sick")
KEPT_OUT = ("credit_a", "heart_h", "heart_statlog", "tic-tac-toe")  # from all tuning
# Its three methods, and the best of them with its strongest pull back towards the row.
DICE_METHODS = ("random", "genetic", "kdtree", "random-sparse")
_SPARSE = {"posthoc_sparsity_param": 1.0, "posthoc_sparsity_algorithm": "binary"}
_DICE_SECONDS = 10
T = TypeVar("T")
Figures = dict[str, float]


class Case:
    """DiCE and this boosting take no gaps, so medians and a level of their own fill them."""

    def __init__(self, folder: Path, name: str, seed: int) -> None:
        table = pd.read_csv(next(folder.glob(f"*/{name}.csv")))
        X, y = table.iloc[:, :-1].dropna(axis=1, how="all"), table.iloc[:, -1]
        self.numbers = list(X.select_dtypes("number"))
        self.texts = [name for name in X if name not in self.numbers]
        X = X.fillna(X[self.numbers].quantile(0.5, interpolation="lower")).fillna("unknown")
        self.X, self.test, self.y, _ = train_test_split(X, pd.factorize(y)[0], random_state=seed)
        encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        prepare = make_column_transformer((encoder, self.texts), ("passthrough", self.numbers))
        boosting = GradientBoostingClassifier(random_state=seed)
        self.model = make_pipeline(prepare, boosting).fit(self.X, self.y)
        deviations = (self.X[self.numbers] - self.X[self.numbers].median()).abs()
        self._scales = deviations.median().mask(lambda s: s == 0, deviations.mean()).replace(0, 1)

    def rows(self, count: int, seed: int) -> list[pd.DataFrame]:
        """Near the threshold and at random, by turns."""
        order = np.argsort(np.abs(self.model.predict_proba(self.test)[:, 1] - 0.5), kind="stable")
        near, rest = order[: -(-count // 2)], order[-(-count // 2) :]
        pairs = zip(near, np.random.default_rng(seed).permutation(rest), strict=False)
        return [self.test.iloc[[at]] for pair in pairs for at in pair][:count]

    def impossible(self, sent: pd.DataFrame, row: pd.DataFrame) -> int:
        return sum(int((~sent[n].isin([*self.X[n].unique(), *row[n]])).sum()) for n in self.X)

    def changes(self, row: pd.DataFrame, found: pd.DataFrame | None) -> Figures:
        """Distance is DiCE's: in median absolute deviations, and 1 for each other level."""
        if found is None or not len(found):
            return {"found": 0}
        found, own = found[list(self.X)].astype(dict.fromkeys(self.numbers, float)), row.iloc[0]
        far = ((found[self.numbers] - own.reindex(self.numbers)).abs() / self._scales).astype(float)
        levels = found[self.texts].astype(str).ne(own.reindex(self.texts)).sum(axis=1)
        return {
            "found": 1,
            "confirmed": (self.model.predict(found) != self.model.predict(row)).mean(),
            "changed": ((far > 1e-9).sum(axis=1) + levels).mean(),
            "distance": (far.sum(axis=1) + levels).mean(),
        }


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def shap_leaders(case: Case) -> Callable[[pd.DataFrame], set[str]]:
    """The exact tree method, on probabilities and the whole background; a column's dummies add."""
    import shap

    prepare, boosting = case.model
    background = prepare.transform(case.X).astype(float)
    masker = shap.maskers.Independent(background, max_samples=len(background))
    trees = shap.TreeExplainer(
        boosting, masker, model_output="probability", feature_perturbation="interventional"
    )
    owners = [name for name in case.texts for _ in case.X[name].unique()] + case.numbers

    def leaders(row: pd.DataFrame) -> set[str]:
        values = trees.shap_values(prepare.transform(row).astype(float), check_additivity=False)[0]
        return set(pd.Series(values, owners).groupby(level=0).sum().abs().nlargest(3).index)

    return leaders


def ours(case: Case, rows: list[pd.DataFrame], seed: int) -> Iterator[Figures]:
    sent: list[pd.DataFrame] = []

    def predict_proba(table: pd.DataFrame) -> Any:
        sent.append(table)
        return case.model.predict_proba(table)

    explainer, other = (Explainer(predict_proba, case.X, random_state=seed + n) for n in (0, 1))
    leaders = shap_leaders(case)
    for row in rows:
        sent.clear()
        # A copy has all of its parts computed.
        found, seconds = timed(lambda row=row: copy(explainer.explain(row, 1)))  # type: ignore[misc]
        others, more = timed(lambda row=row: explainer.counterfactuals(row))  # type: ignore[misc]
        leading = set(list(found.contributions)[:3])
        again = set(other.explain_rows(row, 1).filter(like="reason").iloc[0])
        yield {
            "disagree": int((found.formula.evaluate(row)[0] > 0.5) != case.model.predict(row)[0]),
            "impossible": case.impossible(pd.concat(sent), row),
            "fidelity": found.fidelity,
            "size": found.formula.size,
            "with SHAP": len(leading & leaders(row)) / 3,
            "with a seed": len(leading & again) / 3,
            "seconds": seconds,
            "seconds to change": more,
            **case.changes(row, others),
        }


def dice(case: Case, rows: list[pd.DataFrame], method: str, seed: int) -> Iterator[Figures]:
    import dice_ml

    def too_long(*_: object) -> None:
        raise TimeoutError

    table = case.X.astype(dict.fromkeys(case.texts, object)).assign(target=case.y)
    data = dice_ml.Data(dataframe=table, continuous_features=case.numbers, outcome_name="target")
    method, _, sparser = method.partition("-")
    finder = dice_ml.Dice(data, dice_ml.Model(model=case.model, backend="sklearn"), method=method)
    signal.signal(signal.SIGVTALRM, too_long)
    for row in rows:
        np.random.seed(seed)
        options: dict[str, Any] = {"random_seed": seed} if method == "random" else {}
        options = options | _SPARSE if sparser else options
        start, found = time.process_time(), None
        signal.setitimer(signal.ITIMER_VIRTUAL, _DICE_SECONDS)
        quiet = io.StringIO()
        try:
            with contextlib.redirect_stdout(quiet), contextlib.redirect_stderr(quiet):
                query = row.astype(dict.fromkeys(case.texts, object))
                result = finder.generate_counterfactuals(query, 3, "opposite", **options)
            [example] = result.cf_examples_list
            sparse = example.final_cfs_df_sparse
            found = example.final_cfs_df if sparse is None else sparse
        except Exception as error:  # It raises when it finds none, among other times.
            print(f"  DiCE {method}: {type(error).__name__} {str(error)[:70]}")
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        yield {"seconds to change": time.process_time() - start, **case.changes(row, found)}


def summary(rows: pd.DataFrame) -> pd.Series:
    medians = ["fidelity", "size", "changed", "distance", "seconds", "seconds to change"]
    figures = rows.select_dtypes("number").astype(float).drop(columns="row")
    counts = figures.filter(["disagree", "impossible"])
    found = {**figures.mean(), **figures.filter(medians).median(), **counts.sum()}
    return pd.Series({"rows": len(rows), **found, "mean changed": figures["changed"].mean()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", choices=TUNED + KEPT_OUT, default=TUNED + KEPT_OUT)
    parser.add_argument("--rows", type=int, default=20)
    parser.add_argument("--dice-rows", type=int, default=20)
    parser.add_argument("--dice", nargs="+", choices=DICE_METHODS, default=DICE_METHODS)
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    threadpool_limits(1)
    warnings.simplefilter("ignore")
    warm = pd.DataFrame({"a": np.arange(1.0, 99.0)})
    Explainer(lambda X: np.log(X["a"]), warm).explain([9]).to_json()  # Loads the kernels.

    done = []
    for name in asked.sets:
        case = Case(asked.folder, name, asked.seed)
        rows = case.rows(asked.rows, asked.seed)
        trials = {"Plainfit": ours(case, rows, asked.seed)}
        for method in asked.dice if asked.dice_rows else ():
            trials[f"DiCE {method}"] = dice(case, rows[: asked.dice_rows], method, asked.seed)
        for who, figures in trials.items():
            done += [{"who": who, "set": name, "row": at, **f} for at, f in enumerate(figures)]
    results = pd.DataFrame(done)
    own = results[results["who"] == "Plainfit"]
    table = {name: summary(part) for name, part in own.groupby("set", sort=False)}
    if len(kept_out := own[own["set"].isin(KEPT_OUT)]):
        table["kept out"] = summary(kept_out)
    print(pd.DataFrame(table | {"all": summary(own)}).T.round(3).to_string())
    if asked.dice_rows:
        same = results[results["row"] < asked.dice_rows].groupby("who", sort=False)
        beside = pd.DataFrame({who: summary(part.dropna(axis=1, how="all")) for who, part in same})
        print(beside.dropna().T.round(3).to_string())


if __name__ == "__main__":
    main()
