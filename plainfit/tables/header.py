"""The header: the row that best fits the body of a table."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from plainfit.errors import Option, PlainfitError, Sentence
from plainfit.tables.body import Body, Row
from plainfit.tables.numbers import Cell, cell_text, read_number
from plainfit.tables.options import Options

# What a title or a row of units holds more often than a name does: dates, labels and symbols.
_UNLIKE_A_NAME = re.compile(r"^\d+\b|\b(19|20)\d\d\b|[:=]|^[\[(%°]|^([kcm]?m|m?s|[km]g)(/|$)")
_MOST_UNIT_ROWS, _FEWEST_ANSWERS = 8, 8


def find_header(head: Sequence[Row], body: Body) -> Row | None:
    """Of equals the upper wins, since aliases lie below names; but of comments, the lower."""
    above = [row for row in head if row.line <= body.rows[0].line]
    best, most = None, len(body.used) / 2
    for row, below in zip(above[::-1], [None, *above[::-1]], strict=False):
        ended = below and below.apart and not body.spaced and body.numeric
        if best and (ended or row.is_comment > best.is_comment):
            break
        like_data = len(body.misfits(row)) <= len(row.numbers) * body.recurs(row)
        if body.numeric and like_data and not row.counts_up():
            continue
        fit = _fit(row, body)
        if fit > most or (fit == most and not row.is_comment and (best or not ended)):
            best, most = row, fit if body.numeric else most
    return best


def _fit(row: Row, body: Body) -> float:
    """About the number of columns to which the row gives a name of their own."""
    names = [cell_text(cell) for cell in header_cells(row, body)]
    if row.is_comment and row.reach and len(names) != body.width:
        return 0
    number, seen, tenths = 7 if row.counts_up() else 5, {""}, 0
    for at, name in enumerate(names):
        if at not in body.used:
            tenths -= (10 if row.reach else 2) * bool(name)
        elif name in seen:
            tenths += 5 if name else 6 * (at == min(body.used))
        else:
            tenths += number if read_number(name) else 9 if _UNLIKE_A_NAME.search(name) else 10
        seen.add(name)
    return tenths / 10


def header_cells(row: Row, body: Body) -> list[Cell]:
    """Each name over its column, without the sign that marks a header as a comment."""
    first, *rest = cells = list(row.cells)
    if row.is_comment and (row.reach or not rest) and body.width > 1:
        numbered = len(cells) == body.width and body.rows[0].cells[0] == "1"
        words = re.split(r"[\s,;]+", " ".join(row.filled.values()).lstrip("# "))
        return cells if numbered or (len(words) != body.width and not row.reach) else [*words]
    if row.reach and len(rest) == body.width and re.fullmatch(r"\W+|\w+:", str(first)):
        return rest
    if re.match(r"#+ ?(?!of )\w", str(first)) and not any(str(c).startswith("#") for c in rest):
        cells[0] = str(first).lstrip("# ")
    return ["", *cells] if has_row_names(row, body) else cells


def has_row_names(header: Row, body: Body) -> bool:
    """R writes no cell over the names of the rows, which are whole numbers or text."""
    if header.is_comment or not 1 < header.length == body.width - 1:
        return False
    names = {row.filled.get(0, "") for row in body.rows}
    return len(names) == len(body.rows) and all(n.isdigit() or not read_number(n) for n in names)


def unit_rows(below: Sequence[Row], body: Body) -> list[Row]:
    """The first rows, if they have words over the numbers and nothing that looks like data."""

    def is_units(row: Row) -> bool:
        words = body.misfits(row)
        several = len(set(words)) > max(1, len(row.numbers))
        alone = not row.numbers and 0 < len(words) == len(row.words)
        signs = all(re.fullmatch(r"-|[-=_+ ]{4,}|[\[(]\D.*", text) for text in row.filled.values())
        return (several or alone or signs) and not body.recurs(row)

    return list(takewhile(is_units, below[:-1][:_MOST_UNIT_ROWS]))


def is_second_header(header: Row, row: Row, below: Sequence[Row]) -> bool:
    """A survey's questions or choices: no number, and several cells unlike all those below."""
    if row.numbers or len(row.words) < 2 or len(below) < _FEWEST_ANSWERS:
        return False
    unlike, alike, lacking = 0, 0, False
    for at in range(max(len(header.cells), len(row.cells))):
        cells = [other.filled[at] for other in below if at in other.filled]
        counted = bool(cells) and all(re.search(r"\d", cell) for cell in cells)
        if at not in row.words:
            lacking |= counted and len(cells) == len(below)
        elif at not in header.filled or (counted and not re.search(r"\d", row.words[at])):
            unlike += 1
        elif 1 < len(set(cells)) <= len(cells) / 2:  # A choice among a few answers.
            unlike, alike = (unlike, alike + 1) if row.words[at] in cells else (unlike + 1, alike)
    return unlike + lacking > max(alike, 1)


def column_names(header: Sequence[Cell], options: Options, notes: list[str]) -> list[str]:
    """A name of its own for each column."""
    if options.names and len(options.names) != len(header):
        raise PlainfitError(
            f"{options.name} has {len(header)} columns; give as many in the option ",
            Option("names"),
            f", not {len(options.names)}.",
        )
    written = [re.sub(r"\s*\n\s*", " ", cell_text(cell)) for cell in options.names or header]
    taken = set(written)
    copies: Counter[str] = Counter()
    places: dict[str, int] = {}
    for place, text in enumerate(written, 1):
        name = stem = text or f"column_{place}"
        while name in places or (name != text and name in taken):
            copies[stem] += 1
            name = f"{stem}_{copies[stem] + 1}"
        if text and name != text:
            notes.append(
                Sentence(
                    f"The header of {options.name} has {text!r} in columns {places[text]} and "
                    f"{place}, so the later is called {name!r}; to choose others, use the option ",
                    Option("names"),
                    ".",
                )
            )
        places[name] = place
    return list(places)
