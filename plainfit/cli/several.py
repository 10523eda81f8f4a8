"""What `plainfit fit` prints and writes for three classes or more."""

import json
from pathlib import Path
from typing import NamedTuple

from plainfit.cli import files, saving
from plainfit.cli.intake import read_for_formulas
from plainfit.cli.report import Report, section_lines
from plainfit.cli.terminal import printable, say
from plainfit.estimators.classifier import SymbolicClassifier
from plainfit.formula.exports.several import MEANING
from plainfit.formula.several import shares
from plainfit.problem.verdicts import Verdicts
from plainfit.report.document import to_html
from plainfit.report.several import verdict_section
from plainfit.tables.names import match_name


class Outputs(NamedTuple):
    paths: list[Path]
    dialect: str | None
    html: Path | None
    as_json: bool


def finish_several(
    model: SymbolicClassifier,
    reports: dict[str, Report],
    outputs: Outputs,
    test: Path | None,
    reading: files.Reading,
) -> None:
    results = [report.result for report in reports.values()]
    formulas = [result.formula for result in results]
    scores, sections = {"validation": model.confusion_}, [verdict_section(model.confusion_)]
    try:  # Files first, since a closed pipe ends the program; and the result even if they fail.
        for path in outputs.paths:
            if saving.is_workbook(path):
                model.report(path)
            else:
                text = saving.format_of(path, outputs.dialect).render_several(formulas)
                path.write_text(text, encoding="utf-8")
            say(f"Saved the {len(formulas)} recommended formulas as {path}.")
        if test:
            table, inputs = read_for_formulas(test, reading, formulas, results[0].target)
            y = table[match_name(results[0].target, table.columns)]
            chances = shares(formulas, inputs)
            scores["test"] = Verdicts.of(model.confusion_.names, y, chances)
            sections.append(verdict_section(scores["test"], f"the rows of {test.name}"))
        if outputs.html:
            outputs.html.write_text(to_html(*results, sections=sections), encoding="utf-8")
            say(f"Wrote the report {outputs.html}.")
    finally:
        if outputs.as_json:
            each = {label: json.loads(report.to_json()) for label, report in reports.items()}
            whole = {f"{kind}_accuracy": v.accuracy for kind, v in scores.items() if v.rows}
            print(json.dumps({**whole, "classes": each}, indent=2))
        else:
            lines = [
                MEANING,
                *(f"  {label!r}: {r.result.formula.shown.text}" for label, r in reports.items()),
            ]
            for section in sections:
                lines += ["", f"{section.title}:", *(f"  {x}" for x in section_lines(section))]
            print("\n".join(printable(line.rstrip()) for line in lines))
            for label, report in reports.items():
                print(f"\nClass {label!r}\n{report.to_text()}")
