"""What `plainfit fit` prints and writes for three classes or more."""

import json
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from plainfit.cli import files, saving
from plainfit.cli.intake import read_for_formulas
from plainfit.cli.report import INTERRUPTED, Report
from plainfit.cli.terminal import say
from plainfit.errors import printable
from plainfit.estimators.classifier import SymbolicClassifier
from plainfit.report.document import to_html
from plainfit.report.multiclass import confusion_section
from plainfit.report.sections import sections as sections_of
from plainfit.report.text import classes_text
from plainfit.tables.target import target_and_weights


class Outputs(NamedTuple):
    paths: list[Path]
    dialect: str | None
    html: Path | None
    as_json: bool
    whole_fronts: bool


def finish_multiclass(
    model: SymbolicClassifier,
    report: Callable[[SymbolicClassifier], Report],
    outputs: Outputs,
    test: Path | None,
    reading: files.Reading,
    weight: str | None,
) -> None:
    """`report` gives that of one class's own classifier."""
    (results, sections), scores = model._reported(None), {"validation": model.confusion_}
    formulas, target = [result.formula for result in results], results[0].target
    try:  # Files first, since a closed pipe ends the program; and the result even if they fail.
        for path in outputs.paths:
            if saving.is_workbook(path):
                model.report(path)
            else:
                text = saving.format_of(path, outputs.dialect).render_multiclass(formulas)
                path.write_text(text, encoding="utf-8")
            say(f"Saved the {len(formulas)} recommended formulas as {path}.")
        if test:
            table, inputs = read_for_formulas(test, reading, formulas, target)
            actual = target_and_weights(table, target, weight)
            scores["test"] = model._multiclass().tested(formulas, inputs, *actual)
            sections.insert(1, confusion_section(scores["test"], table=test.name))
        if outputs.html:
            outputs.html.write_text(to_html(*results, sections=sections), encoding="utf-8")
            say(f"Wrote the report {outputs.html}.")
    finally:
        if outputs.as_json:
            parts = model.estimators_.items()
            each = {str(label): json.loads(report(part).to_json()) for label, part in parts}
            known = {kind: s.accuracy for kind, s in scores.items() if math.isfinite(s.accuracy)}
            whole = {f"{kind}_accuracy": accuracy for kind, accuracy in known.items()}
            print(json.dumps({**whole, "classes": each}, indent=2))
        else:
            models = [(each.formula, sections_of(each, brief=True)) for each in results]
            print(classes_text(models, target, sections, results[0].gaps))
            if model.stop_reason_ == "interrupted":
                print(f"\n{INTERRUPTED}")
            for label, part in model.estimators_.items() if outputs.whole_fronts else ():
                own = replace(report(part), whole_front=True).to_text()
                print(f"\n{printable(repr(label))} against the rest, on its own\n{own}")
