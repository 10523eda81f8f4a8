"""A search's state as bytes: plain arrays, with a version and no pickle."""

import io
import json
from dataclasses import asdict, dataclass, field

import numpy as np

from plainfit.errors import PlainfitError
from plainfit.formula.operators import Floats
from plainfit.search.encoding import Program

FORMAT_VERSION = 1


@dataclass
class Progress:
    seed: int
    slices: int = 0
    candidates: int = 0
    idle_slices: int = 0
    best_level: float = 1e9
    taste_version: int | None = None


@dataclass
class Checkpoint:
    """Programs are stored without their costs or shelves, which restoring works out again."""

    progress: Progress
    leaves: list[str]  # the text of each column code, so that the codes can be renumbered
    programs: list[Program] = field(default_factory=list)
    surrogate: Floats = field(default_factory=lambda: np.zeros((0, 0)))

    def to_bytes(self) -> bytes:
        header = {"version": FORMAT_VERSION, "leaves": self.leaves, **asdict(self.progress)}
        buffer = io.BytesIO()
        np.savez(
            buffer,
            header=np.frombuffer(json.dumps(header).encode(), np.uint8),
            lengths=np.array([len(program) for program in self.programs], np.int16),
            ops=np.array([op for program in self.programs for op, _ in program], np.int16),
            values=np.array([value for program in self.programs for _, value in program]),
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
            genes = list(zip(arrays["ops"].tolist(), arrays["values"].tolist(), strict=True))
            ends = np.cumsum(arrays["lengths"], dtype=int).tolist()
            programs: list[Program] = [genes[a:b] for a, b in zip([0, *ends], ends, strict=False)]
            leaves = header.pop("leaves")
            return cls(Progress(**header), leaves, programs, arrays["surrogate"])
