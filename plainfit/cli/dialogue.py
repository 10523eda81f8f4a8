"""What the terminal shows while a search runs: its progress, and its questions."""

import sys
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from plainfit.cli.terminal import say
from plainfit.formula import Formula
from plainfit.run import loop

_KEYS = {"1": "first", "2": "second", "t": "tie", "s": "skip", "u": "undo", "q": "stop"}
_WORDS = {word: word for word in _KEYS.values()} | {"quit": "stop"}


def _shown(number: int, formula: Formula) -> list[str]:
    lines = formula.kind.lines(formula, whole=False)
    first, *rest = lines or [formula.shown.text, *formula.shown.lines]
    return [f"  {number}  {first}", *(f"     {line}" for line in rest)]


class Dialogue:
    def __init__(self, n_questions: int) -> None:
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
        self._n_questions = n_questions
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
        """Accuracy is not shown, so that it cannot sway the answer."""
        self._bar.stop()
        number = f"Question {self._answers + 1} of {self._n_questions}"
        say("", f"{number}: which is easier to read?", *_shown(1, first), *_shown(2, second))
        answer = None
        while answer is None:
            print("1, 2, t(ie), s(kip), u(ndo) or q to stop: ", end="", file=sys.stderr, flush=True)
            typed = (sys.stdin.readline() or "q").strip().lower()  # The end of input stops too.
            answer = (_KEYS | _WORDS).get(typed)
        if not sys.stdin.isatty():
            say(answer)
        return answer
