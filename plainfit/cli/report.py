"""The result of `plainfit fit`, as text to read and as JSON."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

from plainfit.cli.terminal import printable
from plainfit.formula import Formula
from plainfit.problem.scores import Scores, error_text
from plainfit.report.document import to_html
from plainfit.report.result import Measures, Result, Section, score_range, score_text
from plainfit.search.front import Entry
from plainfit.taste import Summary
from plainfit.validation.baselines import Baseline
from plainfit.validation.tested import Tested

VERSION = 1


@dataclass(frozen=True)
class Report:
    """Formulas are numbered from 1: first the front, then the person's own."""

    result: Result  # of the recommended formula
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
    whole_front: bool = False

    @property
    def numbered(self) -> dict[int, Entry]:
        return dict(enumerate([*self.front, *self.own], 1))

    def to_text(self) -> str:
        result, names = self._tested(self.result), self.result.measures
        result = replace(result, measures=replace(names, score=names.score.replace("²", "2")))
        formula = result.formula
        form = formula.kind
        drawn = [line or " " for line in (*form.lines(formula), "")] * (not form.typeset)
        heading = f"Recommended: {result.left_side} = {formula.shown.text}"
        parts = {
            f"Recommended: this {form.noun} for {result.target}" if drawn else heading: [
                *drawn,
                *formula.shown.lines,
                form.meaning(formula),
            ],
            **{f"{each.title}:": section_lines(each) for each in result.leading},
            "The choices:": self._choices(result.measures),
            f"{result.sentences_title}:": list(result.sentences),
            "How accurate it is:": [result.accuracy, result.method],
            **{f"{each.title}:": section_lines(each) for each in result.sections},
            "Rows to check:": [row.sentence for row in result.doubtful],
            "Notes:": list(dict.fromkeys([*self.notes, *result.caveats, self._fill_note()])),
            "What your answers show:": self._learned(),
        }
        lines = []
        for at, (title, part) in enumerate(parts.items()):
            if any(part) or not at:
                lines += [title, *(f"  {line}".rstrip() for line in part if line), ""]
        if self.whole_front:
            lines += ["All formulas:", *self._all(result.measures)]
        else:
            lines.append(f"Add --all to list all {len(self.front)} formulas of the front.")
        return "\n".join(map(printable, lines))

    def _fill_note(self) -> str:
        """Only of columns that had gaps."""
        return self.result.formula.fill_note(self.result.gaps)

    def _choices(self, names: Measures) -> list[str]:
        named = [
            *self._numbers.items(),
            *(("Yours", n) for n in self.numbered if n > len(self.front)),
        ]
        tests = [f"test {names.score}"] * bool(self.tests)
        rows = [["", "", "size", names.score, "95% interval", names.error, *tests, "formula"]]
        below: list[list[str]] = [[]]
        for name, number in named:
            entry = self.numbered[number].headline
            scores = [score_text(entry.validation_r2), score_range(entry), self._error(entry)]
            scores += [score_text(self.tests[entry.formula].score)] if tests else []
            text, *more = (
                ["(above)"]
                if number == self.recommended
                else entry.formula.kind.brief(entry.formula)
            )
            rows.append([name, str(number), str(entry.size), *scores, text])
            below.append([f"    {line}" for line in more])
        lines = [x for row, more in zip(_aligned(rows), below, strict=True) for x in (row, *more)]
        return lines if named[1:] else []

    def _all(self, names: Measures) -> list[str]:
        kinds = ["train", "validation", *["test"] * bool(self.tests)]
        rows = [["", "size", "readability", *(f"{k} {names.score}" for k in kinds), "formula"]]
        errors = []
        for number, entry in self.numbered.items():
            mark = "*" if number == self.recommended else ""
            scores = _r2s(entry) + (
                [f"{self.tests[entry.formula].score:.4f}"] if self.tests else []
            )
            label = entry.formula.shown.text + ("   (yours)" if number > len(self.front) else "")
            errors.append(self._error(entry))
            rows.append(
                [f"{mark}{number}", str(entry.size), f"{entry.readability:.1f}", *scores, label]
            )
        for size, scored, label in (
            (str(self.baseline.size), self.baseline, f"({names.linear.lower()}, for comparison)"),
            ("", self.result.boosting, "(gradient boosting, for comparison)"),
        ):
            rows.append(["", size, "", *_r2s(scored), *[""] * bool(self.tests), label])
            errors.append(self._error(scored))
        if self.result.shown.loss != "squared":
            for row, error in zip(rows, [names.error, *errors], strict=True):
                row.insert(-1, error)
        return [f"  {line}" for line in _aligned(rows, str.rjust)]

    def _error(self, scored: Scores) -> str:
        return error_text(scored.typical_error, self.result.shown.loss)

    @property
    def _numbers(self) -> dict[str, int]:
        """Of the choices."""
        formulas = [entry.formula for entry in self.front]
        return {name: formulas.index(e.formula) + 1 for name, e in self.result.choices.items()}

    def to_html(self, result: Result) -> str:
        """Of the recommended formula or another, with its score on any test rows."""
        return to_html(self._tested(result))

    def _tested(self, result: Result) -> Result:
        return (
            result.with_test(self.tests[result.formula], self.test_file) if self.tests else result
        )

    def to_json(self) -> str:
        entries = [
            {
                "number": number,
                "formula": str(entry.formula),
                "readability": entry.readability,
                **_scores(entry),
                **(_test(self.tests[entry.formula]) if self.tests else {}),
                **_constants(entry),
                "fills": entry.formula.fills,
                "bare": str(entry.bare) if entry.bare else None,
            }
            for number, entry in self.numbered.items()
        ]
        outcome = self.result.formula.outcome
        document = {
            "version": VERSION,
            "target": self.result.target,
            "loss": "log" if outcome else self.result.shown.loss,
            **({"outcome": outcome.to_fields()} if outcome else {}),
            "recommended": entries[self.recommended - 1],
            "choices": self._numbers,
            **_described(self.result),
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


def _aligned(rows: list[list[str]], first: Callable[[str, int], str] = str.ljust) -> list[str]:
    """The last cell is a formula, which may be as long as it likes."""
    lead, *widths, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join([first(row[0], lead), *map(str.rjust, row[1:], widths), row[-1]]) for row in rows
    ]


