"""NSGA-II, advanced one generation at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice
from random import Random
from typing import Any

import numpy as np
from deap import base, tools

from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.exports.versioned import read_document, write_document
from plainfit.formula.parse import MAX_LENGTH
from plainfit.formula.tree import Node
from plainfit.search.analysis import Analysis
from plainfit.search.front import Entry, Front
from plainfit.search.paper import settings
from plainfit.search.paper.breeder import Breeder, Genes, to_genes, to_tree
from plainfit.search.paper.scaling import Behaviour, Scaling
from plainfit.search.paper.settings import GENERATIONS, MAX_DEPTH, POPULATION
from plainfit.search.protocol import Solitary
from plainfit.selection.pareto import at_percentile
from plainfit.selection.scorer import Scorer, checked_scores

FORMAT_VERSION = 1
RECOMMENDED_TAU = 10  # the paper recommends nothing, but shows its formulas at this percentile


class _Fitness(base.Fitness):  # type: ignore[misc]
    weights = (1.0, 1.0)  # the training score and readability


@dataclass(eq=False)
class Member:
    genes: Genes
    behaviour: Behaviour
    bare: Formula
    fitness: Any = None


class PaperSearch(Solitary):
    """The same problem, seed and scores always give the same front, whatever else is running.

    Scorers and questions see bare trees, whose variables stand for the scaled columns. Without a
    scorer, readability is minus the number of nodes.
    """

    solved = False  # It goes on after an exact fit.
    _most_tries = 100 * POPULATION  # in one generation, for a table that allows few distinct trees

    def __init__(self, analysis: Analysis, *, seed: int) -> None:
        self.analysis, problem = analysis, analysis.problem
        settings.check_settings(problem.settings)
        self.problem = problem
        self.generation = 0
        self.candidates = POPULATION
        self.taste_version: int | None = None
        self._seed = int(seed)
        self._scorer: Scorer | None = None

    @property
    def stalled(self) -> bool:
        return self.generation >= GENERATIONS

    def steer(self, scorer: Scorer, most: int = POPULATION) -> None:
        self._scorer = scorer

    def advance(self, share: float = 1.0, max_candidates: int | None = None) -> None:
        """Breed a whole generation and score everyone anew. A failed scorer changes nothing."""
        parents, scorer = self._members, self._scorer
        if not self.generation:
            _judge(parents, _readability(parents, scorer)[0])
        for front in tools.sortLogNondominated(parents, len(parents)):
            tools.emo.assignCrowdingDist(front)
        offspring = self._fresh(self._offspring(parents), parents)
        everyone = parents + offspring
        scores, self.taste_version = _readability(everyone, scorer)
        _judge(everyone, scores)
        self._members = tools.selNSGA2(everyone, POPULATION, nd="log")
        self.generation += 1
        self.candidates += len(offspring)

    def population(self, count: int = POPULATION) -> list[Formula]:
        """The whole generation's bare trees, to ask about. No two predict the same."""
        return [member.bare for member in self._members]

    def finalists(self) -> list[Formula]:
        return []

    def front(self, scorer: Scorer | None = None, cautious: Scorer | None = None) -> Front:
        """Without a scorer, readability is what the last generation was given."""
        members = self._members
        if scorer is None and self.generation:
            scores = [member.fitness.values[1] for member in members]
        else:
            scores = _readability(members, scorer)[0]
        ranked = sorted(
            zip(scores, members, strict=True), key=lambda p: (-p[0], -p[1].behaviour.score)
        )
        entries: list[Entry] = []
        best = -np.inf
        for score, member in ranked:
            if member.behaviour.score > best and (entry := self._entry(member, score)):
                best = member.behaviour.score
                entries.append(entry)
        return self._front(entries)

    def _front(self, rising: list[Entry]) -> Front:
        entries: list[Entry] = []
        for entry in rising:
            # A gain too small to survive rounding the line earns no place.
            if not entries or entry.train_r2 > entries[-1].train_r2 + 1e-12:
                entries.append(entry)
        if not entries:
            raise PlainfitError("Every formula overflowed; rescale the table's largest columns.")
        front = Front(tuple(entries), 0)
        return replace(front, recommended=entries.index(at_percentile(front, RECOMMENDED_TAU)))

    def checkpoint(self) -> bytes:
        members = self._members
        fields = {
            "seed": self._seed,
            "generation": self.generation,
            "candidates": self.candidates,
            "taste_version": self.taste_version,
            "population": [str(member.bare) for member in members],
            "readability": [member.fitness.values[1] for member in members if self.generation],
        }
        return write_document("paper-search", FORMAT_VERSION, fields).encode()

    @classmethod
    def restore(cls, analysis: Analysis, data: bytes) -> "PaperSearch":
        """Carry on, on the same problem, exactly as if there had been no break."""

        def build(saved: dict[str, Any]) -> "PaperSearch":
            search = cls(analysis, seed=saved["seed"])
            search.generation, search.candidates = saved["generation"], saved["candidates"]
            search.taste_version = saved["taste_version"]
            trees = (search._genes(Formula.parse(text).tree) for text in saved["population"])
            search._members = search._fresh(trees, [])
            if search.generation:
                _judge(search._members, saved["readability"])
            return search

        return read_document(data, "paper-search", FORMAT_VERSION, build)

    @cached_property
    def _scaling(self) -> Scaling:
        return Scaling(self.problem)

    @cached_property
    def _members(self) -> list[Member]:
        breeder = self._breeder(0)
        return self._fresh((breeder.half_and_half(1, MAX_DEPTH) for _ in count()), [])

    def _breeder(self, generation: int) -> Breeder:
        problem, seed = self.problem, f"{self._seed}/{generation}"
        return Breeder(problem.settings.operators, problem.inputs.leaves, _constant, seed)

    def _genes(self, bare: Node) -> Genes:
        return to_genes(bare)

    def _member(self, genes: Genes) -> Member | None:
        behaviour = self._scaling.behaviour(genes)
        return Member(genes, behaviour, Formula(to_tree(genes))) if behaviour else None

    def _offspring(self, members: list[Member]) -> Iterator[Genes]:
        members = members * 4 if len(members) < 4 else members  # DEAP draws four at a time.
        breeder = self._breeder(self.generation + 1)
        while True:
            parents = breeder.crowded_tournament(members, len(members) // 4 * 4)
            for first, second in zip(parents[::2], parents[1::2], strict=True):
                children = first.genes, second.genes
                if breeder.random.random() < settings.CROSSOVER:
                    children = breeder.cross(*children)
                for child in children:
                    mutated = breeder.random.random() < settings.MUTATION
                    yield breeder.mutate(child, MAX_DEPTH) if mutated else child

    def _fresh(self, trees: Iterable[Genes], known: list[Member]) -> list[Member]:
        """A population's worth of trees that are shallow enough and predict something new."""
        seen = {member.behaviour.fingerprint for member in known}
        fresh: list[Member] = []
        for genes in islice(trees, self._most_tries):
            member = self._member(genes) if genes.height <= MAX_DEPTH else None
            if member and member.behaviour.fingerprint not in seen:
                seen.add(member.behaviour.fingerprint)
                fresh.append(member)
                if len(fresh) == POPULATION:
                    break
        return fresh

    def _entry(self, member: Member, readability: float) -> Entry | None:
        formula = self._scaling.formula(member.genes)
        scored = self.analysis.scoring.trained(formula)
        if np.isnan(scored.train_r2) or len(str(formula)) > MAX_LENGTH:
            return None
        shown = self.analysis.scoring.shown(formula, scored)
        return Entry(shown.formula, formula.size, readability, member.bare, **shown.scores)


def _constant(generator: Random) -> float:
    """To two decimals, so that a question shows the very number that the tree holds."""
    return round(generator.uniform(-settings.CONSTANT_RANGE, settings.CONSTANT_RANGE), 2) + 0.0


def _readability(
    members: Sequence[Member], scorer: Scorer | None
) -> tuple[list[float], int | None]:
    if scorer is None:
        return [-float(len(member.genes)) for member in members], None
    return checked_scores(scorer, [member.bare for member in members])


def _judge(members: Sequence[Member], readability: Sequence[float]) -> None:
    for member, score in zip(members, readability, strict=True):
        member.fitness = _Fitness((member.behaviour.score, score))
