"""One table of houses, as loggers, R, statistics offices and spreadsheet users save it."""

import datetime
import io
import re
import subprocess
import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest

from plainfit import Formula, PlainfitError, SymbolicRegressor, read_table
from plainfit.explain.sampling.background import Background
from plainfit.explain.sampling.neighbourhood import KERNELS, Neighbourhood
from plainfit.tables import delimited, layout, split_target
from plainfit.tables.options import Options
from plainfit.tables.read import read_file
from tests.tables.test_read import workbook

rng = np.random.default_rng(0)
HOUSES = pd.DataFrame(
    {
        "town": np.repeat(["north", "south", "east"], 8),
        "area": rng.integers(40, 200, 24),
        "age": rng.uniform(0, 60, 24).round(1),
        "price": rng.integers(1000, 7000, 24) * 100,
    }
)
NUMBERS = HOUSES.drop(columns="town")
NAMES, ROWS = list(HOUSES), HOUSES.values.tolist()


def text(rows, separator=","):
    return "".join(separator.join("" if c is None else str(c) for c in row) + "\n" for row in rows)


def read(content, **options):
    data = content.encode() if isinstance(content, str) else content
    with warnings.catch_warnings(record=True, action="always") as caught:
        table = read_table(io.BytesIO(data), name="t", **options)
    return table, " ".join(str(warning.message) for warning in caught)


def summary(label, rows, kind=np.sum, digits=6):
    return [label, *(round(float(kind([row[at] for row in rows])), digits) for at in (1, 2, 3))]


def grouped(label, size=8, kind=np.sum):
    groups = [ROWS[at : at + size] for at in range(0, 24, size)]
    return [row for rows in groups for row in (*rows, summary(label, rows, kind))]


