"""A formula as a workbook that predicts for the rows typed or pasted into it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from io import BytesIO
from itertools import chain, pairwise
from typing import Any

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from plainfit.errors import anonymous
from plainfit.formula import Formula
from plainfit.formula.exports import multiclass
from plainfit.formula.exports.classes import excel_class, excel_probability
from plainfit.formula.exports.excel_cells import Arrays
from plainfit.formula.exports.to_excel import to_excel
from plainfit.formula.notation import FRACTION, PERCENT, Notation
from plainfit.formula.render import number_text
from plainfit.formula.spread import Spread
from plainfit.formula.tree import Equals, Lookup, Missing, Node, Variable, unfold
from plainfit.problem.scores import Assessment
from plainfit.report.result import LEVEL, Result, Section

ROWS = 500
_MOST_TESTS = 50  # so that they fit a cell
_ROW = "999999999"  # stands for the row's number in a reference
_BOLD, _WRAPPED = Font(bold=True), Alignment(wrap_text=True, vertical="top")


def to_workbook(*results: Result, sections: Sequence[Section] = ()) -> bytes:
    """The bytes of an .xlsx file, for one formula or for one for each class."""
    result, formulas = results[0], [each.formula for each in results]
    # One formula that reads every input, that of the interval's width among them.
    whole = multiclass.together([*formulas, *filter(None, [result.formula.width])])
    result = replace(result, shown=Assessment(Formula(whole.tree, whole.columns), train_r2=0))
    book, formula = Workbook(), result.formula
    sheet, about, inputs = book.active, book.create_sheet("About"), book.create_sheet("Inputs")
    sheet.title = "Predict"
    # A formula with no input still needs a cell that tells a row from a blank one.
    sources = list(dict.fromkeys(formula.sources.values())) or ["Row"]
    letters = {source: get_column_letter(at) for at, source in enumerate(sources, 1)}
    cells = {source: f"${letter}{_ROW}" for source, letter in letters.items()}
    flags = list(_flags(formula, cells, letters))
    blank = f'IFERROR(TRIM({"&".join(cells.values())})="",FALSE())'
    tables = _Tables(book, formulas)
    outputs = (
        _class_outputs(formulas, cells, blank, tables)
        if results[1:]
        else _outputs(results[0], cells, blank, tables)
    )
    outputs |= _checks(len(cells), len(outputs), flags, blank, len(results))
    check = len(sources) + len(outputs) - len(flags)
    for column, title in enumerate([*sources, *outputs], 1):
        cell = _text(sheet.cell(1, column), title)
        cell.font, cell.alignment = _BOLD, _WRAPPED
        cell.fill = _fill("FFF2CC" if column <= len(sources) else "D9EAE7")
        sheet.column_dimensions[cell.column_letter].width = min(max(len(title) + 3, 13), 30)
        sheet.column_dimensions[cell.column_letter].hidden = column > check
    style = "0.000" if results[1:] else _number_format(results[0])
    for column, template in enumerate(outputs.values(), len(sources) + 1):
        pieces = re.split(rf"(?<=\$[A-Z]){_ROW}|(?<=\$[A-Z]{{2}}){_ROW}", f"={template}")
        for row in range(2, ROWS + 2):
            sheet.cell(row, column, str(row).join(pieces)).number_format = style
    said = get_column_letter(check)
    sheet.column_dimensions[said].width = 45
    sheet.conditional_formatting.add(
        f"{said}2:{said}{ROWS + 1}", FormulaRule(formula=[f'{said}2<>""'], fill=_fill("FCE0C8"))
    )
    sheet.freeze_panes = "A2"
    labels = {name: text for each in formulas for name, text in each.labels.columns.items()}
    _describe_inputs(result, letters, labels, sheet, inputs)
    about.column_dimensions["A"].width = 110
    lines = [formulas[0].labels.title]
    lines += [
        multiclass.meaning(formulas) if results[1:] else "",
        *(each.text for each in sections),
    ]
    for row, line in enumerate(filter(None, chain(lines, *map(_about, results))), 1):
        _text(about.cell(row, 1), line).alignment = _WRAPPED
    about["A1"].font = _BOLD
    book.save(stream := BytesIO())
    return stream.getvalue()


class _Tables(Arrays):
    """Each lookup's values on a sheet that people can edit, and its keys on a hidden one."""

    def __init__(self, book: Any, formulas: Sequence[Formula]) -> None:
        self._ranges: dict[Lookup, str] = {}
        self._lists = 0
        tables = [(each.outcome, table) for each in formulas for table in each.shown.tables]
        if not tables:
            return
        sheet, self._keys = book.create_sheet("Tables", 1), book.create_sheet("Keys")
        self._keys.sheet_state = "hidden"
        for outcome, table in tables:
            if table.lookup in self._ranges:
                continue
            left, right = (get_column_letter(3 * len(self._ranges) + at) for at in (1, 2))
            name, title = table.head
            title += f" for {outcome.positive!r}" if outcome and formulas[1:] else ""
            for letter, text in (left, name), (right, title):
                _text(sheet[f"{letter}1"], text).font = _BOLD
                sheet.column_dimensions[letter].width = min(max(len(text) + 3, 20), 40)
            for row, pair in enumerate(zip(table.labels, table.lookup.values, strict=True), 2):
                _text(sheet[f"{left}{row}"], pair[0]).alignment = _WRAPPED
                sheet[f"{right}{row}"] = pair[1]
            self._ranges[table.lookup] = f"Tables!${right}$2:${right}${len(table.labels) + 1}"

    def values(self, lookup: Lookup) -> str:
        return self._ranges[lookup]

    def keys(self, items: Sequence[str | float]) -> str:
        self._lists += 1
        for row, item in enumerate(items, 1):
            cell = self._keys.cell(row, self._lists, item)
            if isinstance(item, str):
                _text(cell, item)
        letter = get_column_letter(self._lists)
        return f"Keys!${letter}$1:${letter}${len(items)}"


