"""How near `assess` comes to NIST's certified fits, given each model and no start.

python -m benchmarks.nist DATA, where DATA holds nist/*.dat.
"""

import argparse
import re
import time
from pathlib import Path

import numpy as np
import pandas as pd

from plainfit import SymbolicRegressor

_LEFT_OUT = ("Nelson", "Roszman1")  # One models the target's logarithm, and one needs arctan.


def read(path: Path) -> tuple[str, pd.DataFrame, float]:
    """The model, the rows and the certified sum of squares."""
    text = path.read_text()
    model = re.findall(r"\by\s*=(.*?)\+\s*e\s", text.partition("Model:")[2], re.DOTALL)[0]
    certified = float(re.findall(r"Residual Sum of Squares:\s*(\S+)", text)[0])
    rows = np.loadtxt(text.rpartition("Data:")[2].splitlines()[1:])
    model = " ".join(model.translate(str.maketrans("[]", "()")).split())
    return model, pd.DataFrame(rows, columns=["y", "x"]), certified


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["all", "tuning", "unseen"], default="all")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    paths = [p for p in sorted((options.data / "nist").glob("*.dat")) if p.stem not in _LEFT_OUT]
    if options.part != "all":  # Every third problem had no part in tuning.
        paths = [p for at, p in enumerate(paths) if (at % 3 == 2) == (options.part == "unseen")]
    reached, slowest = 0, 0.0
    for path in paths:
        text, rows, certified = read(path)
        model = SymbolicRegressor(max_candidates=1, loss="squared", random_state=options.seed)
        model.fit(rows[["x"]], rows["y"])
        started = time.process_time()
        formula = model.assess(text).formula
        seconds = time.process_time() - started
        ratio = float(np.sum((rows["y"] - formula.evaluate(rows)) ** 2)) / certified
        reached, slowest = reached + (ratio <= 1.005), max(slowest, seconds)
        print(f"{path.stem:9} {ratio:10.4f} {seconds:4.1f} s  {formula}", flush=True)
    print(f"{reached} of {len(paths)} are within 0.5% of the certified error, as printed.")
    print(f"The slowest took {slowest:.1f} s of processor time.")


if __name__ == "__main__":
    main()
