"""What `plainfit fit` prints and writes for three classes or more."""

import json
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from plainfit.cli import files, saving
from plainfit.cli.intake import read_for_formulas
from plainfit.cli.report import Report
from plainfit.cli.terminal import say
from plainfit.errors import printable
from plainfit.estimators.classifier import SymbolicClassifier
from plainfit.formula.exports.multiclass import meaning
from plainfit.formula.forms import text_lines
from plainfit.formula.multiclass import SHARED_TREE, shared_tree
from plainfit.report.document import to_html
from plainfit.report.multiclass import confusion_section
from plainfit.report.result import Result
from plainfit.report.text import section_lines
from plainfit.tables.names import match_name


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
            y = table[match_name(target, table.columns)]
            scores["test"] = model._multiclass().tested(formulas, inputs, y)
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
            blocks = {f"{section.title}:": section_lines(section) for section in sections}
            if tree := shared_tree(formulas):
                fills = formulas[0].fill_note(results[0].gaps)
                lines = [f"Recommended: this tree for {target}", *text_lines(tree), SHARED_TREE]
                lines += [fills] * bool(fills)
            else:
                blocks, lines = dict(map(_class_lines, results)) | blocks, [meaning(formulas)]
            for title, block in blocks.items():
                lines += ["", title, *(f"  {line}" for line in block if line)]
            if model.stop_reason_ == "interrupted":
                lines += [
                    "",
                    "The search was interrupted; these are the formulas found until then.",
                ]
            print("\n".join(printable(line.rstrip()) for line in lines))
            for label, part in model.estimators_.items() if outputs.whole_fronts else ():
                own = replace(report(part), whole_front=True).to_text()
                print(f"\n{printable(repr(label))} against the rest, on its own\n{own}")


def _class_lines(result: Result) -> tuple[str, list[str]]:
    formula = result.formula
    assert formula.outcome
    drawn = formula.kind.lines(formula)
    said = [*result.sentences, result.accuracy, *result.caveats, formula.fill_note(result.gaps)]
    model = f"this {formula.kind.noun}" if drawn else f"{result.left_side} = {formula.shown.text}"
    return f"Class {formula.outcome.positive!r}: {model}", [*drawn, *formula.shown.lines, *said]
