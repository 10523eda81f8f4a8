"""ML-PIE's estimator: a small network with dropout, which takes one Adam step for each answer.

It reads rows of numbers, so it serves any encoding of any trees. It draws nothing from torch's
global generator, and a step returns a new network.
"""

import hashlib
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from plainfit.formula.operators import Floats

HIDDEN, DROPOUT, PASSES = 100, 0.25, 10
RATE, DECAY, BETAS, EPSILON = 1e-3, 1e-5, (0.9, 0.999), 1e-8
_STARTING, _TRAINING = 2, 3  # The purposes for which a generator is drawn.
_THREADS_LOCK = threading.Lock()


@contextmanager
def _one_thread() -> Iterator[None]:
    """More threads are slower at this size, and could add in another order on another replica."""
    with _THREADS_LOCK:
        before = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(before)


@dataclass(frozen=True, eq=False)
class Network:
    seed: int
    steps: int
    # The three layers' weights and biases end to end, and Adam's two running means for them.
    weights: torch.Tensor
    momentum: torch.Tensor
    energy: torch.Tensor

    @classmethod
    def untrained(cls, length: int, seed: int) -> "Network":
        """Each layer starts as torch's Linear does: uniform within 1/sqrt(its inputs)."""
        rng = np.random.default_rng([seed, 0, _STARTING])
        layers = [rng.uniform(-1, 1, (a + 1) * b) / math.sqrt(a) for a, b in _shapes(length)]
        weights = torch.from_numpy(np.concatenate(layers)).float()
        return cls(seed, 0, weights, torch.zeros_like(weights), torch.zeros_like(weights))

    @_one_thread()
    def step(self, preferred: Floats, other: Floats) -> "Network":
        """Descend on score(other) - score(preferred), with one dropout pass for each."""
        rng = np.random.default_rng([self.seed, self.steps, _TRAINING])
        kept = rng.random((2, 1, 2, HIDDEN)) >= DROPOUT
        with torch.enable_grad():
            weights = self.weights.detach().requires_grad_()
            scores = _forward(weights, np.array([preferred, other]), kept)
            (gradient,) = torch.autograd.grad((scores[1] - scores[0]).sum(), weights)
        # torch.optim.Adam's update, which there changes its state in place.
        gradient, steps = gradient + DECAY * self.weights, self.steps + 1
        momentum = self.momentum.lerp(gradient, 1 - BETAS[0])
        energy = self.energy.lerp(gradient * gradient, 1 - BETAS[1])
        pace = (energy / (1 - BETAS[1] ** steps)).sqrt() + EPSILON
        moved = self.weights - RATE / (1 - BETAS[0] ** steps) * momentum / pace
        return Network(self.seed, steps, moved, momentum, energy)

    @_one_thread()
    def predict(self, rows: Floats) -> tuple[Floats, Floats]:
        """Each row's score and uncertainty: the mean and deviation of its dropout passes."""
        # Each row's dropout derives from the row, so its score does not depend on its company.
        salt = f"{self.seed} {self.steps} ".encode()
        noise = b"".join(
            hashlib.shake_128(salt + row.tobytes()).digest(PASSES * 2 * HIDDEN) for row in rows
        )
        kept = np.frombuffer(noise, np.uint8).reshape(-1, PASSES, 2, HIDDEN) >= 256 * DROPOUT
        passes = _forward(self.weights, rows, kept).double().numpy()
        return passes.mean(axis=1), passes.std(axis=1)


def _shapes(length: int) -> tuple[tuple[int, int], ...]:
    return (length, HIDDEN), (HIDDEN, HIDDEN), (HIDDEN, 1)


def _forward(weights: torch.Tensor, rows: Floats, kept: NDArray[np.bool_]) -> torch.Tensor:
    """A score for each row and pass. `kept` is by row, pass, hidden layer and unit."""
    shapes = _shapes(rows.shape[1])
    layers = torch.split(weights, [(a + 1) * b for a, b in shapes])
    masks = torch.from_numpy(kept) / (1 - DROPOUT)
    values = torch.from_numpy(rows).float()[:, None]
    for at, (layer, (inputs, outputs)) in enumerate(zip(layers, shapes, strict=True)):
        values = values @ layer[:-outputs].view(inputs, outputs) + layer[-outputs:]
        values = values.relu() * masks[:, :, at] if at < 2 else values.tanh()
    return values[..., 0]
