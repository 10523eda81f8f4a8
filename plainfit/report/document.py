"""A result as one HTML file."""

from plainfit.problem.scores import Scores
from plainfit.report import charts, page
from plainfit.report.result import Result, score_range, score_text
from plainfit.report.sentences import figure


def to_html(result: Result) -> str:
    title = f"A formula for {result.target}"
    models: dict[str, Scores] = {
        "This formula": result.shown,
        result.measures.linear: result.linear,
        "Gradient boosting": result.boosting,
    }
    rows = (
        [name, score_text(s.validation_r2), score_range(s), figure(s.typical_error, 3)]
        for name, s in models.items()
    )
    head = ["Model", result.measures.score, "95% interval", result.measures.error]
    curves = [charts.Plot(e.variable, e.values, {"formula": e.predictions}) for e in result.effects]
    blocks = [
        page.heading(title),
        page.formula(result.formula),
        *map(page.paragraph, [*result.sentences, result.accuracy, result.method]),
        page.table(head, rows),
        charts.plots(curves),
        *(page.paragraph(caveat, "note") for caveat in result.caveats),
    ]
    return page.page(title, blocks)
