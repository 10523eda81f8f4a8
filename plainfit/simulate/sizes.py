"""How much of each experiment to run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Size:
    # Experiment 1
    seeds: int
    answers: int
    every_combination: bool  # or else one part at a time, around the paper's final choice
    # Its long variant
    long_seeds: int
    long_answers: int
    # Experiment 2
    splits: int
    runs: int
    generations: int


SIZES = {
    "quick": Size(4, 25, False, 2, 100, 2, 2, 8),
    "medium": Size(10, 150, False, 3, 1000, 3, 2, 50),
    "paper": Size(10, 150, True, 10, 1000, 3, 10, 50),
}
