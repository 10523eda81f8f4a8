import datetime
import gzip
import io
import json
import warnings
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from plainfit import PlainfitError, PlainfitWarning, read_table
from plainfit.tables import layout, limits, split_target

pytestmark = pytest.mark.filterwarnings("error")

CLEAN = "city,area,price\nOslo,52.5,3100\nMalmö,-71,2450.25\nOslo,,1800\nBern,0.5,990\n"
EXPECTED = pd.DataFrame(
    {
        "city": ["Oslo", "Malmö", "Oslo", "Bern"],
        "area": [52.5, -71, np.nan, 0.5],
        "price": [3100, 2450.25, 1800, 990],
    }
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
ALIGNED = EXPECTED.to_string(index=False, na_rep="NA")
HEADER, BODY = CLEAN.split("\n", 1)


def read(content, **options):
    data = content.encode() if isinstance(content, str) else content
    return read_table(io.BytesIO(data), name="t.csv", **options)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


ROWS = [list(EXPECTED), *EXPECTED.astype(object).where(EXPECTED.notna(), None).values.tolist()]
RECORDS = EXPECTED.to_json(orient="records", indent=2)


def stata(table, version):
    table.to_stata(stream := io.BytesIO(), write_index=False, version=version)
    return stream.getvalue()


def zipped(member):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr(member, CLEAN)
    return stream.getvalue()


SAME = {
    "json": RECORDS,
    "json in utf-16": RECORDS.encode("utf-16"),
    "json in an envelope": f'\ufeff {{"count": 4, "tags": ["a"], "items": {RECORDS}}}',
    "json lines": EXPECTED.to_json(orient="records", lines=True).replace("\n", "\r\n\r\n"),
    "json as pasted": f"```json\n// exported today\n{RECORDS}\n```\n".replace("\n", "\r"),
    "json of lists": json.dumps(EXPECTED.to_dict("list")),
    **{f"json by {o}": EXPECTED.to_json(orient=o) for o in ("columns", "index", "split")},
    "stata": stata(EXPECTED.astype({"city": "category", "area": "float32"}), 118),
    "old stata": stata(EXPECTED, 114),
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("3100", "3.100").replace("2450", "2.450"),
    "thousands spaces": EUROPEAN.replace("3100", "3\u00a0100").replace("1800", "1 800"),
    "thousands commas": CLEAN.replace("3100", '"3,100"').replace("1800", '"1,800"'),
    "quoted decimal commas": "\n".join(
        ",".join(f'"{cell}"' for cell in line.split(";")) for line in EUROPEAN.splitlines()
    ),
    "declared separator": "sep=;\n" + EUROPEAN,
    "padded": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "title": "Flats, by city\n\n" + CLEAN,
    "padded title": "Flats,,\n,,\n" + CLEAN,
    "export details": "Exported:,2024-01-02,\nRows:,4,\n,,\n" + CLEAN,
    "blank rows": "\n" + CLEAN.replace("\nBern", "\n\n  \n,,\nBern") + ",,\n\n",
    "blank row under the header": f"{HEADER}\n\n{BODY}",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "loose accents": CLEAN.replace("ö", "o\u0308"),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "accountant's minus": CLEAN.replace("-71", "(71)"),
    "trailing minus": CLEAN.replace("-71", "71-"),
    "exponents": CLEAN.replace("52.5", "5.25E+01"),
    **{f"gap as {m}": CLEAN.replace(",,", f",{m},") for m in ("NA", "n/a", "?", "-", " NULL ")},
    "utf-16": CLEAN.encode("utf-16"),
    "unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "runs of spaces": ALIGNED,
    "titled runs of spaces": "Flats that were sold in the year\n\n" + ALIGNED,
    "a title as wide as the table": "Flats of 2024\n\n" + ALIGNED,
    "titles right above runs of spaces": "Flats sold in Norway\nExported today\n" + ALIGNED,
    "spaces around quotes": CLEAN.replace("Oslo,", ' "Oslo" ,'),
    "parquet": EXPECTED.to_parquet(),
    "parquet with an index": EXPECTED.astype({"city": "category"})
    .set_axis([9, 3, 5, 1])
    .to_parquet(),
    "parquet of text": EXPECTED.astype("str").to_parquet(),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "workbook": workbook(data=ROWS),
    "offset workbook": workbook(data=[["Flats"], [], *([None, *row] for row in ROWS)]),
    "notes sheet first": workbook(notes=[["Read me"], ["Flats in 2024"]], data=ROWS),
    "numbers stored as text": workbook(data=[[c and str(c) for c in row] for row in ROWS]),
}


@pytest.mark.parametrize("form", SAME)
def test_a_file_as_people_save_it_equals_the_clean_one(form):
    pd.testing.assert_frame_equal(read(SAME[form]), EXPECTED)


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (CLEAN + "Total,-18,8340.25\n", "Line 6 .'Total'. is left out"),
        (CLEAN + "\nSource: land registry\n", "Line 7 .* footnote"),
        ("Place,Flat,\n" + CLEAN, "names are taken from line 2"),
        (EXPECTED.to_csv(), "only numbers the rows"),
        (CLEAN.replace(",,", ",#DIV/0!,"), "Line 4 .* '#DIV/0!' .* gap"),
        (CLEAN.replace("3100", '"$3,100"'), r"'price' .* '\$3,100' is 3100"),
        (HEADER + "\n" + BODY.replace("\n", " kr\n"), "'3100 kr' is 3100"),
        (
            CLEAN.replace("52.5", "52.5%").replace("71", "71 %").replace("0.5", "0.5%"),
            "'52.5%' is 52.5",
        ),
        (EUROPEAN.replace("2450,25", "2.450,25 €").encode("cp1252"), "Western Windows|is 2450.25"),
        (CLEAN.encode("cp1252"), "Western Windows text, so line 3 has 'Malmö'"),
        (f"{HEADER}\n,m2,kr\n{BODY}", "Line 2 is left out as a row of units"),
        (f"{HEADER}\n[-],[m²],[m²]\n{BODY}", "row of units"),
        (f"{HEADER}\ntext,m2,kr\n{BODY}", "row of units"),
        ("Flat,Flat,Flat\n" + CLEAN, "names are taken from line 2"),
        (CLEAN.replace("Bern", f"\ufeff{HEADER}\nBern"), "Line 5 repeats the header"),
        ("Flats\n" + CLEAN.replace("Bern", f"Flats\n{HEADER}\nBern"), "repeats the header"),
        (f"{HEADER}\n,m,kr\n" + BODY.replace("Bern", f"{HEADER}\n,m,kr\nBern"), "units|repeats"),
        (workbook(data=[*ROWS[:3], ROWS[0], *ROWS[3:]]), "Line 4 repeats the header"),
        (workbook(data=[ROWS[0], [None, "m2", "kr"], *ROWS[1:]]), "row of units"),
        (workbook(a=ROWS, b=ROWS), "Sheet 'a' is read; set sheet to read 'b'"),
        (EXPECTED.assign(tags=[[1], [], [], [2]]).to_parquet(), "'tags' holds lists"),
    ],
)
def test_what_is_left_out_is_told(content, note):
    with pytest.warns(PlainfitWarning, match=note):
        pd.testing.assert_frame_equal(read(content), EXPECTED)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "t.csv is empty"),
        (" \n,,\n", "t.csv is empty"),
        (HEADER, "header but no rows"),
        (HEADER + "\n,,\n", "header but no rows"),
        (CLEAN.replace("Malmö", '"Malmö').replace("Bern", '"Bern"'), "Line 3 .* quote"),
        ("a\n1,5\n2,5\n", "Line 2 .* has 2 cells"),
        (SAME["parquet"][:200], "not a readable Parquet"),
        ("a;b\n1.234;1\n2.500;2\n", "Line 2 .* '1.234' .* 1.234 or 1234.* decimal"),
        ('a,b\n"1,234",1\n"2,500",2\n', "Line 2 .* '1,234' .* 1234 or 1.234.* decimal"),
        (CLEAN.replace("2450.25", "2,450.25"), "Line 3 .* has 4 cells where the table has 3"),
        (ALIGNED.replace("NA", "  "), "Line 4 .* has 2 cells"),
        ("living area price\n1 2\n3 4\n", "Line 2 .* has 2 cells where the table has 3"),
        (CLEAN.replace("Bern", "Bern, BE"), "Line 5 .* has 4 cells"),
        (CLEAN.replace("Malmö", '"Malmö'), "Line 3 .* quote"),
        (CLEAN.replace("1800", '"1800'), "Line 4 .* quote"),
        ("都市,価格\n東京、,1\n".encode("shift_jis"), "is not .* text.* set encoding"),
        (CLEAN.replace("Bern", "Be\0rn"), "Line 5 .* NUL"),
        (SAME["gzip"][:-12], "damaged gzip"),
        (SAME["workbook"][:500], "not a readable workbook"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "has a password"),
        (workbook(data=[]), "is empty"),
        (RECORDS[:-9], "damaged JSON"),
        ('{"a": 1}\n\n{"a": 2\n{"a": 3}', "damaged JSON.* line 4"),
        ("[[1, 2], [3, 4]]\n", "JSON, but holds no table"),
        ('{"name": "x", "needs": {"a": 1}}\n', "JSON, but holds no table"),
        (SAME["stata"][:700], "Stata file that cannot be read"),
        (EXPECTED.to_html(), "web page"),
        ("<!DOCTYPE html>\n<p>Sign in", "web page"),
        (EXPECTED.to_xml(parser="etree"), "XML"),
        (b"%PDF-1.7\n%\xe2\xe3\x81", "PDF"),
        (b"$FL2@(#) SPSS DATA FILE\0\0", "SPSS"),
        (b"\x89PNG\r\n\x1a\n\0\0", "picture"),
        (bytes(range(256)) * 9, "nor a table of a known format"),
        (zipped("flats.csv"), "zip archive of 'flats.csv'"),
        (zipped("word/document.xml"), "Word document"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_what_is_ambiguous_or_broken_is_refused_with_its_place(content, message):
    with pytest.raises(PlainfitError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("52.5,3100", "tbd,3100"), "Line 2 .* 'tbd' in column 'area'"),
        (EXPECTED.assign(area=[1, np.inf, 2, 3]).to_parquet(), "Line 2 .* 'inf' in column 'area'"),
        (CLEAN.replace("-71", "about 71"), "Line 3 .* 'about 71' in column 'area'.* correct"),
        ("Flats\n\n" + CLEAN.replace("Malmö", '"M\nö"').replace("0.5", "tbd"), "Line 8 .*'tbd'"),
        (CLEAN.replace("-71", "71%"), "Line 3 .* '71%' .* one unit"),
        (CLEAN.replace("-71", "inf"), "Line 3 .* 'inf'"),
        (CLEAN.replace("-71", "1e999"), "Line 3 .* '1e999'"),
        (CLEAN.replace("-71", "71 m"), "Line 3 .* '71 m' .* one unit"),
        (EUROPEAN.replace("0,5", "0.5"), "Line 5 .* '0.5' .* decimal mark is ','"),
        (workbook(data=[*ROWS, ["Rome", "tbd", 1]]), "Line 6 .* 'tbd'"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_stray_cell_holds_up_only_its_column(content, message):
    with pytest.warns(PlainfitWarning, match=message):
        table = read(content)
    assert list(split_target(table, "price")[0]) == ["city"]
    for task in (["price", ["AREA"]], ["area"]):
        with pytest.raises(PlainfitError, match=message):
            split_target(table, *task)
    assert "area" in split_target(table.assign(area=table.index * 1.5), "price")[0]


def test_a_stray_word_in_the_first_row_is_no_unit():
    with pytest.warns(PlainfitWarning, match="Line 2 .* 'tbd'"):
        assert len(read("city,price\nOslo,tbd\nBern,2\nRome,3\nOslo,4\n")) == 4


@pytest.mark.parametrize(
    ("content", "options", "a"),
    [
        ("a;b\n1.234;1\n2.500;2\n", {"decimal": "."}, [1.234, 2.5]),
        ("a;b\n1.234;1\n2.500;2\n", {"decimal": ","}, [1234, 2500]),
        ("a;b\n1.234;1,5\n2.500;2\n", {}, [1234, 2500]),
        ("a,b\n1.234,1\n2.500,2\n", {}, [1.234, 2.5]),
        ("a\n1,5\n2,5\n", {"separator": ";"}, [1.5, 2.5]),
        ("a   b\n 1.5  2\n-3   4\n", {}, [1.5, -3]),
        ("a,b\nö,1\nü,2\n".encode("cp1252"), {"encoding": "cp1252"}, ["ö", "ü"]),
        ("a\tb\nö\t1\nü\t2\n".encode("utf-16"), {"encoding": "utf-16"}, ["ö", "ü"]),
        ("a,b\n-999,1\ntbd,2\n3,3\n", {"missing": [-999, "tbd"]}, [np.nan, np.nan, 3]),
        ("a,b\n-999.0,1\n3,3\n", {"missing": ["-999"]}, [np.nan, 3]),
        ('a,b\n"1,5",1\n"1,234",2\n', {}, [1.5, 1.234]),
        ("a\tb\n" + "1.234\t1\n" * 300 + "1.234\t1,5\n", {}, [1234] * 301),
        ("a,A\n7,1\n8,2\n", {"text": ["A"]}, [7, 8]),
        ("?,EU\n2,US\n3,EU\n", {"names": ["a", "b"]}, [np.nan, 2, 3]),
        (pd.DataFrame({"a": np.float32([0.1, np.nan])}).to_parquet(), {}, [0.1, np.nan]),
        (pd.DataFrame({"a": [2**60 + 1]}).to_parquet(), {"text": "a"}, [str(2**60 + 1)]),
        (pd.DataFrame({"a": [True, False]}).to_parquet(), {}, [True, False]),
        ("x,y\n1,2\n", {"names": ["a", "b"]}, [1]),
        ("<TABLE>\t<DIV>\n1\t2\n", {"names": ["a", "b"]}, [1]),
        ("[x],{y}\n1,2\n", {"names": ["a", "b"]}, [1]),
        ('[{"x": {"y": 1}, "b": true}, {"b": null}]', {"names": ["a", "b"]}, [1, np.nan]),
        ("a,b\n8:30,1\n,2\n", {}, [datetime.time(8, 30), None]),
        ("a,b\n45:10,1\n12:30,2\n", {}, ["45:10", "12:30"]),
        ("a,b\n26:00:00,1\nNA,2\n", {}, pd.to_timedelta(["26:00:00", None])),
        (
            "a,b\n" + "".join(f"C{at},1\n" for at in range(600)) + ",1\nnan,1\n",
            {},
            [*(f"C{at}" for at in range(600)), np.nan, np.nan],
        ),
        ("2019,2020\n1,2\n", {"header_line": 0, "names": ["a", "b"]}, [2019, 1]),
        ("0,1\n1,2\n5,7\n", {"names": ["a", "b"]}, [0, 1, 5]),
        ("a,b\n007,1\n8,2\n", {"text": ["a"]}, ["007", "8"]),
        ("x,y\n1,2\na,b\n3,4\n", {"header_line": 3}, [3]),
        ("a,2019,2020\nx,5,6\ny,7,8\n", {}, ["x", "y"]),
        ("a,b\nTRUE,1\nfalse,2\n", {}, [True, False]),
        ("a,b\nNone,1\nMild,2\n,3\n", {}, ["None", "Mild", np.nan]),
        ("a,b\n2024-01-02,1\n2024-01-03,2\n", {}, ["2024-01-02", "2024-01-03"]),
        ('a,b\n"x, ""y""\nz",1\n5" pipe,2\n', {}, ['x, "y"\nz', '5" pipe']),
        (workbook(s=[["a", "b"], [datetime.datetime(2024, 1, 2), 1]]), {}, ["2024-01-02"]),
        (workbook(s=[["a", "b"], [1.234, 1], ["2,5", 2]]), {}, [1.234, 2.5]),
        (workbook(s=ROWS, t=[["a", "b"], [1, 2]]), {"sheet": "t"}, [1]),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_values(content, options, a):
    pd.testing.assert_series_equal(
        read(content, **options)["a"], pd.Series(a, name="a"), rtol=0, atol=0
    )


@pytest.mark.parametrize(
    ("values", "note"),
    [
        (["NA", "EU", "EU"], "'NA' .* kept as a category"),
        (["usa", "USA", "japan"], "'USA' .* kept apart from 'usa'"),
        (["0", "1", "2", "3+"] * 3, "'3\\+' .* read as text"),
    ],
)
def test_doubtful_categories_are_kept_and_told(values, note):
    with pytest.warns(PlainfitWarning, match=note):
        table = read("a,b\n" + "".join(f"{value},1\n" for value in values))
    assert table["a"].tolist() == values


@pytest.mark.parametrize(
    "content", [BODY, "Flats\n\n" + BODY, workbook(s=ROWS[1:])], ids=["bare", "title", "workbook"]
)
def test_a_file_without_a_header_keeps_its_first_row(content):
    with pytest.warns(PlainfitWarning, match="read as data.* option names"):
        assert list(read(content)) == ["column_1", "column_2", "column_3"]
    pd.testing.assert_frame_equal(read(content, names=list(EXPECTED)), EXPECTED)


@pytest.mark.parametrize("text", ["℃", "£", "Госу", "迸侗", "35 ℃, 92 µm", "Nibu ✅"])
def test_utf8_is_never_taken_for_another_encoding(text):
    assert read(f'"{text}",b\nx,1\n').columns[0] == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_after_a_megabyte(encoding):
    content = "a,b\n" + f"{'x' * 1020},1\n" * 1100 + "Malmö,2\n"
    with warnings.catch_warnings(action="ignore", category=PlainfitWarning):
        assert read(content.encode(encoding))["a"].iloc[-1] == "Malmö"


def test_a_comma_in_dollars_parts_the_thousands():
    with pytest.warns(PlainfitWarning, match="is 250000"):
        assert read('a,b\n"$250,000",1\n"$1,500",2\n')["a"].tolist() == [250_000, 1500]


def test_every_column_gets_a_name_of_its_own():
    with pytest.warns(PlainfitWarning, match="'a' in columns 1 and 2.* option names"):
        table = read('a,a,,a_2,"b\n(kg)"\n1,2,3,4,5\n')
    assert table.iloc[0].to_dict() == {"a": 1, "a_3": 2, "column_3": 3, "a_2": 4, "b (kg)": 5}


def test_a_long_file_keeps_every_digit_and_a_late_fault_is_found(monkeypatch):
    monkeypatch.setattr(layout, "_BLOCK_CELLS", 200)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 2)), columns=["a", "b"])
    text = table.to_csv(index=False)
    pd.testing.assert_frame_equal(read(text + "\n" * 300), table, check_exact=True)
    assert read(text + '"1,200",2\n')["a"].iloc[-1] == 1200
    with pytest.warns(PlainfitWarning, match=r"Line 1002 .* 'x' in column 'b'"):
        read(text + "1,x\n")


@pytest.mark.parametrize("form", ["clean", "gzip", "workbook", "parquet"])
@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_limits(monkeypatch, form, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(PlainfitError, match="past the limit of 2 "):
        read(SAME[form])


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "nope"},
        {"decimal": ";"},
        {"separator": ";;"},
        {"header_line": 9},
        {"text": "x"},
        {"names": ["a"]},
    ],
    ids=str,
)
def test_a_wrong_option_is_named(options):
    with pytest.raises(
        PlainfitError, match=r"encoding|decimal|separator|header_line|names|column 'x'"
    ):
        read(CLEAN, **options)


def test_paths_and_open_files(tmp_path):
    path = tmp_path / "flats (2).CSV"
    path.write_text(CLEAN, encoding="utf-8")
    with path.open("rb") as stream:
        pd.testing.assert_frame_equal(read_table(stream), read_table(str(path)))
        assert not stream.closed
    with pytest.raises(PlainfitError, match=r"Cannot open .*absent\.csv"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(PlainfitError, match="binary mode"):
        read_table(io.StringIO(CLEAN))


def test_damaged_files_never_escape_as_another_error():
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(300):
        chars = list([CLEAN, EUROPEAN][rng.integers(2)])
        for at in rng.integers(len(chars), size=4):
            chars[at] = str(rng.choice(["", '"', "\n", ",", ";", " ", "\t", "e", "-", "\r"]))
        with warnings.catch_warnings(action="ignore", category=PlainfitWarning):
            try:
                outcomes.add(type(read("".join(chars))))
            except PlainfitError:
                outcomes.add(PlainfitError)
    assert outcomes == {pd.DataFrame, PlainfitError}
