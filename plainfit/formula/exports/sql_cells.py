"""A formula's leaves in SQL: each cell is read as the fit read it, and none can raise."""

from datetime import date

from plainfit.errors import PlainfitError
from plainfit.formula.dates import MONTHS, part_numbers
from plainfit.formula.exports.dialects import Dialect, apply
from plainfit.formula.inputs import Column
from plainfit.formula.notation import FIELD_WIDTH, SECONDS, THOUSANDS_POINT, Notation
from plainfit.formula.tree import Equals, Lookup, Missing, Variable


def literal(value: float) -> str:
    """With an exponent, or else it would be a decimal, which some databases divide coarsely."""
    text = repr(float(value) + 0.0)
    return text if "e" in text else text.removesuffix(".0") + "e0"


def as_flag(dialect: Dialect, arms: str) -> str:
    return f"CAST(CASE {arms} END AS {dialect.double})"


class SqlCell:
    def __init__(self, dialect: Dialect, source: str, seen: Column) -> None:
        self._dialect, self._seen = dialect, seen
        self._notation = seen.notation or Notation()
        self._column = dialect.name(_checked(source))
        self.text = apply(dialect.text, self._column)
        self._trimmed = apply(dialect.trim, self.text)

    def write(self, leaf: Variable | Equals | Missing | Lookup) -> str:
        if isinstance(leaf, Lookup):
            values = list(map(literal, leaf.values))
            arms = {
                key: values[at] for level, at in leaf.places.items() for key in self._keys(level)
            }
            whens = " ".join(f"WHEN {key} THEN {value}" for key, value in arms.items())
            return as_flag(self._dialect, f"{self._level()} {whens} ELSE {values[-1]}")
        if isinstance(leaf, Variable):
            return self._value()
        condition = self._gap() if isinstance(leaf, Missing) else self._equals(leaf.level)
        return as_flag(self._dialect, f"WHEN {condition} THEN 1 ELSE 0")

    def _gap(self) -> str:
        notation = self._notation
        if notation.kind in ("text", "code"):
            marks = f" OR {self._among(self._trimmed, notation.gaps)}" if notation.gaps else ""
            return f"{self._column} IS NULL{marks}"
        # Some databases store NaN, and spell it in one of these ways.
        gaps = tuple(dict.fromkeys(["", *notation.gaps, "NaN", "nan"]))
        codes = [f" OR {self._number()} = {literal(code)}" for code in notation.gap_numbers]
        return self._among(f"COALESCE({self._trimmed}, '')", gaps) + "".join(codes)

    def _equals(self, level: str) -> str:
        return f"{self._level()} IN ({', '.join(self._keys(level))})"

    def _level(self) -> str:
        """What the keys of a level are compared with."""
        dialect, notation = self._dialect, self._notation
        if notation.kind == "date":
            part = dialect.weekday if notation.part == "weekday" else dialect.month
            return apply(part, self._date())
        return apply(dialect.exact, self._trimmed if notation.trimmed else self.text)

    def _keys(self, level: str) -> list[str]:
        if self._notation.kind == "date":
            return list(map(str, part_numbers(self._notation.part, level) or [0]))
        spellings = self._notation.spellings(level)
        if self._seen.notation is None and level.isdigit():  # A column of floats may hold it.
            spellings += (f"{level}.0",)
        return list(map(self._string, spellings))

    def _value(self) -> str:
        seen = self._seen
        arms = [] if seen.fill is None else [f"WHEN {self._gap()} THEN {literal(seen.fill)}"]
        if self._notation.kind == "truth" or (seen.low or 0, seen.high or 1) == (0, 1):
            arms += [
                f"WHEN LOWER({self._trimmed}) = '{w}' THEN {n}"
                for n, w in enumerate(("false", "true"))
            ]
        value = self._part() if self._notation.kind == "date" else self._number()
        return f"CASE {' '.join(arms)} ELSE {value} END" if arms else value

    def _number(self) -> str:
        dialect, notation = self._dialect, self._notation
        stored = apply(dialect.number, self._column if dialect.direct else self._trimmed)
        if not notation.swaps and not notation.trailing_minus:
            return stored
        bare = self._swapped()
        if notation.trailing_minus:
            moved = f"REPLACE({bare}, '-', '')"
            sign = f"CASE WHEN REPLACE({bare}, 'e-', '') LIKE '%-%' THEN -1 ELSE 1 END"
            written = f"{sign}*{apply(dialect.number, moved)}"
        else:
            written = apply(dialect.number, bare)
        # The point of a stored number parts no thousands.
        if dialect.direct or THOUSANDS_POINT in notation.swaps:
            return (
                f"CASE WHEN {apply(dialect.is_text, self._column)} THEN {written} ELSE {stored} END"
            )
        return written

    def _swapped(self) -> str:
        text = self._trimmed
        for old, new in self._notation.swaps:
            text = f"REPLACE({text}, {self._string(old)}, {self._string(new)})"
        return text

    def _date(self) -> str:
        dialect, order = self._dialect, self._notation.order
        # The text of a stored date is in ISO's order, however the file had it.
        iso = f"WHEN {self._trimmed} LIKE '____-__-__%' THEN SUBSTRING({self._trimmed}, 1, 10)"
        if order == "iso":
            return apply(dialect.date, f"CASE {iso} END")
        spread = f"REPLACE({self._swapped()}, '|', '{' ' * FIELD_WIDTH}')"
        fields = {"d": "'1'"} | {
            key: f"TRIM(SUBSTRING({spread}, {at * FIELD_WIDTH + 1}, {FIELD_WIDTH}))"
            for at, key in enumerate(order)
        }
        if name := fields.pop("b", None):
            arms = (f"WHEN '{month[:3].lower()}' THEN '{n}'" for n, month in enumerate(MONTHS, 1))
            fields["m"] = f"CASE LOWER(SUBSTRING({name}, 1, 3)) {' '.join(arms)} END"
        other = f"WHEN {fields['y']} LIKE '____' THEN {dialect.join_date.format(**fields)}"
        return apply(dialect.date, f"CASE {iso} {other} END")

    def _part(self) -> str:
        dialect, part, origin = self._dialect, self._notation.part, self._notation.origin
        if part in SECONDS:
            return f"({self._duration()}/{literal(SECONDS[part])})"
        if part == "hour":
            return f"({self._clock()}/3600e0)"
        day = self._date()
        if part == "days_since":
            before = (date.fromisoformat(origin) - date(1970, 1, 1)).days
            return f"CAST({apply(dialect.days, day)} - ({before}) AS {dialect.double})"
        year, passed = apply(dialect.year, day), apply(dialect.day_of_year, day)
        if part == "day_of_year":
            return f"CAST({passed} AS {dialect.double})"
        fourth, century = (dialect.remainder.format(year, n) for n in (4, 400))
        days = f"CASE WHEN {fourth} = 0 AND {century} NOT IN (100, 200, 300) THEN 366 ELSE 365 END"
        year += origin and f" - {origin[:4]}"
        return f"({year} + CAST({passed} - 1 AS {dialect.double})/{days})"

    def _clock(self) -> str:
        """The seconds since midnight."""
        text, colon = self._trimmed, apply(self._dialect.colon, self._trimmed)

        def field(start: int) -> str:
            return apply(self._dialect.number, f"TRIM(SUBSTRING({text}, {colon} + ({start}), 2))")

        first = apply(self._dialect.number, f"SUBSTRING({text}, 1, 1)")
        hour = f"CASE {colon} WHEN 2 THEN {first} ELSE {field(-2)} END"
        noon = f"SUBSTRING({text}, {colon} - 2, 2) = '12'"
        tail = f"LOWER(REPLACE(SUBSTRING({text}, {colon}, 20), '.', ''))"
        half = (
            f"CASE WHEN {tail} LIKE '%pm%' THEN CASE WHEN {noon} THEN 0 ELSE 12 END "
            f"WHEN {tail} LIKE '%am%' AND {noon} THEN -12 ELSE 0 END"
        )
        seconds = f"CASE WHEN SUBSTRING({text}, {colon} + 3, 1) = ':' THEN {field(4)} ELSE 0 END"
        midnight = (
            "" if self._notation.order == "clock" else f" WHEN {self._date()} IS NOT NULL THEN 0"
        )
        total = f"3600*({hour} + {half}) + 60*{field(1)} + {seconds}"
        return f"CASE WHEN {colon} > 1 THEN {total}{midnight} END"

    def _duration(self) -> str:
        """The seconds in a text such as 26:30:00 or 1 day 02:30:00, as intervals are written."""
        text, width = self._trimmed, 2 * FIELD_WIDTH  # Seconds may have nine decimals.
        for old, new in ("days", ":"), ("day", ":"), (",", ""), (":", " " * width):
            text = f"REPLACE({text}, '{old}', '{new}')"
        fields = [f"TRIM(SUBSTRING({text}, {at * width + 1}, {width}))" for at in range(4)]
        # An absent field is 0. One with an exponent could overflow, and is unreadable.
        values = [
            f"CASE WHEN {field} = '' THEN 0 WHEN LOWER({field}) NOT LIKE '%e%' "
            f"THEN {apply(self._dialect.number, field)} END"
            for field in fields
        ]

        def rest(at: int) -> str:
            sign = f"CASE WHEN {fields[at]} LIKE '-%' THEN -1 ELSE 1 END"
            return f"{sign}*(3600*ABS({values[at]}) + 60*{values[at + 1]} + {values[at + 2]})"

        return (
            f"CASE WHEN {self._trimmed} LIKE '%day%' THEN 86400*{values[0]} + {rest(1)} "
            f"WHEN {self._trimmed} LIKE '%:%' THEN {rest(0)} END"
        )

    def _among(self, text: str, options: tuple[str, ...]) -> str:
        return f"{text} IN ({', '.join(map(self._string, options))})"

    def _string(self, text: str) -> str:
        return self._dialect.string(_checked(text))


def _checked(text: str) -> str:
    if "\0" in text:
        raise PlainfitError(f"SQL cannot hold the NUL character in {text!r}; rename it.")
    return text
