"""A search's state as bytes: plain arrays, with a version and no pickle."""

import io
import json
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

import numpy as np

from plainfit.errors import PlainfitError
from plainfit.formula.operators import Floats
from plainfit.search.evolution.encoding import Program
from plainfit.search.evolution.kernel.layout import CODES, COLUMN, NAMES

FORMAT_VERSION = 2
# Version 1 stored no names. These were its codes, and its columns began at 32.
_FIRST_NAMES = (
    *("constant", "one", "+", "-", "*", "/", "max", "min", ">", "whole power", "sqrt", "log"),
    *("exp", "abs", "sin", "cos", "tanh", "weight", "unit", "draw", "draw inverse", "draw ratio"),
    *("nesting", "depth", "stacking", *[""] * 7),
)


@dataclass
class Counters:
    seed: int
    slices: int = 0
    candidates: int = 0
    idle_slices: float = 0
    best_level: float = 1e9
    taste_version: int | None = None
    restrictions: int = 0


class Record(NamedTuple):
    """A program that beats every smaller one: among the plain, or as `best` among all."""

    size: int
    plain: bool
    best: bool
    program: Program


@dataclass
class Folds:
    """The folds' searches. Of each, only its hall of fame is kept."""

    digest: str  # of the rows that they were on
    halls: list[list[Record]]  # of fame
    slices: float = 0.0
    candidates: int = 0
    branched: bool = False


@dataclass
class Checkpoint:
    """Programs are stored without their costs or partitions, which restoring works out again."""

    progress: Counters
    leaves: list[str]  # the text of each column code, so that the codes can be renumbered
    programs: list[Program] = field(default_factory=list)
    surrogate: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    folds: Folds | None = None
    reserve: list[Program] = field(default_factory=list)

    def to_bytes(self) -> bytes:
        header = {"version": FORMAT_VERSION, "names": NAMES, "leaves": self.leaves}
        header |= asdict(self.progress) | {"spares": len(self.reserve)}
        header["detours"] = header.pop("restrictions")  # The format keeps its own names.
        programs = [*self.reserve, *self.programs]
        if folds := self.folds:
            facts = [[record[:-1] for record in hall] for hall in folds.halls]
            header["folds"] = saved = vars(folds) | {"ladders": facts}
            del saved["halls"]
            programs = [record.program for hall in folds.halls for record in hall] + programs
        buffer = io.BytesIO()
        np.savez(
            buffer,
            header=np.frombuffer(json.dumps(header).encode(), np.uint8),
            lengths=np.array([len(program) for program in programs], np.int16),
            ops=np.array([op for program in programs for op, _ in program], np.int16),
            values=np.array([value for program in programs for _, value in program]),
            surrogate=self.surrogate,
        )
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Checkpoint":
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header.pop("version") > FORMAT_VERSION:
                raise PlainfitError(
                    "This search was saved by a newer Plainfit; upgrade to open it."
                )
            names, leaves = header.pop("names", _FIRST_NAMES), header.pop("leaves")
            codes = {old: CODES[name] for old, name in enumerate(names) if name in CODES}
            codes |= {len(names) + place: COLUMN + place for place in range(len(leaves))}
            ops, values, saved = (arrays[key] for key in ("ops", "values", "surrogate"))
            ends = np.cumsum(arrays["lengths"], dtype=int).tolist()
        for old in set(ops.tolist()) - set(codes):
            name = dict(enumerate(names)).get(old) or old
            raise PlainfitError(f"This search was saved with an unknown operator, {name!r}.")
        genes = [
            (codes[op], value) for op, value in zip(ops.tolist(), values.tolist(), strict=True)
        ]
        programs = (tuple(genes[a:b]) for a, b in zip([0, *ends], ends, strict=False))
        if folds := header.pop("folds", None):
            halls = [
                [Record(size, plain, best, next(programs)) for size, plain, best in hall]
                for hall in folds.pop("ladders")
            ]
            folds = Folds(**folds | {"halls": halls})
        surrogate = saved
        if len(saved):
            surrogate = np.zeros((COLUMN + len(leaves), saved.shape[1]))
            surrogate[list(codes.values())] = saved[list(codes)]
        reserve: list[Program] = [next(programs) for _ in range(header.pop("spares", 0))]
        header["restrictions"] = header.pop("detours", 0)
        return cls(Counters(**header), leaves, list(programs), surrogate, folds, reserve)