def _class_outputs(
    formulas: list[Formula], cells: dict[str, str], blank: str, tables: Arrays
) -> dict[str, str]:
    own = [f"${get_column_letter(len(cells) + at)}{_ROW}" for at in range(1, len(formulas) + 1)]
    outputs = multiclass.excel_against_rest(formulas, cells, tables) | multiclass.excel_prediction(
        formulas, own
    )
    return {name: f'IF({blank},"",{text})' for name, text in outputs.items()}


def _outputs(result: Result, cells: dict[str, str], blank: str, tables: Arrays) -> dict[str, str]:
    """By their headings."""
    formula, spread = result.formula, result.formula.spread
    value = f"${get_column_letter(len(cells) + 1)}{_ROW}"
    text = to_excel(formula, cells, arrays=tables)[1:]
    outputs = {f"Predicted {result.left_side}": f'IF({blank},"",{text})'}
    if outcome := formula.outcome:
        chance = f"${get_column_letter(len(cells) + 2)}{_ROW}"
        for name, text in (
            (f"Probability that {outcome.event}", excel_probability(outcome, value)),
            ("Predicted class", excel_class(outcome, chance)),
        ):
            outputs[name] = f'IF(ISNUMBER({value}),{text},"")'
    if spread:
        scale = _scale(spread, value) + (
            f"*({formula.width.to_excel(cells)[1:]})" if formula.width else ""
        )
        for name, miss in zip(("low", "high"), spread.reach(LEVEL), strict=True):
            end = f"{value}+({_number(miss)})*{scale}"
            end = f"INT({end}+0.5)" if spread.whole else end
            for function, bound in (("MAX", spread.floor), ("MIN", spread.ceiling)):
                end = end if bound is None else f"{function}({end},{_number(bound)})"
            outputs[f"{LEVEL:.0%} interval, {name}"] = f'IF(ISNUMBER({value}),{end},"")'
    return outputs


def _checks(inputs: int, outputs: int, flags: list[str], blank: str, values: int) -> dict[str, str]:
    """Each flag gets a cell of its own, since a cell's length is limited."""
    first = inputs + outputs + 2
    value = "&".join(f"${get_column_letter(inputs + at + 1)}{_ROW}" for at in range(values))
    said = [f"${get_column_letter(first + at)}{_ROW}" for at in range(len(flags))]
    undefined = f'IF(ISERROR({value}),"The formula has no value here.","")'
    check = {"Check": f"TRIM({'&'.join([*said, undefined])})"}
    return check | {f"Check {at}": f'IF({blank},"",{flag})' for at, flag in enumerate(flags, 1)}


def _scale(spread: Spread, value: str) -> str:
    parts = [_number(spread.scales[0])]
    for (start, before), (end, after) in pairwise(zip(spread.values, spread.scales, strict=True)):
        along = f"({value}-({_number(start)}))/{_number(end - start)}"
        parts.append(f"({_number(after - before)})*MEDIAN(0,{along},1)")
    return f"({'+'.join(parts)})"


def _flags(formula: Formula, cells: dict[str, str], letters: dict[str, str]) -> Iterator[str]:
    """Each reads its cell just as the formula does."""

    def read(node: Node) -> str:
        return Formula(node, formula.columns).to_excel(cells)[1:]

    told = set()
    for name, seen in formula.columns.items():
        source = formula.sources[name]
        said, cell = f"{letters[source]}$1&", cells[source]
        if seen.low is not None and seen.high is not None:
            number = read(Variable(name))
            new = f"OR({number}<{_number(seen.low)},{number}>{_number(seen.high)})"
            problem = f'IF({new},{said}" is outside the range seen. ","")'
        elif seen.levels and source == name:
            known = f"Inputs!${letters[source]}$4:${letters[source]}${len(seen.levels) + 3}"
            trimmed = (seen.notation or Notation()).trimmed
            pair = f"TRIM({cell}),TRIM({known})" if trimmed else f"{cell},{known}"
            # Only a code, or a level that the list lacks, needs a test of its own.
            coded = (seen.notation or Notation()).kind == "code"
            others = [n for n in _levels(formula, name) if coded or n.level not in seen.levels]
            tests = [f"SUMPRODUCT(--EXACT({pair}))", *map(read, others[:_MOST_TESTS])]
            problem = f'IF({"+".join(tests)}=0,{said}" is not among the values seen. ","")'
        elif seen.levels:
            tests = [read(Equals(name, level)) for level in seen.levels]
            part = (seen.notation or Notation()).part
            problem = f'IF({"+".join(tests)}=0,{said}" is in a {part} not seen. ","")'
        else:
            problem = '""'
        blank, unread = f'{said}" is blank. "', f'{said}" cannot be read. "'
        if source in told:  # A date has several parts, and is one cell.
            blank = unread = '""'
        told.add(source)
        yield f"IFERROR(IF({read(Missing(name))}=1,{blank},{problem}),{unread})"


