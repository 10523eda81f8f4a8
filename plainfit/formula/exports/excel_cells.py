"""A formula's leaves in a spreadsheet, whose cells may hold values or the file's own text."""

import re
from collections.abc import Iterable, Mapping, Sequence

from plainfit.formula.dates import MONTHS, part_numbers
from plainfit.formula.notation import FIELD_WIDTH, FRACTION, PERCENT, SECONDS, Notation
from plainfit.formula.render import number_text
from plainfit.formula.tree import Equals, Lookup, Missing, Variable

_WIDE = 2 * FIELD_WIDTH  # Seconds may have nine decimals.
_HARD_SPACE = "\u00a0"
# Excel allows 255 UTF-16 units between quotes, and a pasted line break would end the cell.
_PIECE = r"[^\x00-\x1f]{1,120}"


class Arrays:
    """Writes a lookup's lists into the formula itself. A workbook keeps them in cells instead."""

    def keys(self, items: Sequence[str | float]) -> str:
        return f"{{{','.join(_string(i) if isinstance(i, str) else _literal(i) for i in items)}}}"

    def values(self, lookup: Lookup) -> str:
        return self.keys(lookup.values)


class ExcelCell:
    def __init__(self, cell: str, notation: Notation, fill: float | None, arrays: Arrays) -> None:
        errors = any(gap.startswith("#") for gap in notation.gaps)  # Such as #N/A.
        self._cell = f'IFERROR({cell}&"","")' if errors else cell
        self._value, self._notation, self._fill, self._arrays = cell, notation, fill, arrays

    def write(self, leaf: Variable | Equals | Missing | Lookup) -> str:
        if isinstance(leaf, Lookup):
            return f"INDEX({self._arrays.values(leaf)},{len(leaf.values)}-({self._place(leaf)}))"
        if isinstance(leaf, Missing):
            return f"IF({self._gap()},1,0)"
        if isinstance(leaf, Equals):
            return self._equals(leaf.level)
        fill = "NA()" if self._fill is None else _literal(self._fill)
        value = self._part() if self._notation.kind == "date" else self._number()
        return f"IF({self._gap()},{fill},{value})"  # A blank would count as 0.

    def _gap(self) -> str:
        cell, gaps = self._cell, self._notation.gaps
        marks = [f"EXACT(TRIM({cell}),{_string(gap)})" for gap in gaps if gap]
        return _any([f'TRIM({cell})=""' if gaps else f'{cell}=""', *marks])

    def _place(self, lookup: Lookup) -> str:
        """How far the value of the cell's level stands before the last, which is for any other."""
        notation = self._notation
        places = {level: len(lookup.table) - at for level, at in lookup.places.items()}
        if notation.kind == "date":
            return self._of_date(places)
        # An array holds only bare strings and numbers, so any other level is tested alone.
        odd = [
            level
            for level in places
            if not re.fullmatch(_PIECE, level) or level.lower() in ("true", "false")
        ]
        alone = "".join(f"+{places.pop(level)}*{self._equals(level)}" for level in odd)
        texts = {text: at for level, at in places.items() for text in self._texts(level)}
        stored = ((notation.stored_number(level), at) for level, at in places.items())
        numbers = {number: at for number, at in stored if number is not None}

        def matched(test: str, keys: Sequence[str | float], found: Iterable[int]) -> str:
            listed = self._arrays.keys
            return f"SUMPRODUCT({test}{listed(keys)})*{listed([*found])})" if keys else "0"

        place = matched(f"EXACT({self._text()},", [*texts], texts.values())
        if numbers:
            by_number = matched(f"({self._value}=", [*numbers], numbers.values())
            place = f"IF(ISNUMBER({self._value}),{by_number},{place})"
        return place + alone

    def _of_date(self, values: Mapping[str, int]) -> str:
        """The value of the level that the date's part has, or else 0."""
        part = self._notation.part
        chosen = {n: value for level, value in values.items() for n in part_numbers(part, level)}
        which, count = ("WEEKDAY({},2)", 7) if part == "weekday" else ("MONTH({})", 12)
        choices = ",".join(str(chosen.get(n, 0)) for n in range(1, count + 1))
        return f"IF({self._gap()},0,CHOOSE({which.format(self._date())},{choices}))"

    def _text(self) -> str:
        cell = self._cell
        return f'TRIM(SUBSTITUTE({cell},"{_HARD_SPACE}"," "))' if self._notation.trimmed else cell

    def _texts(self, level: str) -> list[str]:
        notation = self._notation
        texts = [level] if notation.stored_number(level) is not None else notation.spellings(level)
        # TRIM also closes up the spaces inside.
        return [re.sub(f"[ {_HARD_SPACE}]+", " ", t) if notation.trimmed else t for t in texts]

    def _equals(self, level: str) -> str:
        notation = self._notation
        if notation.kind == "date":
            return self._of_date({level: 1})
        tests = [
            f"EXACT({self._text()},{_string(t)})" for t in self._texts(level)
        ]  # = ignores case.
        if (number := notation.stored_number(level)) is not None:
            return (
                f"IF(IF(ISNUMBER({self._value}),{self._value}={_literal(number)},{tests[0]}),1,0)"
            )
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

    def _part(self) -> str:
        cell, part, origin = self._value, self._notation.part, self._notation.origin
        if part in SECONDS:
            return f"IF(ISNUMBER({cell}),ROUND(86400*{cell},6),{self._duration()})/{SECONDS[part]}"
        if part == "hour":
            stored = f"MOD(INT(ROUND(86400*{cell},3)),86400)"
            return f"IF(ISNUMBER({cell}),{stored},{self._clock()})/3600"
        date = self._date()
        if part == "days_since":
            return f"{date}-DATE({origin.replace('-', ',')})"
        before = f"{date}-DATE(YEAR({date}),1,1)"
        if part == "day_of_year":
            return f"{before}+1"
        # The 60th day of a leap year is in February.
        days = f"(368-MONTH(DATE(YEAR({date}),1,60)))"
        return f"YEAR({date}){origin and '-'}{origin[:4]}+({before})/{days}"

    def _clock(self) -> str:
        """The seconds since midnight in a text. TIMEVALUE reads pm only in some countries."""
        cell = self._value
        colon = f'FIND(":",{cell})'
        hour, tail = (
            f'TRIM(MID(" "&{cell},{colon}-1,2))',
            f'SUBSTITUTE(MID({cell},{colon},20),".","")',
        )
        am, pm = (f'ISNUMBER(SEARCH("{half}",{tail}))' for half in ("am", "pm"))
        hour = f"IF({pm},MOD({hour}+0,12)+12,IF({am},MOD({hour}+0,12),{hour}+0))"
        seconds = f'IF(MID({cell},{colon}+3,1)=":",MID({cell},{colon}+4,2)+0,0)'
        midnight = "NA()" if self._notation.order == "clock" else f"0*{self._date()}"
        return f"IF(ISNUMBER({colon}),3600*{hour}+60*MID({cell},{colon}+1,2)+{seconds},{midnight})"

    def _duration(self) -> str:
        """The seconds in a text such as 26:30:00 or 1 days 02:30:00."""
        cell = self._value
        text = f'IF(ISNUMBER(FIND("day",{cell})),"","0:")&{cell}'
        for old, new in ("days", '":"'), ("day", '":"'), (",", '""'), (":", f'REPT(" ",{_WIDE})'):
            text = f'SUBSTITUTE({text},"{old}",{new})'
        days, hours, minutes, seconds = (
            f"TRIM(MID({text},{at * _WIDE + 1},{_WIDE}))" for at in range(4)
        )
        whole = f'("0"&SUBSTITUTE(SUBSTITUTE({hours},"-",""),"+",""))'
        rest = f'3600*{whole}+60*("0"&{minutes})+("0"&SUBSTITUTE({seconds},".",MID(1/2,2,1)))'
        return f'86400*{days}+IF(LEFT({hours})="-",-1,1)*({rest})'


def _literal(value: float) -> str:
    return number_text(value).upper()


def _any(conditions: list[str]) -> str:
    return f"OR({','.join(conditions)})" if conditions[1:] else conditions[0]


def _string(text: str) -> str:
    pieces = re.findall(rf"[\x00-\x1f]|{_PIECE}", text)
    quoted = (f"CHAR({ord(p)})" if p < " " else '"' + p.replace('"', '""') + '"' for p in pieces)
    return "&".join(quoted) or '""'