TOTAL = summary("Total sales", ROWS)
STATISTICS = {"N": len, "Low": min, "High": max, "Mittel": np.mean, "SD": np.std}
BELOW_THE_HEADER = {
    "total": [*ROWS, TOTAL],
    "unlabelled total": [*ROWS, [None, *TOTAL[1:]]],
    "total set apart": [*ROWS, [], TOTAL, [], ["Source: land registry"]],
    "total of one column": [*ROWS, ["Sum", None, None, TOTAL[3]]],
    "total beside a ratio": [*ROWS, ["All", TOTAL[1], 31.7, TOTAL[3]]],
    "rounded total": [*ROWS, ["Insgesamt", *(float(f"{v:.3g}") for v in TOTAL[1:])]],
    "mean": [*ROWS, summary("Moyenne", ROWS, np.mean, 1)],
    "whole mean": [*ROWS, summary("average", ROWS, np.mean, 0)],
    "total and mean": [*ROWS, TOTAL, summary("Mean", ROWS, np.mean, 2)],
    "statistics": [*ROWS, *(summary(name, ROWS, kind, 2) for name, kind in STATISTICS.items())],
    "subtotals": grouped("Subtotal"),
    "subtotals and total": [*grouped("Subtotal"), [None, *TOTAL[1:]]],
    "subtotals of pairs": [*grouped("Sum", 2), TOTAL],
    "subtotals but the last": grouped(None)[:-1],
    "a group of one": [*grouped("Sum", 23), TOTAL],
    "means of groups": grouped("Mean", kind=np.mean),
    "nested totals": [*grouped("Sum", 4)[:15], summary("Half", ROWS[:12]), *grouped("Sum", 4)[15:]],
    "units and aliases": [[None, "m2", "yr", "EUR"], ["Town", "Size", "Age", "Cost"], *ROWS],
    "formats": [["5s", "14n", "14n", "10n"], *ROWS],
    "no units": [["-"] * 4, *ROWS],
    "ruler": [["-----"] * 4, *ROWS],
    "second block": [*ROWS[:9], [], ["South"], NAMES, *ROWS[9:]],
    "close second block": [*ROWS[:9], ["Year", 2024], NAMES, [None, "m2", "yr", "EUR"], *ROWS[9:]],
    "another table": [*ROWS, [], ["Rents"], ["place", "rent", "fee", "tax"], *ROWS[:5]],
    "a narrower table": [*ROWS, [], ["tax", "rate"], ["low", 1.5], ["high", 2.5]],
    "a table by year": [*ROWS, [], ["town", 2021, 2022, 2023], *ROWS[:5]],
    "results by well": [*ROWS, [], ["Results"], [None, 1, 2], ["A", 2.5, 3], [None, 0.9, 0.8]],
    "results in pairs": [*ROWS, [], ["Max V", 2.5], ["Lag", 14]],
    "a long narrow block": [*ROWS, ["Results"], *([f"w{at}", at % 7] for at in range(400))],
    "results between blocks": [*ROWS[:12], [], ["Max V", 2.5], ["Lag", 14], [], NAMES, *ROWS[12:]],
    "legend": [*ROWS, [], ["Special value"], [":", "not available"], ["p", "provisional"]],
    "close notes": [*ROWS, ["Notes:"], [1, "Provisional"], ["Source:", "An office"]],
    "details": [*ROWS, [], ["Rows:", 24], ["Exported:", "2024-03-01"]],
    "comment": [*ROWS[:5], ["# restarted at 12"], *ROWS[5:]],
}
ABOVE_THE_HEADER = {
    "two cells": [["House sales", 2024]],
    "subtitle": [["House sales"], ["Prepared by", "Finance", "Date", "2024-03-01"]],
    "wide title": [["Sales", "North", "Finance", "Draft", "Internal"]],
    "logger": [["TOA5", "mast", "CR1000", 4711, "Std.32", "CPU:a.CR1", 99, "Table1"]],
    "settings": [[f"Setting {name}:", at] for at, name in enumerate("abcdefghijklmnopqrstuvwxyz")],
    "comments": [[f"# Remark {at} of the office, on 1 of 3 towns"] for at in range(500)],
    "prose": [
        [f"Line {at} tells how it was{' very' * (at % 6)} well measured"] for at in range(90)
    ],
}
FORMS = {
    "commas": text,
    "semicolons": lambda rows: text(([*row, *[""] * (4 - len(row))] for row in rows), ";"),
    "tabs": lambda rows: text(rows, "\t"),
    "workbook": lambda rows: workbook(data=rows),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", BELOW_THE_HEADER)
def test_what_is_no_data_is_left_out_with_a_note(kind, form):
    table, notes = read(FORMS[form]([NAMES, *BELOW_THE_HEADER[kind]]))
    pd.testing.assert_frame_equal(table, HOUSES)
    assert "left out" in notes


@pytest.mark.parametrize("kind", ["total", "mean", "subtotals", "statistics", "legend"])
@pytest.mark.parametrize("labels", [None, "area"])
def test_among_numbers_alone_too(kind, labels):
    def shorn(row):
        summarises = labels and len(row) == 4 and row not in ROWS
        return [row[0], *row[2:]] if summarises else row[-3:]

    table, _ = read(text([NAMES[1:], *map(shorn, BELOW_THE_HEADER[kind])]))
    pd.testing.assert_frame_equal(table, NUMBERS)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", ABOVE_THE_HEADER)
def test_the_header_is_the_row_that_fits_the_body(kind, form):
    rows = [*ABOVE_THE_HEADER[kind], NAMES, [None, "m2", "yr", "EUR"], *ROWS]
    pd.testing.assert_frame_equal(read(FORMS[form](rows))[0], HOUSES)


SPACED = text(NUMBERS.astype(object).values, " ")
FILES = {
    "savetxt": "# area age price\n" + SPACED,
    "savetxt with commas": "# area,age,price\n" + SPACED.replace(" ", ","),
    "commas in the comment alone": "# area, age, price\n" + SPACED,
    "comments above": "# Houses for sale\n#\n# Three of them\n# area age price\n" + SPACED,
    "a comment below": "# area age price\n# in all towns of the north\n" + SPACED,
    "buoy": "#area age price\n#m2 yr EUR\n" + SPACED,
    "commented units": "# area age price\n# m2 [yr] EUR\n" + SPACED,
    "percent sign": "% Houses that were sold in 2024\n% area age price\n" + SPACED,
    "labelled header": "Model: a line\n\nb1 = 5 2.5\n\nData: area age price\n" + SPACED,
    "prose below": "area age price\n" + SPACED + "\nData from 3 towns, as of 1 May 2024\n",
    "provisional": "area age price\n" + SPACED.rstrip() + " Provisional\n",
    "row names": '"area" "age" "price"\n'
    + "".join(f'"{3 * at + 2}" {line}\n' for at, line in enumerate(SPACED.splitlines())),
    "double spacing": NUMBERS.to_csv(index=False).replace("\n", "\n\n"),
}


@pytest.mark.parametrize("kind", FILES)
def test_files_of_programs(kind):
    pd.testing.assert_frame_equal(read(FILES[kind])[0], NUMBERS)


@pytest.mark.parametrize("rest", [[], [["Bath", 4, 5, None]], [["Bath", 4], *ROWS[:3]]])
def test_rows_with_gaps_below_a_blank_line_are_data(rest):
    assert len(read(text([NAMES, *ROWS, [], ["Ayr", 70, 3, None], *rest]))[0]) == 25 + len(rest)


def test_a_reading_with_only_its_time_is_data():
    rows = [[f"2024-03-01 10:{at:02}", at if at != 4 else None] for at in range(9)]
    assert read(text([["time", "level"], *rows]))[0]["level"].isna().sum() == 1


def test_a_label_after_a_gap_is_data():
    rows = [["dose", "colour"], *([at, "red"] for at in range(9)), [None, "dark blue"]]
    assert len(read(text([*rows, [3, "red"], [None, "green"]]))[0]) == 12


ANSWERS = [
    [at + 100, f"2024-03-{at + 10} 10:00", ["Yes", "No"][at % 2], "Email" if at % 3 else None]
    for at in range(16)
]
SECOND_HEADERS = {
    "questions": [["Response ID", "Start Date", "Would you return?", "How did you hear?"]],
    "and codes": [["ID", "Start Date", "Return?", "How?"], [f"{{Id:{c}}}" for c in "abcd"]],
    "choices": [[None, None, "Response", "Email"]],
}


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("kind", SECOND_HEADERS)
def test_a_survey_has_no_respondent_for_its_second_header(kind, first):
    rows = [["id", "start", "Q1", "Q2"], *SECOND_HEADERS[kind], *ANSWERS]
    table, notes = read(text(row[first:] for row in rows))
    assert table["Q1"].tolist() == ["Yes", "No"] * 8 and "Line 2 is left out" in notes


def test_a_second_header_can_be_kept_and_one_rare_answer_makes_none():
    rows = [["Q1", "Q2"], ["Maybe", "Grey"], *[["Yes", "Red"], ["No", "Blue"]] * 8]
    table, notes = read(text(rows))
    assert len(table) == 16 and "if it is data, set header_line to 1" in notes
    assert len(read(text(rows), header_line=1)[0]) == 17
    assert len(read(text(rows).replace("Grey", "Red"))[0]) == 17


@pytest.mark.parametrize("columns", [NAMES, NAMES[::-1], ["town", "price"]])
def test_a_column_may_hold_its_own_name(columns):
    table = HOUSES[columns].replace("south", "town")
    pd.testing.assert_frame_equal(read(table.to_csv(index=False))[0], table)


@pytest.mark.parametrize("kind", ["data", *BELOW_THE_HEADER])
def test_chunks_that_arrow_parses_give_the_same_table_and_notes(kind, monkeypatch):
    odd = [
        ['"a, ""b"""', 5, None, 7],
        ["b", 5, 6, None],
        ['"two\nlines"', 1, 2, 3],
        [' "c"', 1, 2, 3],
    ]
    more = [[town, area + 1, age, price] for town, area, age, price in ROWS]
    content = text([NAMES, *more, *odd, *more, *BELOW_THE_HEADER.get(kind, ROWS)])
    monkeypatch.setattr(layout, "HEAD_ROWS", 12)
    singly, notes = read(content)
    for name in ("_FIRST_CHUNK", "_CHUNK", "_PER_COLUMN"):
        monkeypatch.setattr(delimited, name, 2)
    take, taken = layout.Layout.take, []
    monkeypatch.setattr(layout.Layout, "take", lambda *a: taken.append(take(*a)) or taken[-1])
    table, chunked_notes = read(content)
    pd.testing.assert_frame_equal(table, singly)
    assert chunked_notes == notes and sum(taken) > 20


def test_row_names_that_are_text_stay_as_an_identifier():
    table, notes = read("a\tb\n" + text([[f"car {at}x", at % 3, at * at] for at in range(9)], "\t"))
    assert list(table) == ["column_1", "a", "b"] and "one cell short" in notes
    assert list(split_target(table, "b")[0]) == ["a"]


@pytest.mark.parametrize("separator", ",; \t")
def test_rows_may_lack_their_last_cells(separator):
    rows = [[*row, "sold"] if at in (4, 9) else row for at, row in enumerate(ROWS)]
    table, notes = read(text([[*NAMES, "remark"], *rows], separator))
    pd.testing.assert_frame_equal(table[NAMES], HOUSES)
    assert table["remark"].count() == 2 and "lacks its last cells" in notes


@pytest.mark.parametrize("mark", ["***", ":", "…", "----", "/", "[x]", "(D)", "#####"])
@pytest.mark.parametrize("column", ["area", "price"])
def test_signs_among_numbers_are_gaps(mark, column):
    marked = NUMBERS.astype(object)
    marked.loc[[0, 7, 23], column] = mark
    table, notes = read(marked.to_csv(index=False))
    assert list(table.index[table[column].isna()]) == [0, 7, 23]
    assert f"Line 2 of t has {mark!r} in column {column!r}, which is read as a gap" in notes


def test_signs_alone_are_categories_and_so_are_padded_codes():
    table, notes = read("stars,zip,month\n*,01234,01\n**,90210,12\n*,00501,07\n")
    assert table.values.tolist() == [["*", "01234", 1], ["**", "90210", 12], ["*", "00501", 7]]
    assert "'01234' in column 'zip', so the column is read as text" in notes


def series(*start, n):
    values = list(start)
    while len(values) < n:
        values.append(sum(values[-len(start) :]))
    return np.array(values)


DESIGN = [[a, b, 3 * a + b] for a in (100, 200) for b in (10, 20)] * 2 + [[150, 15, 465]]
REAL = {
    **{f"fibonacci {n}": np.outer(series(1, 1, n=n), [1, 2.5, 7.25]) for n in (3, 9, 10, 30)},
    "doubling": np.outer([1, *2 ** np.arange(12)], [1, 3.3]),
    "doses": np.outer([1, 2, 3, 6], [1, 4.71, 0.37]),
    "a line": np.outer(np.arange(20), [1, 2.5, 7.25]),
    "constants": np.tile([5, 0, 2.5, 7, 1, 3], (12, 1)),
    "twins": np.repeat(rng.normal(size=(6, 3)), 2, axis=0),
    "a centre point": DESIGN,
    "a sum inside": [*NUMBERS.values[:5], NUMBERS.values[:5].sum(axis=0), *NUMBERS.values[5:]],
}


@pytest.mark.parametrize("kind", REAL)
def test_rows_that_only_look_like_summaries_stay(kind):
    table, notes = read(pd.DataFrame(REAL[kind]).add_prefix("x").to_csv(index=False))
    assert (len(table), notes) == (len(REAL[kind]), "")


@pytest.mark.parametrize(
    "last", [["average", 88, 58.0, 283800], ["Total", 70, 3.5, 200100], ["south", None, None, None]]
)
def test_a_label_does_not_make_a_summary(last):
    assert len(read(text([NAMES, *ROWS, last]))[0]) == 25


def test_the_largest_row_above_a_total_stays_and_so_does_a_lone_category():
    rows = [[at, round(at**0.5, 2), 2 * at] for at in range(1, 200)]
    assert len(read(text([NAMES[1:], *rows, np.sum(rows, axis=0)]))[0]) == 199
    assert len(read(text([NAMES, *ROWS[:5], ["<1l", None, None, None], *ROWS[5:]]))[0]) == 25


@pytest.mark.parametrize("label", ["Total", "north"])
@pytest.mark.parametrize("at", [0, 24])
def test_a_row_that_dwarfs_the_rest_but_does_not_add_up_stays_with_a_note(label, at):
    table, notes = read(text([NAMES, *ROWS[:at], summary(label, ROWS[:17]), *ROWS[at:]]))
    assert len(table) == 25 and f"Line {at + 2} ({label!r}) is kept, but is far larger" in notes


@pytest.mark.parametrize("at", [1, 2, 24])
def test_a_row_that_a_total_counts_in_is_data(at):
    rows = [*ROWS[:at], summary("north", ROWS[:at], np.mean, 1), *ROWS[at:]]
    assert len(read(text([NAMES, *rows, summary("Total", rows)]))[0]) == 25


def test_a_mean_may_have_fewer_decimals_than_its_column():
    rows = [[town, 0.3048, age, price] for town, _, age, price in ROWS]
    assert len(read(text([NAMES, *rows, summary("Mean", rows, np.mean, 1)]))[0]) == 24


def test_a_person_is_told_of_a_title():
    options = Options("t", None, None, None, None, (), None, frozenset(), lambda names: ())
    file = read_file(io.BytesIO(text([["In thousands"], [], NAMES, *ROWS]).encode()), options)
    assert file.notes == ["Line 1 ('In thousands') is left out as a title."]


def test_an_explanation_reads_cells_as_the_file_wrote_them():
    rows = [[f"{area}%", price] for _, area, _, price in ROWS]
    table, _ = read(text([["share", "price"], *rows]))
    near = Neighbourhood(Background(table), table.iloc[0], "possible", next(iter(KERNELS)))
    formula = Formula.from_json(near.formula(Formula.parse("2*share").tree).to_json())
    assert formula.predict({"share": "58%"}) == 116


def test_random_tables_keep_their_rows():
    for seed in range(60):
        draw = np.random.default_rng(seed)
        shape = draw.integers(5, 60), draw.integers(1, 8)
        values = [draw.integers(0, 6, shape), draw.lognormal(2, 1.5, shape).round(1)][seed % 2]
        table = pd.DataFrame(values).add_prefix("x").mask(draw.random(shape) < 0.03)
        table["kind"] = draw.choice(list("abc"), len(table), p=[0.6, 0.35, 0.05])
        assert len(read(table.to_csv(index=False))[0]) == len(table), seed


def test_what_a_workbook_hides_is_told():
    rows = [["a", "b", "c"], ["x_x000D_", 1, "=B2*2"], ["x", "#DIV/0!", "=B3*2"], ["y", 3, 6]]
    table, notes = read(workbook(data=[[], *([None, *row] for row in rows)]))
    assert table.fillna(0).values.tolist() == [["x", 1, 0], ["x", 0, 0], ["y", 3, 6]]
    assert "formulas with no saved value (2, from line 3)" in notes and "save it first" in notes
    assert "Line 4 of t has '#DIV/0!' in column 'b'" in notes


def test_formulas_saved_as_zero_for_later_are_gaps():
    rows = [["a", "b", "c"], *([at, f"=A{at}*2", f"=A{at}-2"] for at in (2, 3, 4))]

    def as_xlsxwriter(xml):
        xml = re.sub(
            rb"(A(\d)-2</f>)<v ?/?>(</v>)?", lambda m: b"%s<v>%d</v>" % (m[1], int(m[2]) - 2), xml
        )
        return re.sub(rb"<v ?/>|<v></v>", b"<v>0</v>", xml)

    table, notes = read(rezipped(workbook(data=rows), as_xlsxwriter))
    assert table["b"].isna().all() and table["c"].tolist() == [0, 1, 2]
    assert "formulas with no saved value (3, from line 2)" in notes


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_other_workbooks(tmp_path, kind):
    sums = ["All", *(f"=SUM({column}2:{column}25)" for column in "BCD")]
    spans = [datetime.timedelta(minutes=minutes) for minutes in (95, 1570, 20)]
    clocks = [datetime.time(8, 30), datetime.time(23, 5, 9), None]
    odd = [["ratio", "took", "at"], *zip([1.5, "=1/0", 4], spans, clocks, strict=True)]
    book = workbook(about=[["Houses"]], data=[NAMES, *ROWS, sums], odd=odd)
    (tmp_path / "a.xlsx").write_bytes(book)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", kind, "a.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=120, capture_output=True)
    table, notes = read((tmp_path / f"a.{kind}").read_bytes())
    pd.testing.assert_frame_equal(table, HOUSES)
    assert "Line 26 ('All') is left out" in notes
    for content in (book, (tmp_path / f"a.{kind}").read_bytes()):
        table, notes = read(content, sheet="odd")
        assert table["took"].tolist() == spans and table["at"].tolist() == clocks
    assert "Line 3 of t has '#DIV/0!' in column 'ratio', which is read as a gap" in notes
    assert "took_minutes" in split_target(table, "ratio")[0]


