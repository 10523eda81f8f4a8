"""The paper's network, applied to formulas."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from plainfit.formula import Formula
from plainfit.formula.operators import Floats
from plainfit.taste.answers import Answer
from plainfit.taste.encodings import FormulaEncoder

if TYPE_CHECKING:
    from plainfit.taste.network import Network


@dataclass(frozen=True)
class NeuralModel:
    encode: FormulaEncoder
    network: "Network"

    @classmethod
    def untrained(cls, encode: FormulaEncoder, seed: int) -> "NeuralModel":
        from plainfit.taste.network import Network  # Only now is torch loaded.

        return cls(encode, Network.untrained(encode.encoding.length, seed))

    def after(self, answers: Sequence[Answer]) -> "NeuralModel":
        network = self.network
        for first, second, choice in answers:
            if choice != "tie":
                rows = self.encode([first, second] if choice == "first" else [second, first])
                network = network.step(rows[0], rows[1])
        return NeuralModel(self.encode, network)

    def score(self, formulas: Sequence[Formula], cautious: bool = False) -> Floats:
        mean, deviation = self.network.predict(self.encode(formulas))
        return mean - deviation if cautious else mean

    def uncertainty(self, formulas: Sequence[Formula]) -> Floats:
        return self.network.predict(self.encode(formulas))[1]

    def joint(self, formulas: Sequence[Formula]) -> tuple[Floats, Floats]:
        # The network has no scale of its own, so its typical uncertainty serves as the unit.
        mean, deviation = self.network.predict(self.encode(formulas))
        unit = deviation.mean() or 1.0
        return mean / unit, np.diag((deviation / unit) ** 2)
