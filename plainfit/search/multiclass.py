"""Three classes or more: one split and one budget, and a formula for each against the rest."""

import io
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.exports.multiclass import class_weights
from plainfit.formula.multiclass import predicted_places
from plainfit.formula.operators import Floats
from plainfit.formula.outcome import chance
from plainfit.problem.classes import Multiclass, class_codes
from plainfit.problem.confusion import Accuracy, ConfusionMatrix
from plainfit.problem.dataset import Dataset
from plainfit.search.additive.shapes import Shape
from plainfit.search.analysis import Analysis
from plainfit.search.caching import cached_property
from plainfit.search.front import Front, build_front
from plainfit.search.pipeline import Pipeline
from plainfit.search.protocol import Engine
from plainfit.search.trees.multiclass import SharedTree
from plainfit.selection.scorer import Scorer, checked_scores
from plainfit.validation.tested import scored_rows

MARK = b"plainfit-multiclass 1\n"
# Candidates. A shorter search spends more on starting and on finishing than on searching.
_LEAST_TURN = 10_000


class MulticlassAnalysis(Analysis):
    """`parts` has an analysis for each class. What does not depend on the class is the first's."""

    def __init__(self, multiclass: Multiclass) -> None:
        super().__init__(multiclass.problems[0])
        self.multiclass, self._parts = multiclass, [*map(Analysis, multiclass.problems)]
        self.notes = list(dict.fromkeys(note for part in self.parts for note in part.notes))
        self._share_tree([part.pipeline for part in self.parts])

    @property
    def parts(self) -> Sequence[Analysis]:
        return self._parts

    def of(self, formula: Formula) -> Analysis:
        if not formula.outcome or formula.outcome.positive not in self.multiclass.names:
            raise PlainfitError("This formula is not for one of this search's classes.")
        return self.parts[self.multiclass.names.index(formula.outcome.positive)]

    @cached_property
    def order(self) -> list[int]:
        """The classes by the loss that their additive models leave, the largest first."""
        shapes: dict[bytes, dict[str, list[Shape]]] = {}
        found = [part.pipeline.propose(shapes) for part in self.parts]
        left = [
            part.scoring.constant_error * min((each.estimate() for each in own), default=1e9)
            for part, own in zip(self.parts, found, strict=True)
        ]
        return sorted(range(len(left)), key=lambda at: -left[at])

    def prepare_folds(self) -> None:
        """One fold at a time, so that the classes share its shapes."""
        for pipelines in zip(*(self.parts[at].folds for at in self.order), strict=True):
            shapes: dict[bytes, dict[str, list[Shape]]] = {}
            self._share_tree(pipelines)
            for pipeline in pipelines:
                pipeline.propose(shapes)

    def _share_tree(self, pipelines: Sequence[Pipeline]) -> None:
        shared = SharedTree(pipelines[0].problem, self.multiclass.names, self.multiclass.codes)
        for pipeline in pipelines:
            pipeline.shared_tree = pipeline.shared_tree or shared

    def confusion(self, formulas: Sequence[Formula], folds: Floats | None) -> ConfusionMatrix:
        """`folds` has a column of log-odds for each class, on the folds' test rows."""
        held = len(self.problem.holdout)
        rows = self.multiclass.coded(self.problem.holdout if held else self.problem.train)
        chances = [f.outcome.probability(self.problem.predict(f.tree, rows)) for f in formulas]  # type: ignore[union-attr]
        if held:
            return self._counted(formulas, rows, np.array(chances).T, "held-out")
        expected = Accuracy()
        if self.validation and folds is not None:
            tests = self.multiclass.coded(self.validation.held_out.rows)
            expected = (
                self._counted(formulas, tests, chance(folds), "held-out").expected or expected
            )
        counted = self._counted(formulas, rows, np.array(chances).T, "fitted")
        return replace(counted, expected=expected)

    def tested(
        self,
        formulas: Sequence[Formula],
        X: pd.DataFrame,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
    ) -> ConfusionMatrix:
        codes = class_codes(pd.Series(y), self.multiclass.names)
        if np.isnan(codes).all():
            raise PlainfitError("No test row has a class.")
        rows = scored_rows(codes, sample_weight)
        chances = np.array([formula.predict_proba(X) for formula in formulas]).T
        return self._counted(formulas, rows, chances[rows.positions], "test")

    def commonest(self, formulas: Sequence[Formula]) -> int:
        """The class to predict where a formula is undefined."""
        totals = [each.train.weights @ each.train.target for each in self.multiclass.problems]
        return int(np.argmax(np.multiply(totals, class_weights(formulas) or 1.0)))

    def _counted(
        self, formulas: Sequence[Formula], rows: Dataset, chances: Floats, kind: str
    ) -> ConfusionMatrix:
        called = predicted_places(formulas, chances)
        right = np.where(called < 0, self.commonest(formulas), called) == rows.target
        return ConfusionMatrix.of(
            self.multiclass.names, rows, called, kind, Accuracy.of(rows, right)
        )