def _levels(formula: Formula, name: str) -> list[Equals]:
    return list(
        dict.fromkeys(n for n in unfold(formula.tree) if type(n) is Equals and n.name == name)
    )


def _describe_inputs(
    result: Result, letters: dict[str, str], labels: dict[str, str], sheet: Any, inputs: Any
) -> None:
    """Each in the same column as on the first sheet, with any list that it is chosen from."""
    formula = result.formula
    for name, seen in formula.columns.items():
        source, notation = formula.sources[name], seen.notation or Notation()
        letter, levels, style = letters[source], list[str](), "General"
        if notation.kind == "date":
            hint, style = _date_hint(formula, source)
        elif seen.low is not None and seen.high is not None:
            hint = f"A number. Seen from {result.seen[name]}."
            style = "0.0#%" if {PERCENT, FRACTION} & set(notation.swaps) else style
        else:
            levels = list(seen.levels) or [leaf.level for leaf in _levels(formula, name)]
            hint, style = "One of the list." if seen.levels else "Any text.", "@"
        hint = f"{labels[source].lstrip('; ')}. {hint}" if source in labels else hint
        _text(inputs[f"{letter}1"], source).font = _BOLD
        _text(inputs[f"{letter}2"], hint).alignment = _WRAPPED
        inputs.column_dimensions[letter].width = 24
        for row, level in enumerate(levels, 4):
            _text(inputs[f"{letter}{row}"], level)
        prompt = ILLEGAL_CHARACTERS_RE.sub("", hint)[:255]  # Excel's limit
        rule = DataValidation(allow_blank=True, showInputMessage=True, prompt=prompt)
        if levels:
            rule.type, rule.formula1 = "list", f"Inputs!${letter}$4:${letter}${len(levels) + 3}"
        rule.add(f"{letter}2:{letter}{ROWS + 1}")
        if not any(f"{letter}2" in other for other in sheet.data_validations.dataValidation):
            sheet.add_data_validation(rule)
        for row in range(2, ROWS + 2):
            sheet[f"{letter}{row}"].number_format = style


def _date_hint(formula: Formula, source: str) -> tuple[str, str]:
    """What to type, and the cell's format."""
    read = [n for n in map(formula.notation, formula.variables) if n and n.source == source]
    if read[0].order == "clock":
        clock = read[0].part == "hour"
        return ("A time of day.", "hh:mm") if clock else ("A duration, as 1:30:00.", "[h]:mm:ss")
    timed = any(notation.part == "hour" for notation in read)
    return ("A date and time.", "yyyy-mm-dd hh:mm") if timed else ("A date.", "yyyy-mm-dd")


def _about(result: Result) -> Sequence[str]:
    return [
        f"{result.left_side} = {result.formula.shown.text}",
        "The sheet Tables holds the values of each lookup." * bool(result.formula.shown.tables),
        result.formula.shown.limit_note,
        *result.formula.kind.lines(result.formula),
        *(": ".join(row) for row in result.formula.legend.rows),
        result.formula.fill_note(),
        "On the sheet Predict, type or paste one case to a row, under the yellow headings. "
        f"For more than {ROWS} rows, copy the last one down.",
        *result.sentences,
        result.formula.kind.meaning(result.formula),
        result.accuracy,
        result.method,
        *map(anonymous, result.caveats),
    ]


def _number_format(result: Result) -> str:
    """Three digits of a usual prediction."""
    if result.formula.outcome:
        return "General" if result.formula.is_card else "0.000"
    usual = sorted(map(abs, result.predicted))[len(result.predicted) // 2]
    decimals = next((d for d in range(7) if usual * 10**d >= 100), None)
    if decimals is None:
        return "0.00E+00" if usual else "0.000"
    return f"#,##0{'.' * bool(decimals)}{'0' * decimals}"


def _number(value: float) -> str:
    return number_text(value).upper()


def _text(cell: Any, text: str) -> Any:
    """Text stays text, even if it starts with an equals sign."""
    cell.value = ILLEGAL_CHARACTERS_RE.sub("\ufffd", text)
    cell.data_type, cell.quotePrefix = "s", text.startswith(("=", "+", "-", "@"))
    return cell


def _fill(colour: str) -> Any:
    return PatternFill("solid", start_color=colour, end_color=colour)
