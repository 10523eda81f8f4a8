"""The formulas of three classes or more in one export, with each probability and the class."""

import json
from collections.abc import Sequence

from plainfit.formula.exports.classes import excel_names, excel_probability
from plainfit.formula.exports.dialects import DIALECTS
from plainfit.formula.exports.excel_cells import Arrays
from plainfit.formula.exports.infix import identifiers
from plainfit.formula.exports.json_format import to_json
from plainfit.formula.exports.to_excel import cell_key, default_cells, letters, to_excel
from plainfit.formula.exports.to_python import to_python
from plainfit.formula.exports.to_sql import choose_dialect, to_sql
from plainfit.formula.exports.versioned import write_document
from plainfit.formula.expression import Expression
from plainfit.formula.sums import joined

VERSION = 2  # It added the classes' weights.

Formulas = Sequence[Expression]


def class_weights(formulas: Formulas) -> list[float] | None:
    """What each probability is multiplied by before the largest is taken. None if all alike."""
    if len({*(weights := _given_weights(formulas))}) < 2:
        return None
    # Cards tie, as in 3*0.1 and 0.3. The first class must win, however a program rounds.
    step = 1e-9 * any(each.outcome and each.outcome.risks for each in formulas)
    return [float(f"{weight * (1 - step * at):.13g}") for at, weight in enumerate(weights)]


def _given_weights(formulas: Formulas) -> list[float]:
    outcomes = [each.outcome for each in formulas if each.outcome]
    return [1.0 if each.weight is None else each.weight for each in outcomes]


def meaning(formulas: Formulas) -> str:
    start = (
        "Each class has a formula against the rest. Their probabilities are scaled to add up to 1"
    )
    if not class_weights(formulas):
        return f"{start}, and the likeliest class is predicted."
    weights = ", ".join(f"{weight:g}" for weight in _given_weights(formulas))
    return (
        f"{start}. The predicted class has the largest probability times weight, and the weights "
        f"are {weights}, in the order of the classes."
    )


def names_of(formulas: Formulas) -> list[str]:
    return [each.outcome.positive for each in formulas if each.outcome]


def together(formulas: Formulas) -> Expression:
    """Reads every column that any of them does."""
    columns = {name: seen for each in formulas for name, seen in each.columns.items()}
    return Expression(joined("+", [each.tree for each in formulas]), columns)


def as_json(formulas: Formulas) -> str:
    documents = [json.loads(to_json(each)) for each in formulas]
    return write_document("classes", VERSION, {"formulas": documents})


def as_python(formulas: Formulas) -> str:
    parts = [to_python(each, f"class_{at}") for at, each in enumerate(formulas)]
    listed = "".join(
        f"        {name!r}: class_{at}_probability(row),\n"
        for at, name in enumerate(names_of(formulas))
    )
    weights = dict(zip(names_of(formulas), class_weights(formulas) or (), strict=False))
    score = f"lambda name: each[name] * {weights!r}[name]" if weights else "each.get"
    return "\n\n".join([parts[0], *(p.removeprefix("import math\n\n\n") for p in parts[1:])]) + (
        f'''

def against_rest(row):
    return {{
{listed}    }}


def predict_probability(row):
    """By class. They are scaled to add up to 1."""
    each = against_rest(row)
    return {{name: chance / sum(each.values()) for name, chance in each.items()}}


def predict_class(row):
    """None where a formula is undefined."""
    each = against_rest(row)
    return None if math.isnan(sum(each.values())) else max(each, key={score})
'''
    )


def as_sql(formulas: Formulas, dialect: str | None = None) -> str:
    """A whole query, since each probability is used several times."""
    chosen, names = choose_dialect(together(formulas), dialect), names_of(formulas)
    dialect = dialect or ("sqlite" if chosen is DIALECTS["sqlite"] else None)
    # Databases cut long names short, and some take no notice of case.
    stems = [f"probability_{at}_{name[:20]}" for at, name in enumerate(names, 1)]
    titles = map(chosen.name, identifiers(stems, ()).values())
    own = [f"against_rest_{at}" for at in range(1, len(names) + 1)]
    total, scores = " + ".join(own), own
    if weights := class_weights(formulas):
        scores = [f"{each}*{weight!r}" for each, weight in zip(own, weights, strict=True)]
    cases = [f"WHEN {total} IS NULL THEN NULL"]
    for at, name in enumerate(names[:-1]):
        beats = " AND ".join(f"{scores[at]} >= {other}" for other in scores[at + 1 :])
        cases.append(f"WHEN {beats} THEN {chosen.string(name)}")
    outer = [f"{each}/({total}) AS {title}" for each, title in zip(own, titles, strict=True)]
    outer.append(f"CASE {' '.join(cases)} ELSE {chosen.string(names[-1])} END AS predicted_class")
    inner = [
        f"CAST({to_sql(formula, dialect, 'probability')} AS {chosen.double}) AS {each}"
        for formula, each in zip(formulas, own, strict=True)
    ]
    return (
        f"-- For {chosen.label}; put your table's name for your_table.\n-- {meaning(formulas)}\n"
        + ",\n  ".join(["SELECT scored.*", *outer])
        + ",\n  ".join(["\nFROM (SELECT given.*", *inner])
        + "\n  FROM your_table AS given) AS scored\n"
    )


def excel_prediction(formulas: Formulas, cells: Sequence[str]) -> dict[str, str]:
    """By their headings, from cells side by side that hold each probability against the rest."""
    every, names = f"{cells[0]}:{cells[-1]}", names_of(formulas)
    texts = excel_names(names)
    shares = {
        f"Probability of {name!r}": f"{cell}/SUM({every})"
        for name, cell in zip(names, cells, strict=True)
    }
    place = f"MATCH(MAX({every}),{every},0)"
    if weights := class_weights(formulas):  # Inside SUMPRODUCT, a product is taken cell by cell.
        scores = f"{every}*{{{','.join(map(repr, weights)).upper()}}}"
        place = f"SUMPRODUCT(MATCH(MAX({scores}),{scores},0))"
    return shares | {"Predicted class": f"CHOOSE({place},{texts})"}


def excel_against_rest(
    formulas: Formulas, cells: dict[str, str], arrays: Arrays | None = None
) -> dict[str, str]:
    return {
        f"{each.outcome.positive!r} against the rest": excel_probability(
            each.outcome, to_excel(each, cells, arrays=arrays)[1:]
        )
        for each in formulas
        if each.outcome
    }


def as_excel(formulas: Formulas) -> str:
    """What to put in each cell of one row."""
    sources = dict.fromkeys((whole := together(formulas)).sources.values())
    free = [f"{letters(len(sources) + at)}2" for at in range(2 * len(formulas) + 1)]
    own = excel_against_rest(formulas, default_cells(sources))
    outputs = own | excel_prediction(formulas, free[: len(own)])
    lines = [
        f"{cell}, {title}:\n={text}\n"
        for cell, (title, text) in zip(free, outputs.items(), strict=True)
    ]
    return "\n".join([*cell_key(whole), "", *lines])
