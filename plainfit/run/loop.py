"""An engine spending a budget: whole in the library, and a few steps at a time in a service."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from plainfit.run.budget import ROUNDING, Budget
from plainfit.run.questions import Interview
from plainfit.search.analysis import Analysis
from plainfit.search.evolution.compiling import start_compiling
from plainfit.search.protocol import Engine
from plainfit.selection.scorer import Scorer


@dataclass(frozen=True)
class Progress:
    fraction: float  # of the budget, from 0 to 1
    candidates: int
    answers: int


def open_interview(
    analysis: Analysis, interview: Interview, progress: Callable[[Progress], None] | None
) -> bool:
    """The first questions, which are the same however long compiling takes. False after Ctrl-C."""
    with suppress(KeyboardInterrupt):
        formulas = analysis.opening()
        if analysis.pipeline.evolves:
            start_compiling()
        while formulas and interview.open(formulas):
            if progress:
                progress(Progress(0, 0, interview.answers))
        return True
    return False


@dataclass
class Run:
    engine: Engine
    budget: Budget
    scorer: Scorer | None = None
    # The most formulas to have scored for a new taste.
    scored: int = 150
    # Failures of the scorer to go on through, following the last scores that it gave.
    excused: tuple[type[Exception], ...] = ()
    # Where it stands, for a run that is taken up again.
    steps: float = 0
    taste_version: int | None = None
    earlier_candidates: int = 0
    seconds: float = 0
    _step_seconds: float = 0.1

    @property
    def candidates(self) -> int:
        return self.engine.candidates - self.earlier_candidates

    @property
    def spent(self) -> float:
        return self.budget.spent(self.steps, self.candidates, self.seconds)

    @property
    def over(self) -> bool:
        return self.spent >= 1 - ROUNDING

    def work(self, steps: float, enough: Callable[[], bool] = lambda: False) -> None:
        """So many steps, or a share of one, unless the budget ends or it is `enough` first."""
        for _ in range(math.ceil(steps)):
            self._step(self.scorer, min(steps, 1))
            if self.over or enough():
                return

    def complete(
        self, interview: Interview | None = None, progress: Callable[[Progress], None] | None = None
    ) -> str:
        """Spends the budget, with the questions in their places. Returns why it stopped."""
        engine, budget = self.engine, self.budget
        with suppress(KeyboardInterrupt):
            while True:
                due = budget.question_due(interview.share) if interview else math.inf
                if interview and due <= (1 if engine.solved else self.spent) + ROUNDING:
                    interview.ask(engine)
                elif self.over:
                    late = budget.seconds and self.seconds >= budget.seconds * (1 - ROUNDING)
                    return "time_limit" if late else budget.limit
                elif engine.solved and (self.scorer is None or engine.stalled):
                    return "exact_fit" if engine.analysis.pipeline.evolves else "complete"
                elif not self.scorer and self.spent >= budget.trial and engine.futile:
                    return "converged"
                elif self.scorer and self.spent < budget.generic - ROUNDING and not engine.solved:
                    # No question cuts these steps short, so they are those of a search by size.
                    self._step(None, *self._fitting(budget.generic))
                else:
                    self._step(self.scorer, *self._fitting(min(due, 1)))
                if progress:
                    answers = interview.answers if interview else 0
                    progress(Progress(min(self.spent, 1), self.candidates, answers))
        return "interrupted"

    def _fitting(self, goal: float) -> tuple[float, int | None]:
        """The share of a step, and the candidates, that do not go far past that much spent."""
        budget, gap, share = self.budget, goal - self.spent, 1.0
        # Only a time limit may size a step by the clock; a count must stay repeatable.
        if budget.seconds and not budget.steps:
            share = min(1, gap * budget.seconds / self._step_seconds + 0.02)
        return share, budget.candidates and max(1, round(gap * budget.candidates))

    def _step(self, scorer: Scorer | None, share: float, candidates: int | None = None) -> None:
        engine, started = self.engine, time.perf_counter()
        if scorer:
            with suppress(*self.excused):
                engine.steer(scorer, self.scored)
                if self.budget.renewed and engine.taste_version != self.taste_version:
                    self.taste_version, self.steps = engine.taste_version, 0
        steered = time.perf_counter()
        engine.advance(share, candidates)
        self._step_seconds = (time.perf_counter() - steered) / share
        self.seconds += time.perf_counter() - started
        self.steps += share
