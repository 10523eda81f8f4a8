"""The numbers that were chosen by measurement, each with its reason."""

from typing import NamedTuple


class Tuning(NamedTuple):
    # Shares of the steps.
    restart_share: float = 0.3  # Enough fresh starts to leave a dead end within one search.
    plain_share: float = 0.25  # Plain formulas are far fewer, and are recommended more often.
    liked_share: float = 0.6  # A taste leads, but the other partitions must go on feeding it.
    stray_parents: float = 0.2  # The taste may want what none of the liked has yet.
    stray_donors: float = 0.3  # Another partition's parts bring in what this one would never find.
    edit_share: float = 0.25  # A batch cannot foresee what tuning makes of a shorter program.
    growth_share: float = 0.3  # Of the batches: only growth reaches inside a term.
    new_term_share: float = 0.2  # Of the batches: the rest change a term, which gains more often.
    # One step.
    whole_power_odds: float = 3.0  # Beside the table's odds: it stands for square and cube both.
    batch: int = 32  # Enough changes to repay the projection of the parent.
    raising_share: float = 0.1  # Of growth: one exponent has far fewer choices than a new factor.
    near_miss: float = -0.02  # Tuning may make up this much, so a second child is fitted too.
    second_chance: float = 0.1  # From other constants, a structure may reach a better fit.
    restart_progress: float = 0.005  # In mean cost: less is polish, which the kinds do as well.
    restart_patience: int = 300  # In steps: several for each size.
    # Work, in operations on one value, so that a slice takes the same time on any table.
    step_work: int = 40_000
    candidate_work: int = 6000
    function_work: int = 4
    raise_work: int = 24
    # Levenberg-Marquardt.
    tuning_steps: int = 20  # Few fits need more, and their children carry on.
    least_gain: float = 3e-4  # As a share of the error: less changes no ranking.
    first_damping: float = 1e-4  # Most starts are close, so Gauss-Newton is tried first.
    # Penalties, for each effective row. Selection bias comes mostly from operators, so it is
    # they that must pay, or a noisy table's weak linear effects lose out to chance curves.
    node_penalty: float = 4.5
    raise_penalty: float = 9.0  # With its exponent, a fitted power then costs what exp(c*a) does.
    one_penalty: float = 0.2  # A 1 is not chosen from anything; this only breaks ties.
    # Guards.
    leverage_penalty: float = (
        2.0  # Leaving a row out understates the risk of one that sets a number.
    )
    berth: float = 0.05  # A divisor this near zero, beside its largest, reaches it on new rows.
    fewest_on_a_side: int = 3  # A max, min or > that parts fewer rows is fitting their noise.
    swamped: float = 1e-4  # In a sum, a part this much smaller than the other is lost to the eye.
    still: float = 0.02  # In a max, a side that varies this much less mimics a constant.
    most_radians: float = 100.0  # A faster wave can pass through any points.
    largest_exponential: float = 30.0  # Beyond it, exp singles out one row.
    flattest_power: float = 0.05  # A flatter one is a logarithm, between huge constants.
    steepest_power: float = 6.0  # A steeper one singles out the last rows.
    wildness: float = 2.0  # A wild prediction is worse than an equal error on a known row.
    wildest: float = 0.5  # A law with a long tail must still be able to win by its fit.


TUNING = Tuning()
