"""A formula's leaves in a spreadsheet, whose cells may hold values or the file's own text."""

import re

from plainfit.formula.dates import MONTHS, part_numbers
from plainfit.formula.notation import FIELD_WIDTH, FRACTION, PERCENT, Notation
from plainfit.formula.render import number_text
from plainfit.formula.tree import Equals, Missing, Variable

_HARD_SPACE = "\u00a0"


class ExcelCell:
    def __init__(self, cell: str, notation: Notation, fill: float | None) -> None:
        errors = any(gap.startswith("#") for gap in notation.gaps)  # Such as #N/A.
        self._cell = f'IFERROR({cell}&"","")' if errors else cell
        self._value, self._notation, self._fill = cell, notation, fill

    def write(self, leaf: Variable | Equals | Missing) -> str:
        if isinstance(leaf, Missing):
            return f"IF({self._gap()},1,0)"
        if isinstance(leaf, Equals):
            return self._equals(leaf.level)
        fill = "NA()" if self._fill is None else number_text(self._fill).upper()
        value = self._year() if self._notation.kind == "date" else self._number()
        return f"IF({self._gap()},{fill},{value})"  # A blank would count as 0.

    def _gap(self) -> str:
        cell, gaps = self._cell, self._notation.gaps
        marks = [f"EXACT(TRIM({cell}),{_string(gap)})" for gap in gaps if gap]
        return _any([f'TRIM({cell})=""' if gaps else f'{cell}=""', *marks])

    def _equals(self, level: str) -> str:
        cell, notation = self._cell, self._notation
        if notation.kind == "date":
            part = "WEEKDAY({},2)" if notation.part == "weekday" else "MONTH({})"
            chosen = part_numbers(notation.part, level)
            count = 7 if notation.part == "weekday" else 12
            flags = ",".join(str(int(n in chosen)) for n in range(1, count + 1))
            return f"IF({self._gap()},0,CHOOSE({part.format(self._date())},{flags}))"
        texts = list(notation.spellings(level))
        if notation.trimmed:  # TRIM also closes up the spaces inside.
            cell = f'TRIM(SUBSTITUTE({cell},"{_HARD_SPACE}"," "))'
            texts = [re.sub(f"[ {_HARD_SPACE}]+", " ", text) for text in texts]
        if (number := notation.stored_number(level)) is not None:
            texts = texts[:1]
        tests = [f"EXACT({cell},{_string(text)})" for text in texts]  # = would ignore case.
        if number is not None:
            stored = f"{self._value}={number_text(number).upper()}"
            return f"IF(IF(ISNUMBER({self._value}),{stored},{tests[0]}),1,0)"
        if notation.kind == "code" and level.lower() in ("true", "false"):
            tests.append(f"IF(ISLOGICAL({self._value}),{self._value}={level.upper()}())")
        return f"IF({_any(tests)},1,0)"

    def _number(self) -> str:
        """Adding 0 makes other text an error, which MAX would else skip."""
        cell, notation = self._value, self._notation
        if notation.kind == "truth":
            word = f"UPPER(TRIM({cell}))"
            return f'IF({word}="TRUE",1,IF({word}="FALSE",0,{cell}+0))'
        if notation.swaps in ((), (FRACTION,)) and not notation.trailing_minus:
            return f"{cell}+0"
        bare = self._swapped()
        if notation.trailing_minus:
            bare = f'IF(RIGHT({bare})="-","-"&SUBSTITUTE({bare},"-",""),{bare})'
        stored = f"ROUND(100*{cell},12)" if PERCENT in notation.swaps else cell
        # The second character of a half is the spreadsheet's own decimal mark.
        return f'IF(ISNUMBER({cell}),{stored},SUBSTITUTE({bare},".",MID(1/2,2,1))+0)'

    def _swapped(self) -> str:
        text = f"TRIM({self._value})"
        for old, new in self._notation.swaps:
            text = f"SUBSTITUTE({text},{_string(old)},{_string(new)})"
        return text

    def _date(self) -> str:
        cell, order = self._value, self._notation.order
        iso = f"LEFT(TRIM({cell}),10)"
        if order != "iso":
            spread = f'SUBSTITUTE({self._swapped()},"|",REPT(" ",{FIELD_WIDTH}))'
            fields = {"d": "1"} | {
                key: f"TRIM(MID({spread},{at * FIELD_WIDTH + 1},{FIELD_WIDTH}))"
                for at, key in enumerate(order)
            }
            if name := fields.pop("b", None):
                months = "".join(month[:3].upper() for month in MONTHS)
                fields["m"] = f'(FIND(UPPER(LEFT({name},3)),"{months}")+2)/3'
            iso = '{y}&"-"&{m}&"-"&{d}'.format(**fields)
        return f"IF(ISNUMBER({cell}),INT({cell}),DATEVALUE({iso}))"  # It reads ISO in any country.

    def _year(self) -> str:
        date = self._date()
        # The 60th day of a leap year is in February.
        days = f"(368-MONTH(DATE(YEAR({date}),1,60)))"
        return f"YEAR({date})+({date}-DATE(YEAR({date}),1,1))/{days}"


def _any(conditions: list[str]) -> str:
    return f"OR({','.join(conditions)})" if conditions[1:] else conditions[0]


def _string(text: str) -> str:
    # Excel allows 255 UTF-16 units between quotes, and a pasted line break would end the cell.
    pieces = re.findall(r"[\x00-\x1f]|[^\x00-\x1f]{1,120}", text)
    quoted = (f"CHAR({ord(p)})" if p < " " else '"' + p.replace('"', '""') + '"' for p in pieces)
    return "&".join(quoted) or '""'
