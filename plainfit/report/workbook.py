"""A formula as a workbook that predicts for the rows typed or pasted into it."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import pairwise
from typing import Any

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from plainfit.formula import Formula
from plainfit.formula.notation import FRACTION, PERCENT, Notation
from plainfit.formula.render import number_text
from plainfit.formula.spread import Spread
from plainfit.formula.tree import Equals, Missing, Node, Variable, walk
from plainfit.report.result import Result
from plainfit.report.sentences import figure

MIME = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
ROWS, LEVEL = 500, 0.9
_BOLD, _WRAPPED = Font(bold=True), Alignment(wrap_text=True, vertical="top")


def to_workbook(result: Result) -> bytes:
    """The bytes of an .xlsx file."""
    book, formula = Workbook(), result.formula
    sheet, about, inputs = book.active, book.create_sheet("About"), book.create_sheet("Inputs")
    sheet.title = "Predict"
    # A formula with no input still needs a cell that tells a row from a blank one.
    sources = list(dict.fromkeys(formula.sources.values())) or ["Row"]
    letters = {source: get_column_letter(at) for at, source in enumerate(sources, 1)}
    outputs = _outputs(result, letters)
    for column, title in enumerate([*sources, *outputs], 1):
        cell = _text(sheet.cell(1, column), title)
        cell.font, cell.alignment = _BOLD, _WRAPPED
        cell.fill = _fill("FFF2CC" if column <= len(sources) else "D9EAE7")
        sheet.column_dimensions[cell.column_letter].width = min(max(len(title) + 3, 13), 30)
    for column, template in enumerate(outputs.values(), len(sources) + 1):
        for row in range(2, ROWS + 2):
            cell = sheet.cell(row, column, template.replace(_ROW, str(row)))
            cell.number_format = _number_format(result)
    flags = get_column_letter(len(sources) + len(outputs))
    sheet.column_dimensions[flags].width = 45
    sheet.conditional_formatting.add(
        f"{flags}2:{flags}{ROWS + 1}", FormulaRule(formula=[f'{flags}2<>""'], fill=_fill("FCE0C8"))
    )
    sheet.freeze_panes = "A2"
    _describe_inputs(formula, letters, sheet, inputs)
    about.column_dimensions["A"].width = 110
    for row, line in enumerate(filter(None, _about(result)), 1):
        _text(about.cell(row, 1), line).alignment = _WRAPPED
    about["A1"].font = _BOLD
    book.save(stream := BytesIO())
    return stream.getvalue()


_ROW = "987654321"  # stands for the row's number in a template


def _outputs(result: Result, letters: dict[str, str]) -> dict[str, str]:
    formula = result.formula
    cells = {source: f"${letter}{_ROW}" for source, letter in letters.items()}
    value = f"${get_column_letter(len(cells) + 1)}{_ROW}"
    blank = f"COUNTA($A{_ROW}:{list(cells.values())[-1]})=0"
    outputs = {f"Predicted {result.target}": f'=IF({blank},"",{formula.to_excel(cells)[1:]})'}
    if spread := formula.spread:
        for name, miss in zip(("low", "high"), spread.reach(LEVEL), strict=True):
            end = f"{value}+({_number(miss)})*{_scale(spread, value)}"
            end = end if spread.floor is None else f"MAX({end},{_number(spread.floor)})"
            outputs[f"{LEVEL:.0%} interval, {name}"] = f'=IF(ISNUMBER({value}),{end},"")'
    flags = "&".join(_flags(formula, cells, letters)) or '""'
    return outputs | {"Check": f'=IF({blank},"",TRIM({flags}))'}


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

    for name, seen in formula.columns.items():
        source = formula.sources[name]
        said, cell = f"{letters[source]}$1&", cells[source]
        if seen.low is not None and seen.high is not None:
            number = read(Variable(name))
            new = f"OR({number}<{_number(seen.low)},{number}>{_number(seen.high)})"
            problem = f'IF({new},{said}" is outside the range seen. ","")'
        elif seen.levels and source == name:
            known = f"Inputs!${letters[source]}$4:${letters[source]}${len(seen.levels) + 3}"
            named = [f"{read(leaf)}=1" for leaf in _levels(formula, name)]
            new = f"NOT(OR({','.join([f'SUMPRODUCT(--EXACT(TRIM({cell}),{known}))>0', *named])}))"
            problem = f'IF({new},{said}" is a value not seen. ","")'
        else:
            continue
        gap = f'IF({read(Missing(name))}=1,{said}" is blank. ",{problem})'
        yield f'IFERROR({gap},{said}" cannot be read. ")'


def _levels(formula: Formula, name: str) -> list[Equals]:
    return list(
        dict.fromkeys(n for n in walk(formula.tree) if type(n) is Equals and n.name == name)
    )


def _describe_inputs(formula: Formula, letters: dict[str, str], sheet: Any, inputs: Any) -> None:
    """Each in the same column as on the first sheet, with any list that it is chosen from."""
    for name, seen in formula.columns.items():
        source, notation = formula.sources[name], seen.notation or Notation()
        letter, levels, style = letters[source], list[str](), "General"
        if notation.kind == "date":
            hint, style = "A date.", "yyyy-mm-dd"
        elif seen.low is not None and seen.high is not None:
            unit = "%" * (PERCENT in notation.swaps)
            hint = (
                f"A number. Seen from {figure(seen.low, 6)}{unit} to {figure(seen.high, 6)}{unit}."
            )
            style = "0.0#%" if {PERCENT, FRACTION} & set(notation.swaps) else style
        else:
            levels = list(seen.levels) or [leaf.level for leaf in _levels(formula, name)]
            hint, style = "One of the list." if seen.levels else "Any text.", "@"
        _text(inputs[f"{letter}1"], source).font = _BOLD
        _text(inputs[f"{letter}2"], hint).alignment = _WRAPPED
        inputs.column_dimensions[letter].width = 24
        for row, level in enumerate(levels, 4):
            _text(inputs[f"{letter}{row}"], level)
        rule = DataValidation(allow_blank=True, showInputMessage=True, prompt=hint)
        if levels:
            rule.type, rule.formula1 = "list", f"Inputs!${letter}$4:${letter}${len(levels) + 3}"
        rule.add(f"{letter}2:{letter}{ROWS + 1}")
        if not any(f"{letter}2" in other for other in sheet.data_validations.dataValidation):
            sheet.add_data_validation(rule)
        for row in range(2, ROWS + 2):
            sheet[f"{letter}{row}"].number_format = style


def _about(result: Result) -> Sequence[str]:
    return [
        f"{result.target} = {result.formula}",
        result.formula.fill_note(),
        "On the sheet Predict, type or paste one case to a row, under the yellow headings. "
        f"For more than {ROWS} rows, copy the last one down.",
        *result.sentences,
        result.accuracy,
        result.method,
        *result.caveats,
    ]


def _number_format(result: Result) -> str:
    """Three digits of a usual prediction."""
    usual = sorted(map(abs, result.predicted))[len(result.predicted) // 2]
    decimals = next((d for d in range(7) if usual * 10**d >= 100), None)
    return "General" if decimals is None else f"#,##0{'.' * bool(decimals)}{'0' * decimals}"


def _number(value: float) -> str:
    return number_text(value).upper()


def _text(cell: Any, text: str) -> Any:
    """Text stays text, even if it starts with an equals sign."""
    cell.value = ILLEGAL_CHARACTERS_RE.sub("\ufffd", text)
    cell.data_type, cell.quotePrefix = "s", text.startswith(("=", "+", "-", "@"))
    return cell


def _fill(colour: str) -> Any:
    return PatternFill("solid", start_color=colour, end_color=colour)
