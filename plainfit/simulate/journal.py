"""Running trials, and keeping each result so that an interrupted experiment can go on."""

import json
from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any, Protocol

import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from plainfit.errors import PlainfitError
from plainfit.formula.exports.versioned import read_document, write_document

VERSION = 1
Row = dict[str, Any]


class Trial(Protocol):
    @property
    def settings(self) -> Mapping[str, object]:
        """All that its result depends on. These become the first columns of each row."""

    def run(self) -> list[Row]: ...


class Journal:
    """One file for each finished trial, named after its settings."""

    def __init__(self, output: Path) -> None:
        self._folder = output / "trials"
        taken = output.exists() and (not output.is_dir() or any(output.iterdir()))
        if taken and not self._folder.is_dir():
            raise PlainfitError(
                f"{output} is in use; choose a new or empty folder, or an earlier simulation's."
            )
        self._folder.mkdir(parents=True, exist_ok=True)

    def run(
        self, trials: Sequence[Trial], jobs: int, progress: Callable[[int], None]
    ) -> pd.DataFrame:
        """Every trial's rows. `progress` is told how many trials are finished."""
        waiting = [trial for trial in trials if self._rows(trial) is None]
        finished = len(trials) - len(waiting)
        progress(finished)
        work = (delayed(self._finish)(trial) for trial in waiting)
        for _ in Parallel(jobs, return_as="generator_unordered", batch_size=1)(work):
            finished += 1
            progress(finished)
        return pd.DataFrame(
            [{**trial.settings, **row} for trial in trials for row in self._rows(trial) or ()]
        )

    def _finish(self, trial: Trial) -> None:
        with threadpool_limits(1):  # The matrices are too small to gain from threads.
            rows = trial.run()
        document = write_document("trial", VERSION, {"settings": trial.settings, "rows": rows})
        self._path(trial).write_text(document, encoding="utf-8")

    def _rows(self, trial: Trial) -> list[Row] | None:
        """None if the trial has not been run, or its file was cut short."""
        try:
            saved = self._path(trial).read_bytes()
            return read_document(saved, "trial", VERSION, lambda document: list(document["rows"]))
        except (FileNotFoundError, PlainfitError):
            return None

    def _path(self, trial: Trial) -> Path:
        name = sha256(json.dumps(trial.settings, sort_keys=True).encode()).hexdigest()[:20]
        return self._folder / f"{name}.json"
