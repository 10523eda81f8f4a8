"""What the terminal shows while a search runs: its progress, and its questions."""

from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.table import Column

from plainfit.errors import printable
from plainfit.estimators.asking import ask
from plainfit.formula import Formula
from plainfit.formula.labels import Labels
from plainfit.run import loop
from plainfit.search.evolution.compiling import NOTICE


class Dialogue:
    def __init__(self, n_questions: int, labels: Labels) -> None:
        console = Console(stderr=True)
        self._bar = Progress(
            TextColumn("{task.description}", markup=False, table_column=Column(overflow="fold")),
            BarColumn(),
            TaskProgressColumn(),
            console=console,
            transient=console.is_terminal,
            disable=n_questions > 0 and not console.is_terminal,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("Starting", total=1)
        self._n_questions, self._labels = n_questions, labels
        self._answers = 0

    def __enter__(self) -> Self:
        if self._bar.console.is_terminal:  # A log gets no bar if the search never begins.
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def preview(self, formula: Formula) -> None:
        """Something to read while the search compiles. It goes when the search begins."""
        lines = [NOTICE, "Meanwhile, a first model, not yet scored:"]
        lines += map(printable, formula.to_text().splitlines())
        if self._bar.console.is_terminal:
            self._bar.update(self._task, description="\n".join(lines))

    def show(self, progress: loop.Progress) -> None:
        self._answers = progress.answers
        tried = progress.candidates
        description = f"Searching: {tried:,} candidates" if tried else NOTICE
        self._bar.update(self._task, completed=progress.fraction, description=description)
        self._bar.start()

    def ask(self, first: Formula, second: Formula) -> str:
        self._bar.stop()
        return ask(first, second, self._labels, self._answers + 1, self._n_questions)
