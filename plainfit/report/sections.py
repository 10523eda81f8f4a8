"""The one list of sections that the terminal, the report, the notebook and the page render."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from plainfit.formula import Formula
from plainfit.formula.markup import LEGEND
from plainfit.problem.scores import Assessment, Scores, error_text
from plainfit.report.result import BOOSTING, Measures, Result, Section, score_range, score_text

Choice = tuple[str, Assessment]


def sections(result: Result, choices: Section | None = None, brief: bool = False) -> list[Section]:
    """All that follows the model itself. Those with nothing to say are left out.

    For a terminal they are `brief`: there are no details, and the accuracy is in sentences.
    """
    formula = result.formula
    fills = formula.fill_note(result.gaps) * (not formula.is_card)  # A card has its own rule.
    listed = [
        Section(LEGEND, "", *formula.legend, role="legend"),
        *result.leading,
        choices or choices_section(result.choices.items(), formula, result.measures),
        Section(
            "What each column does" if formula.kind.typeset else "What it says",
            items=tuple(result.sentences),
            role="effects",
        ),
        _accuracy(result, brief),
        *result.sections,
        Section("Rows to check", items=tuple(r.sentence for r in result.doubtful), role="private"),
        Section("Notes", items=tuple(filter(None, [*result.caveats, fills])), role="notes"),
        *_stability(result),
        Section(
            "Where it applies",
            f"The {formula.kind.noun} describes rows like those that it was fitted to. It does not "
            "show that changing a column would change the target.",
            ("Column", "Values seen"),
            tuple(result.seen.items()),
            role="detail",
        ),
    ]
    listed = [each for each in listed if not (brief and each.role == "detail")]
    return [each for each in listed if each.text or each.rows or each.items]


def choices_section(
    named: Iterable[Choice],
    shown: Formula,
    names: Measures,
    tests: Mapping[Formula, float] | None = None,
) -> Section:
    """Empty if there is no choice but the one shown. `tests` are scores on a test file."""
    rows, models, named = [], [], list(named)
    highs = [choice.headline.validation_high for _, choice in named]
    for name, choice in named:
        formula, own = choice.formula, choice.headline
        scores = score_text(own.validation_r2, highs), score_range(own, highs)
        test = [score_text(tests[formula], highs)] if tests else []
        error = error_text(own.typical_error, choice.loss)
        rows.append((name, str(formula.size), *scores, error, *test))
        models.append(None if formula == shown else formula)
    head = "", "size", names.score, "95% interval", names.error
    return Section(
        "The choices",
        head=(*head, *[f"test {names.score}"] * bool(tests)),
        rows=tuple(rows) if any(models) else (),
        models=tuple(models),
        role="choices",
    )


def choice_facts(section: Section, row: Sequence[str]) -> str:
    """A choice's figures, where they stand beside its model and not in a table."""
    pairs = zip(section.head[1:], row[1:], strict=True)
    facts = ", ".join(f"{name} {value}" for name, value in pairs if value != "-")
    return facts[:1].upper() + facts[1:]


def _accuracy(result: Result, brief: bool) -> Section:
    names, section = result.measures, Section("How accurate it is", role="accuracy")
    if brief or math.isnan(result.shown.validation_r2):
        return replace(section, text=f"{result.accuracy} {result.method}".strip())
    models: dict[str, Scores] = {
        f"This {result.formula.kind.noun}": result.shown,
        names.linear: result.linear,
        BOOSTING: result.boosting,
    }
    highs = [each.headline.validation_high for each in models.values()]
    rows = tuple(
        (
            name,
            score_text(s.headline.validation_r2, highs),
            score_range(s, highs),
            error_text(s.typical_error, s.loss),
        )
        for name, s in models.items()
        if math.isfinite(s.validation_r2)
    )
    head = "On new rows", names.score, "95% interval", names.error[:1].upper() + names.error[1:]
    return replace(section, text=f"{result.method} {names.meaning}".strip(), head=head, rows=rows)


def _stability(result: Result) -> Sequence[Section]:
    """How much the constants and the choice of columns owe to these very rows."""
    constants = Section(
        "Constants",
        "Each 95% interval takes the formula's form as given, so it leaves out the doubt in "
        "choosing that form. It lies round the best fit, and reaches to the printed constant "
        "if shrinking moved that further. Limits and reference levels are held fixed.",
        ("Term", "Constant", "95% interval"),
        tuple(
            (f"{term.formula.shown.text}{c.levels and f' for {c.levels}'}", c.text, c.interval)
            for term in result.terms
            for c in term.constants
            if math.isfinite(c.low) or c.unit
        ),
    )
    columns = Section(
        "Columns",
        "How often the search chose each, when it was repeated in cross-validation.",
        ("Column", "Share of the folds"),
        tuple((name, f"{share:.0%}") for name, share in result.frequency.items()),
    )
    return [replace(each, role="detail") for each in (constants, columns) if each.rows]