def rezipped(content, change):
    with zipfile.ZipFile(io.BytesIO(content)) as old:
        return zipped({path: change(old.read(path)) for path in old.namelist()})


def zipped(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for path, content in members.items():
            archive.writestr(path, content)
    return stream.getvalue()


def test_a_small_workbook_that_would_fill_the_memory_is_refused_unread():
    far = b'<row r="90000"><c r="ALL90000"><v>1</v></c></row></sheetData>'
    repeated = (
        '<table:table-row table:number-rows-repeated="900000">'
        '<table:table-cell table:number-columns-repeated="100" office:value-type="float"/>'
    )
    for content in (
        rezipped(workbook(data=ROWS), lambda xml: xml.replace(b"</sheetData>", far)),
        workbook(data=[["x" * 32_000] * 100] * 160),
        zipped({"content.xml": repeated}),
    ):
        with pytest.raises(PlainfitError, match="past the limit"):
            read(content)


def test_a_stray_cell_is_remembered_in_parquet_and_left_out_of_a_search():
    table, _ = read(text([NAMES, *ROWS[:5], ["north", 90, "new build", 300000], *ROWS[5:]]))
    stored = pd.read_parquet(io.BytesIO(table.to_parquet(index=False)))
    with pytest.raises(PlainfitError, match="Line 7 of t has 'new build' in column 'age'"):
        split_target(stored, "price", ["age"])
    with warnings.catch_warnings(action="ignore"):
        model = SymbolicRegressor(max_candidates=200).fit(table[["area", "age"]], table["price"])
    assert "'new build'" in " ".join(model.notes_) and "age" not in model.formula_.variables
