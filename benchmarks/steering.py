"""What 20 answers buy a simulated user, against the recommendation that follows no taste.

Each user's search branches off from the table's generic search, as it does on the page. Budgets
are counted in candidates, so that it repeats.

python -m benchmarks.steering DATA, with the folders and splits of `benchmarks.recommended`.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.recommended import score, split
from plainfit import Taste
from plainfit.problem.classes import class_problem
from plainfit.problem.settings import SearchSettings
from plainfit.run.budget import Budget
from plainfit.run.loop import Run
from plainfit.run.questions import Interview, taste_scorer
from plainfit.search.analysis import Analysis, analyse
from plainfit.search.engines import make_engine
from plainfit.taste.simulated import FORM_USERS, USERS, simulated_user

TABLES = (
    "numbers/AER_CPS1985",
    "numbers/ISLR_Hitters",
    "numbers/mosaicData_Galton",
    "numbers/AER_CASchools",
    "numbers/openintro_hsb2",
    "numbers/Stat2Data_RailsTrails",
    "classes/DAAG_mifem",
    "classes/AER_HMDA",
    "classes/carData_Wells",
    "classes/Stat2Data_ICU",
)
_GENERIC, _STEERED, _ANSWERS = 100_000, 20_000, 20


def measure(path: Path, seed: int, forms: str, kinds: Sequence[str]) -> Iterator[dict[str, object]]:
    classes, settings = path.parent.name == "classes", SearchSettings(forms=(forms,))
    X, y, test, truth = split(path, seed, classes)
    if classes:
        analysis = Analysis(class_problem(X, y, settings, seed=seed))
    else:
        analysis = analyse(X, y, settings, seed=seed)
    variables, shared = analysis.problem.variables, make_engine("default", analysis, seed=seed)
    Run(shared, Budget(candidates=_GENERIC)).complete()
    generic, saved = shared.front(), shared.checkpoint()
    usual = generic.entries[generic.recommended].formula
    for kind in kinds:
        liked = FORM_USERS[kind][0] if kind in FORM_USERS else None
        if liked and liked not in analysis.problem.forms:
            continue
        user, taste = simulated_user(kind, variables, seed), Taste(variables, random_state=seed)
        engine = make_engine("default", analysis, seed=seed, checkpoint=saved)
        budget, scorer = Budget(candidates=_STEERED, generic=0), taste_scorer(taste)
        run = Run(engine, budget, scorer, earlier_candidates=engine.candidates)
        run.complete(Interview(taste, user.answer, _ANSWERS))
        front = engine.front(scorer, taste_scorer(taste, cautious=True))
        own = front.entries[front.recommended]
        alike = min(generic.entries, key=lambda entry: abs(entry.merit - own.merit)).formula
        ours, theirs = (score(truth, f.evaluate(test), classes) for f in (own.formula, usual))
        offered = {front.entries[place].formula.form for place in front.choices.values()}
        yield {
            "table": path.stem,
            "user": kind,
            "group": kind.split(" prefers ")[0] if liked else "no form",
            "recommendation": round(user(own.formula) - user(usual), 9),
            "as accurate": round(user(own.formula) - user(alike), 9),
            "test lead": ours - theirs,
            "offered": float(liked in offered) if liked else np.nan,
            "recommended": float(liked == own.formula.form) if liked else np.nan,
            "own": own.formula,
            "generic": usual,
        }


def tally(leads: "pd.Series[float]") -> str:
    return f"{(leads > 0).sum()} / {(leads == 0).sum()} / {(leads < 0).sum()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--forms", default="any", choices=["any", "formula"])
    parser.add_argument("--tables", nargs="+", default=TABLES, help="under DATA/named")
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--every", type=int, default=2, help="each table gets one user in so many")
    parser.add_argument("--csv", type=Path, help="where to write every run")
    options = parser.parse_args()
    kinds, every = [*USERS, *(FORM_USERS if options.forms == "any" else ())], options.every
    runs = pd.DataFrame(
        row
        for at, name in enumerate(options.tables)
        for row in measure(
            options.data / "named" / f"{name}.csv",
            options.seed + at,
            options.forms,
            kinds[at % every :: every],
        )
    )
    if options.csv:
        runs.to_csv(options.csv, index=False)
    print("Wins / ties / losses by the user's true score, and the lead in test R2 or AUC:")
    measures = dict.fromkeys(("recommendation", "as accurate"), tally)
    means = dict.fromkeys(("test lead", "offered", "recommended"), "mean")
    for key in ("user", "table", "group", lambda _: "all"):
        print(runs.groupby(key).agg(measures | means).round(3).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
