"""What the terminal shows while a search runs: its progress, and its questions."""

from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from plainfit.estimators.asking import ask
from plainfit.formula import Formula
from plainfit.formula.labels import Labels
from plainfit.run import loop


class Dialogue:
    def __init__(self, n_questions: int, labels: Labels) -> None:
        console = Console(stderr=True)
        self._bar = Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            TaskProgressColumn(),
            console=console,
            transient=console.is_terminal,
            disable=n_questions > 0 and not console.is_terminal,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("Starting (the very first search takes a minute)", total=1)
        self._n_questions, self._labels = n_questions, labels
        self._answers = 0

    def __enter__(self) -> Self:
        if self._bar.console.is_terminal:  # A log gets no bar if the search never begins.
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def show(self, progress: loop.Progress) -> None:
        self._answers = progress.answers
        description = f"Searching: {progress.candidates:,} candidates"
        self._bar.update(self._task, completed=progress.fraction, description=description)
        self._bar.start()

    def ask(self, first: Formula, second: Formula) -> str:
        self._bar.stop()
        return ask(first, second, self._labels, self._answers + 1, self._n_questions)
