"""What the evolutionary search works on: columns, a least-squares target, and first formulas."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from plainfit.fitting.cuts import roundest
from plainfit.fitting.reference import Reference, working_sample
from plainfit.formula.evaluate import Leaf
from plainfit.formula.render import render
from plainfit.formula.tree import Equals, Lookup, Node
from plainfit.problem.problem import Problem
from plainfit.search.caching import cached_property
from plainfit.search.candidates import Finisher
from plainfit.search.evolution.checkpoint import Checkpoint, Record
from plainfit.search.evolution.encoding import Program, encode
from plainfit.search.evolution.individuals import Individual
from plainfit.search.evolution.kernel.layout import COLUMN, CONST, GREATER, MAX_COLUMNS
from plainfit.search.evolution.members import read_members
from plainfit.search.evolution.population import promising
from plainfit.search.evolution.reserve import reserve_of
from plainfit.search.evolution.seeds import seeds
from plainfit.search.laws.dimensions import groups
from plainfit.search.laws.precise import Laws
from plainfit.selection.select import Candidate

_KEPT = 4000


class Space:
    """All searches of the same rows share one, and with it the work of reading their programs."""

    def __init__(
        self,
        problem: Problem,
        reference: Reference | None = None,
        laws: Laws | None = None,
        starts: Sequence[Node] = (),
        lookups: Sequence[Lookup] = (),
        finisher: Finisher | None = None,
    ) -> None:
        """The first of the `lookups` of each category becomes a column."""
        self.problem, self.laws, self._starts = problem, laws, starts
        self.finisher = finisher or Finisher(problem)
        self.sample = working_sample(problem, reference)
        self.observations = problem.train.sample(len(self.sample)).effective_size
        own = problem.inputs.leaves
        # Every category has a place, so that all folds number their columns alike.
        names = list(dict.fromkeys(leaf.name for leaf in own if isinstance(leaf, Equals)))
        tables = {each.name: each for each in reversed(lookups)}
        added = [tables.get(n, Lookup(n, (), 0.0)) for n in names[: MAX_COLUMNS - len(own)]]
        self.leaves: list[Leaf | Lookup] = [*own, *added]
        self.texts = [*map(render, own), *(f"lookup {each.name}" for each in added)]
        columns = [problem.predict(leaf, self.sample) for leaf in self.leaves]
        self.data = np.array(columns).reshape(-1, len(self.sample))
        self.individual = lru_cache(_KEPT)(partial(Individual, self))
        self.reserve = lru_cache(8)(partial(reserve_of, self))
        self.finished = lru_cache(2)(self._finished)
        self.read = lru_cache(4)(Checkpoint.from_bytes)  # Nobody may change what it gives.

    def rounded(self, program: Program) -> Program:
        """With a round edge to each step in a column. The kernel draws edges from rows' values."""
        genes = list(program)
        for at, ((code, _), (op, edge), (then, _)) in enumerate(
            zip(program, program[1:], program[2:], strict=False), 1
        ):
            if code >= COLUMN and (op, then) == (CONST, GREATER):
                values, edge = self.data[code - COLUMN], float(f"{edge:.11g}")
                if values.min() <= edge < values.max():
                    gap = float(values[values <= edge].max()), float(values[values > edge].min())
                    genes[at] = op, roundest(*gap)[0]
        return tuple(genes)

    def _finished(
        self, rivals: tuple[Candidate, ...], records: tuple[Record, ...]
    ) -> tuple[Candidate, ...]:
        """Of a fold's hall of fame, which is all that is kept of its search."""
        slots = self.reserve(tuple(record.program for record in records)).slots
        return promising(read_members(self, slots), rivals)

    @cached_property
    def groups(self) -> list[Node]:
        return groups(self.problem)

    @cached_property
    def seeds(self) -> list[Program]:
        return [encode(tree, self.leaves) for tree in (*seeds(self), *self._starts)]
