"""How each database spells what an export needs. In a template, @ is the argument.

A cell is read by way of its text, so that one expression suits a column of any type. Each
dialect's way to that text is an error in the other databases, which is all that TEXTCAT and
LIKELY are there for.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from plainfit.errors import PlainfitError

LARGEST_CELL = 301  # as a power of ten
_FITS = f"BETWEEN -1e{LARGEST_CELL} AND 1e{LARGEST_CELL}"
_NUMBER = (
    "^[+-]?(([0-9]{1,40}[.]?|[0-9]{0,40}[.][0-9]{1,60})([eE][+-]?[0-9]{1,2})?"
    "|[1-9]([.][0-9]+)?[eE][+-]?([0-2][0-9][0-9]|300))$"
)
_TANH = "CASE WHEN ABS(@) < 20 THEN 1 - 2/(EXP(2*(@)) + 1) ELSE SIGN(@) END"


def _quoter(first: str, last: str) -> Callable[[str], str]:
    return lambda text: first + text.replace(last, 2 * last) + last


def _escaper(quote: str) -> Callable[[str], str]:
    return lambda text: (
        quote
        + "".join(f"\\x{ord(c):02x}" if c in quote + "\\" or c < " " else c for c in text)
        + quote
    )


_name, _string = _quoter('"', '"'), _quoter("'", "'")


def _postgres_string(text: str) -> str:
    return "E" + _string(text.replace("\\", "\\\\")) if "\\" in text else _string(text)


def _mysql_string(text: str) -> str:
    if "\\" in text or not text.isprintable():  # What a backslash means depends on sql_mode.
        return f"_utf8mb4 X'{text.encode().hex()}'"
    return _string(text) if text.isascii() else "_utf8mb4" + _string(text)


@dataclass(frozen=True, kw_only=True)
class Dialect:
    label: str
    name: Callable[[str], str] = _name
    string: Callable[[str], str] = _string
    double: str = "DOUBLE"
    text: str
    trim: str = "TRIM(@)"
    exact: str = "@"  # Text that compares letter for letter.
    number: str  # NULL unless it is a number of at most LARGEST_CELL.
    is_text: str
    # Whether a stored number is taken as it is, because its text would lose digits.
    direct: bool = False
    # What aborts a query. Where overflow does not, it gives infinity.
    aborts: tuple[Literal["domain", "overflow", "underflow"], ...] = ("domain", "overflow")
    finite: str = ""
    # Past this length the cells are read once, in a subquery. MariaDB has no such subquery.
    longest_flat: int | None = None
    functions: Mapping[str, str] = field(default_factory=dict)
    date: str = ""  # NULL unless it is a date such as 2024-1-31.
    year: str = "EXTRACT(YEAR FROM @)"
    month: str = "EXTRACT(MONTH FROM @)"
    weekday: str = "EXTRACT(ISODOW FROM @)"  # Monday is 1.
    day_of_year: str = "EXTRACT(DOY FROM @)"
    days: str = "(@ - DATE '1970-01-01')"  # since that day
    colon: str = "STRPOS(@, ':')"  # The place of the first, from 1, or else 0.
    join_date: str = "CONCAT({y}, '-', {m}, '-', {d})"
    remainder: str = "MOD({}, {})"


STANDARD = Dialect(
    label="standard SQL",
    double="DOUBLE PRECISION",
    text="CAST(@ AS TEXT)",
    number="CASE WHEN LTRIM(@, '0123456789+-.eE') = '' AND LTRIM(@, '+-.eE') <> '' "
    "THEN CAST(@ AS DOUBLE PRECISION) END",
    is_text="",
    aborts=("domain",),
    finite="CASE WHEN ABS(@) <= 1.7976931348623157e308 THEN @ END",
)

DIALECTS = {
    "postgres": Dialect(
        label="PostgreSQL",
        string=_postgres_string,
        double="DOUBLE PRECISION",
        text="TEXTCAT(@::text, '')",
        trim=r"BTRIM(@, E' \t\r\n\u00a0')",
        number=f"CASE WHEN @ ~ '{_NUMBER}' THEN CAST(@ AS DOUBLE PRECISION) END",
        is_text="PG_TYPEOF(@) IN ('text', 'varchar', 'bpchar')",
        aborts=("domain", "overflow", "underflow"),
        longest_flat=3000,
        # Before version 16, only a JSON path can try a date without raising.
        date="CAST(JSONB_PATH_QUERY_FIRST(TO_JSONB(NULLIF(@, '0000-00-00')), "
        "'$.datetime(\"YYYY-MM-DD\")', "
        "silent => true) ->> 0 AS DATE)",
    ),
    "mysql": Dialect(
        label="MySQL",
        name=_quoter("`", "`"),
        string=_mysql_string,
        text="CONVERT(@ USING utf8mb4) COLLATE utf8mb4_bin",
        trim="REGEXP_REPLACE(@, '^[[:space:]]+|[[:space:]]+$', '')",
        exact="CAST(@ AS BINARY)",
        number=f"CASE WHEN @ REGEXP '{_NUMBER}' THEN CAST(@ AS DOUBLE) END",
        is_text="CHARSET(@) <> 'binary'",
        functions={"tanh": _TANH, "max": "GREATEST(@)", "min": "LEAST(@)"},
        date="(STR_TO_DATE(@, '%Y-%m-%d') + INTERVAL 0 DAY)",
        weekday="(WEEKDAY(@) + 1)",
        day_of_year="DAYOFYEAR(@)",
        days="DATEDIFF(@, '1970-01-01')",
        colon="INSTR(@, ':')",
    ),
    "sqlite": Dialect(
        label="SQLite",
        name=_quoter("`", "`"),  # In double quotes, the name of no column would be a string.
        double="REAL",
        text="LIKELY(CAST(@ AS TEXT))",
        exact="@ COLLATE BINARY",
        trim="TRIM(@, CHAR(32, 9, 13, 10, 160))",
        number=f"CASE WHEN CAST(@ AS NUMERIC) = @ AND 1.0*@ {_FITS} THEN CAST(@ AS REAL) END",
        is_text="TYPEOF(@) = 'text'",
        direct=True,
        aborts=(),
        longest_flat=3000,  # Its parser takes little nesting.
        finite="NULLIF(NULLIF(@, 9e999), -9e999)",
        functions={"max": "MAX(@)", "min": "MIN(@)"},
        date="CASE WHEN DATE(@, '+0 days') = @ THEN @ END",
        year="(STRFTIME('%Y', @) + 0)",
        month="(STRFTIME('%m', @) + 0)",
        weekday="((STRFTIME('%w', @) + 6) % 7 + 1)",
        day_of_year="(STRFTIME('%j', @) + 0)",
        days="(JULIANDAY(@) - 2440587.5)",
        colon="INSTR(@, ':')",
        join_date="PRINTF('%04d-%02d-%02d', {y}, {m}, {d})",
    ),
    "duckdb": Dialect(
        label="DuckDB",
        text="TRY_CAST(@ AS VARCHAR)",
        trim="TRIM(@, CONCAT(' ', CHR(9), CHR(13), CHR(10), CHR(160)))",
        number=f"CASE WHEN TRY_CAST(@ AS DOUBLE) {_FITS} THEN TRY_CAST(@ AS DOUBLE) END",
        is_text="TYPEOF(@) = 'VARCHAR'",
        longest_flat=50_000,  # A subquery becomes a join, which may reorder the rows.
        date="TRY_CAST(@ AS DATE)",
    ),
    "sqlserver": Dialect(
        label="SQL Server",
        name=_quoter("[", "]"),
        string=lambda text: "N" + _string(text),
        double="FLOAT",
        text="CONVERT(NVARCHAR(4000), @, 121) COLLATE Latin1_General_100_BIN2",
        trim="TRIM(CONCAT(N' ', NCHAR(9), NCHAR(13), NCHAR(10), NCHAR(160)) FROM @)",
        number=f"CASE WHEN TRY_CAST(@ AS FLOAT) {_FITS} THEN TRY_CAST(@ AS FLOAT) END",
        # A CASE has the column's type, and only text keeps both zeros. SQL_VARIANT_PROPERTY would
        # abort on VARCHAR(MAX).
        is_text="CONVERT(NVARCHAR(50), CASE WHEN 1 = 0 THEN @ ELSE '00' END) = N'00'",
        direct=True,
        functions={"tanh": _TANH, "log": "LOG(@)"},
        date="TRY_CAST(@ AS DATE)",
        year="YEAR(@)",
        month="MONTH(@)",
        # DATEPART's weekday depends on a setting, and 1 January 0001 was a Monday.
        weekday="(DATEDIFF(DAY, CAST('0001-01-01' AS DATE), @) % 7 + 1)",
        day_of_year="DATEPART(DAYOFYEAR, @)",
        days="DATEDIFF(DAY, CAST('1970-01-01' AS DATE), @)",
        colon="CHARINDEX(':', @)",
        remainder="{} % {}",
    ),
    "bigquery": Dialect(
        label="BigQuery",
        name=_escaper("`"),
        string=_escaper("'"),
        double="FLOAT64",
        text="SAFE_CAST(@ AS STRING)",
        number=f"CASE WHEN SAFE_CAST(@ AS FLOAT64) {_FITS} THEN SAFE_CAST(@ AS FLOAT64) END",
        is_text="TYPEOF(@) = 'STRING'",
        functions={"max": "GREATEST(@)", "min": "LEAST(@)"},
        date="SAFE_CAST(@ AS DATE)",
        weekday="(MOD(EXTRACT(DAYOFWEEK FROM @) + 5, 7) + 1)",
        day_of_year="EXTRACT(DAYOFYEAR FROM @)",
        days="UNIX_DATE(@)",
    ),
}
_OTHER_NAMES = {
    "postgresql": "postgres",
    "mariadb": "mysql",
    "mssql": "sqlserver",
    "tsql": "sqlserver",
}


def find_dialect(name: str) -> Dialect:
    key = "".join(filter(str.isalpha, str(name).lower()))
    if dialect := DIALECTS.get(_OTHER_NAMES.get(key, key)):
        return dialect
    raise PlainfitError(f"There is no SQL dialect {name!r}; choose among {', '.join(DIALECTS)}.")


def apply(template: str, argument: str) -> str:
    return template.replace("@", argument)
