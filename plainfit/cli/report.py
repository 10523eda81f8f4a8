"""The result of `plainfit fit`, as a table to read and as JSON."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

from plainfit.cli.terminal import printable
from plainfit.formula import Formula
from plainfit.problem.tested import Tested
from plainfit.search.baseline import Baseline
from plainfit.search.front import Entry
from plainfit.taste import Summary

VERSION = 1


@dataclass(frozen=True)
class Report:
    """Formulas are numbered from 1: first the front, then the person's own."""

    target: str
    front: Sequence[Entry]
    own: Sequence[Entry]
    recommended: int
    baseline: Baseline
    rows: int
    dropped_rows: int
    candidates: int
    stop_reason: str
    notes: Sequence[str]
    learned: Summary | None
    tests: Mapping[Formula, Tested] = field(default_factory=dict)
    test_file: str = ""

    @property
    def numbered(self) -> dict[int, Entry]:
        return dict(enumerate([*self.front, *self.own], 1))

    def to_text(self) -> str:
        def last(test: str, text: str) -> str:
            return f"{test:>8}  {text}" if self.tests else text

        heads = ("size", "readability", "train R2", "validation R2", last("test R2", "formula"))
        lines = [_row("", *heads)]
        for number, entry in self.numbered.items():
            mark = "*" if number == self.recommended else ""
            label = f"{entry.formula}" + ("   (yours)" if number > len(self.front) else "")
            label = last(f"{self.tests[entry.formula].r2:.4f}" if self.tests else "", label)
            readability = f"{entry.readability:.1f}"
            lines.append(_row(f"{mark}{number}", entry.size, readability, *_r2s(entry), label))
        baseline, best = self.baseline, self.numbered[self.recommended].formula
        lines += [
            _row(
                "",
                baseline.size,
                "",
                *_r2s(baseline),
                last("", "(linear regression, for comparison)"),
            ),
            "",
            f"* Recommended: {self.target} = {best}",
            *([self.tests[best].sentence(self.test_file)] if self.tests else []),
            *filter(None, [best.fill_note(), *self.notes]),
        ]
        if learned := self._learned():
            lines += ["", "What your answers show:", *(f"  {line}" for line in learned)]
        return "\n".join(map(printable, lines))

    def to_json(self) -> str:
        entries = [
            {
                "number": number,
                "formula": str(entry.formula),
                "readability": entry.readability,
                **_scores(entry),
                **(_test(self.tests[entry.formula]) if self.tests else {}),
                "fills": entry.formula.fills,
                "bare": str(entry.bare) if entry.bare else None,
            }
            for number, entry in self.numbered.items()
        ]
        document = {
            "version": VERSION,
            "target": self.target,
            "recommended": entries[self.recommended - 1],
            "front": entries[: len(self.front)],
            "own": entries[len(self.front) :],
            "baseline": _scores(self.baseline),
            "rows": self.rows,
            "dropped_rows": self.dropped_rows,
            "candidates": self.candidates,
            "stop_reason": self.stop_reason,
            "notes": list(self.notes),
            "learned": self._learned(),
        }
        return json.dumps(document, indent=2, allow_nan=False)

    def _learned(self) -> list[str]:
        summary = self.learned
        if summary is None or not summary.judged:
            return []
        more = "would change little" if summary.settled else "would still sharpen it"
        return [
            *(finding.text for finding in summary.findings),
            f"The taste foresaw {summary.predicted} of your {summary.judged} choices. "
            f"More answers {more}.",
        ]


def _row(*cells: object) -> str:
    return "{:>3} {:>5} {:>12} {:>9} {:>14}  {}".format(*cells)


def _r2s(scored: Entry | Baseline) -> list[str]:
    return [
        f"{r2:.4f}" if math.isfinite(r2) else "-" for r2 in (scored.train_r2, scored.validation_r2)
    ]


def _test(tested: Tested) -> dict[str, float | None]:
    given = {name: value for name, value in asdict(tested).items() if value is not None}
    return {f"test_{k}": v if math.isfinite(v) else None for k, v in given.items()}


def _scores(scored: Entry | Baseline) -> dict[str, float | None]:
    r2s = {"train_r2": scored.train_r2, "validation_r2": scored.validation_r2}
    return {"size": scored.size} | {k: r2 if math.isfinite(r2) else None for k, r2 in r2s.items()}