class MulticlassSearch:
    """The classes take steps in turn. One that the budget never reaches has its additive models."""

    def __init__(
        self,
        analysis: MulticlassAnalysis,
        make: Callable[..., Engine],
        seed: int | None,
        checkpoint: bytes,
    ) -> None:
        """`make` gives one class's engine, from its analysis, a seed and a checkpoint."""
        self.analysis, self._make, self._names = analysis, make, analysis.multiclass.names
        state, saved = unpack(checkpoint)
        self._seed, self._turn = (
            state.get("seed", 0) if seed is None else seed,
            state.get("turn", 0),
        )
        self._engines = {
            at: make(analysis.parts[at], seed=seed, checkpoint=saved[name])
            for at, name in enumerate(self._names)
            if name in saved
        }
        self.taste_version: int | None = state.get("taste_version")

    @property
    def candidates(self) -> int:
        return sum(engine.candidates for engine in self._engines.values())

    @property
    def stalled(self) -> bool:
        return self._all(lambda each: each.stalled and each.taste_version == self.taste_version)

    @property
    def solved(self) -> bool:
        return self._all(lambda each: each.solved)

    @property
    def futile(self) -> bool:
        return self._all(lambda each: each.solved or each.futile)

    def steer(self, scorer: Scorer, most: int = 150) -> None:
        """Only the class whose turn it is has formulas scored, so a step costs no more."""
        self.taste_version = checked_scores(scorer, [])[1]
        self._engine(self._next).steer(scorer, most)

    def begin(self) -> bool:
        return self._engine(self.analysis.order[0]).begin()

    def advance(self, share: float = 1.0, max_candidates: int | None = None) -> None:
        self.analysis.prepare_folds()
        waiting = len(self._names) - self._turn % len(self._names)
        most = max_candidates and min(max_candidates, max(max_candidates // waiting, _LEAST_TURN))
        self._engine(self._next).advance(share, most)
        self._turn += 1

    def vary(self) -> bool:
        """It would double every class's checkpoint, so other tastes get additive models only."""
        return False

    def adopt(self, saved: Sequence[bytes]) -> None:
        adopted = [unpack(each)[1] for each in saved]
        for at, name in enumerate(self._names):
            if own := [each[name] for each in adopted if each.get(name)]:
                self._engine(at).adopt(own)

    def finds(self, earlier: bytes) -> bytes:
        known = unpack(earlier)[1]
        for at, engine in self._engines.items():
            known[self._names[at]] = engine.finds(known.get(self._names[at], b""))
        return pack({}, known)

    def population(self, count: int = 80) -> list[Formula]:
        """Of one class, so that the two formulas of a question predict the same thing."""
        return self._engine(self.analysis.order[0]).population(count)

    def finalists(self) -> list[Formula]:
        return self._engine(self.analysis.order[0]).finalists()

    def front(self, scorer: Scorer | None = None, cautious: Scorer | None = None) -> Front:
        self.analysis.prepare_folds()
        fronts = {at: self._front(at, scorer, cautious) for at in self.analysis.order}
        each = tuple(fronts[at] for at in sorted(fronts))
        held_out = [front.held_out for front in each if front.held_out is not None]
        confusion = self.analysis.confusion(
            [front.entries[front.recommended].formula for front in each],
            np.array(held_out).T if held_out else None,
        )
        return Front((), 0, classes=each, confusion=confusion)

    def checkpoint(self) -> bytes:
        state = {"seed": self._seed, "turn": self._turn, "taste_version": self.taste_version}
        return pack(state, {self._names[at]: e.checkpoint() for at, e in self._engines.items()})

    @property
    def _next(self) -> int:
        return self.analysis.order[self._turn % len(self._names)]

    def _all(self, holds: Callable[[Engine], bool]) -> bool:
        return len(self._engines) == len(self._names) and all(map(holds, self._engines.values()))

    def _engine(self, at: int) -> Engine:
        if at not in self._engines:
            self._engines[at] = self._make(self.analysis.parts[at], seed=self._seed)
        return self._engines[at]

    def _front(self, at: int, scorer: Scorer | None, cautious: Scorer | None) -> Front:
        part = self.analysis.parts[at]
        if at in self._engines or not part.pipeline.candidates:
            return self._engine(at).front(scorer, cautious)
        found = part.pipeline.varied if scorer else part.pipeline.candidates
        return build_front(part, found, part.selection(((),) * len(part.folds)), scorer, cautious)


def pack(state: Mapping[str, int | None], parts: Mapping[str, bytes]) -> bytes:
    """A line of JSON, and then each class's own bytes."""
    header = {"state": state, "lengths": {name: len(each) for name, each in parts.items()}}
    return b"".join([MARK, json.dumps(header).encode(), b"\n", *parts.values()])


def unpack(saved: bytes) -> tuple[dict[str, int], dict[str, bytes]]:
    """Nothing, if it is not from a search of three classes or more."""
    if (stream := io.BytesIO(saved)).readline() != MARK:
        return {}, {}
    header = json.loads(stream.readline())
    return header["state"], {name: stream.read(n) for name, n in header["lengths"].items()}
