"""When a simulated user answers, on a simulated clock."""

GENERATION_SECONDS = 12  # the paper's 50 generations take about ten minutes

# Seconds for each answer in the first half of the generations, and in the second.
PACES = {"steady": (5, 5), "lazy start": (8, 2), "lazy end": (2, 8)}
ORACLE = "oracle"  # no answers: the steady run's final taste, from the start


def answers_by_generation(profile: str, generations: int) -> list[int]:
    """How many answers arrive while each generation is being bred."""
    if profile == ORACLE:
        return [0] * generations
    counts, waited = [], 0
    for generation in range(generations):
        pace = PACES[profile][generation >= generations / 2]
        count, waited = divmod(waited + GENERATION_SECONDS, pace)
        counts.append(count)
    return counts