def section_lines(section: Section) -> list[str]:
    rows = [[*row, ""] for row in (section.head, *section.rows)]
    return [section.text, *(_aligned(rows) if section.rows else ())]


def _r2s(scored: Scores) -> list[str]:
    scored = scored.headline
    return [
        f"{r2:.4f}" if math.isfinite(r2) else "-" for r2 in (scored.train_r2, scored.validation_r2)
    ]


def _test(tested: Tested) -> dict[str, float | None]:
    return _known({f"test_{name}": v for name, v in asdict(tested).items() if v is not None})


def _constants(entry: Entry) -> dict[str, object]:
    named = {name: _known(each._asdict()) for name, each in entry.constants.items()}
    return {"constants": named} if named else {}


def _known(numbers: Mapping[str, float]) -> dict[str, float | None]:
    return {name: value if math.isfinite(value) else None for name, value in numbers.items()}


def _scores(scored: Entry | Baseline) -> dict[str, float | None]:
    return {"size": scored.size} | _known(scored.figures)


def _described(result: Result) -> dict[str, object]:
    return {
        "boosting": _known(result.boosting.figures),
        "accuracy": result.accuracy,
        "method": result.method,
        "sentences": list(result.sentences),
        "terms": [
            {
                "term": str(term.formula),
                "sentence": term.sentence,
                "constants": [
                    _known({"value": c.value, "low": c.low, "high": c.high})
                    | ({"unit": c.unit} if c.unit else {})
                    for c in term.constants
                ],
            }
            for term in result.terms
        ],
        "column_frequency": dict(result.frequency),
        "doubtful_rows": [
            asdict(row) | _known({"predicted": row.predicted}) for row in result.doubtful
        ],
        "caveats": list(result.caveats),
    }
