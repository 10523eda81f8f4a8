"""What is said of three classes or more together, before each has its own result."""

from scipy.stats import binomtest

from plainfit.problem.verdicts import Verdicts
from plainfit.report.result import Section


def verdict_section(verdicts: Verdicts, rows: str = "held-out rows") -> Section:
    title, count = f"All classes, on {rows}", verdicts.rows
    if not count:
        return Section(title, "No such row has a class and a probability for each.")
    low, high = binomtest(round(verdicts.accuracy * count), count).proportion_ci(method="wilson")
    return Section(
        title,
        f"The predicted class is right for {verdicts.accuracy:.1%} of these {count:,} rows (95% "
        f"interval {low:.1%} to {high:.1%}). The commonest class has {verdicts.commonest:.1%}.",
        ("", *(f"Called {name}" for name in verdicts.names)),
        tuple(
            (f"Actually {name}", *(f"{n:,}" for n in called))
            for name, called in zip(verdicts.names, verdicts.counts, strict=True)
        ),
    )
