"""Each export, run by the program that it is meant for, gives what the formula predicts."""

import json
import runpy
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import openpyxl
import pytest
import sympy
from openpyxl.utils import get_column_letter

from plainfit import Formula, PlainfitError
from plainfit.formula import Column
from plainfit.formula.exports import FORMATS
from plainfit.formula.exports.sympy_functions import Level

RUN_ALL = """
import json, runpy, sys
rows = json.load(sys.stdin)
print(json.dumps([list(map(runpy.run_path(path)["predict"], rows)) for path in sys.argv[1:]]))
"""


def cells(table):
    """Rows with None in the gaps, and whole numbers as integers."""
    rows = table.astype(object).where(table.notna(), None).values.tolist()
    return [[int(v) if isinstance(v, float) and v % 1 == 0 else v for v in row] for row in rows]


def test_the_formulas_cover_defined_and_undefined_rows(table, formulas):
    undefined = np.isnan([formula.evaluate(table) for formula in formulas])
    assert 0.1 < undefined.mean() < 0.5


def test_python_without_any_installed_package(table, formulas, agree, tmp_path):
    paths = [tmp_path / f"f{at}.py" for at in range(len(formulas))]
    for path, formula in zip(paths, formulas, strict=True):
        path.write_text(formula.to_python(), encoding="utf-8")
    rows = json.dumps([dict(zip(table, row, strict=True)) for row in cells(table)])
    command = [sys.executable, "-I", "-S", "-c", RUN_ALL, *paths]
    results = json.loads(subprocess.check_output(command, input=rows, text=True))
    for formula, path, values in zip(formulas, paths, results, strict=True):
        agree(formula, values)
        agree(formula, table.apply(runpy.run_path(path)["predict"], axis="columns"))


def test_standard_sql_in_sqlite(table, formulas, agree):
    names = ", ".join('"' + name.replace('"', '""') + '"' for name in table)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({names})")
        marks = ", ".join("?" * table.shape[1])
        database.executemany(f"INSERT INTO t VALUES ({marks})", cells(table))
        for formula in formulas:
            agree(formula, [v for (v,) in database.execute(f"SELECT {formula.to_sql()} FROM t")])


def test_libreoffice(table, formulas, agree, calc, tmp_path):
    book = openpyxl.Workbook()
    for line, row in enumerate(cells(table), 1):
        places = {name: f"{get_column_letter(at)}{line}" for at, name in enumerate(table, 1)}
        book.active.append(row + [formula.to_excel(places) for formula in formulas])
        if isinstance(row[-1], str):
            book.active.cell(line, len(row)).data_type = "s"
    book.save(tmp_path / "book.xlsx")
    sheet = openpyxl.load_workbook(calc(tmp_path / "book.xlsx"), data_only=True).active
    results = sheet.iter_cols(min_col=table.shape[1] + 1, values_only=True)
    for formula, values in zip(formulas, results, strict=True):
        agree(
            formula, [np.nan if v in ("#N/A", "#NUM!", "#DIV/0!", "#VALUE!") else v for v in values]
        )


def test_sympy_and_its_script_where_the_formula_is_defined(table, formulas, tmp_path):
    for formula in formulas:
        expected = formula.evaluate(table)
        defined = ~np.isnan(expected)
        if not defined.any():
            continue
        (tmp_path / "f.py").write_text(FORMATS["sympy"].render(formula), encoding="utf-8")
        script = runpy.run_path(tmp_path / "f.py")
        symbols = [sympy.Symbol(name) for name in formula.variables]
        assert script["symbols"] == symbols
        for expression in formula.to_sympy(), script["expression"]:
            # lambdify lets a symbol named exp hide the function.
            dummies = {symbol: sympy.Dummy() for symbol in symbols}
            function = sympy.lambdify([*dummies.values()], expression.xreplace(dummies), "numpy")
            with np.errstate(all="ignore"):
                values = function(*(table[name].to_numpy() for name in formula.variables))
            values = np.broadcast_to(values, len(table))[defined]
            np.testing.assert_allclose(values, expected[defined], 1e-9, 1e-11, err_msg=str(formula))


def test_sympy_substitutes_and_does_algebra():
    tree = Formula.parse("2*E**2 + 3*(city == 'Oslo') + missing(E)").tree
    expression = Formula(tree, {"E": Column(fill=5.0)}).to_sympy()
    e, city = sympy.symbols("E city")
    assert expression.subs({e: sympy.nan, city: Level("Oslo")}) == 54
    assert expression.subs({e: 1, city: Level("Bern")}) == 2
    assert Formula(tree.args[0].args[0], {"E": Column(5.0)}).to_sympy().diff(e).doit() == 4 * e


@pytest.mark.parametrize(
    "text", ["(((9*x)**999)**999)**999", "(1/9)**9**9*x", "exp(999*999*999*log(9*x))"]
)
def test_sympy_works_out_no_huge_number_exactly(text):
    exact = Formula.parse(text).to_sympy().atoms(sympy.Rational)
    assert all(max(abs(number.p), number.q) < 1000 for number in exact)


def test_the_excel_download_says_which_cell_holds_what():
    lines = FORMATS["excel"].render(Formula.parse("b + `=cmd`")).splitlines()
    assert lines[0] == '=IF(A2="",NA(),A2+0) + IF(B2="",NA(),B2+0)'
    assert lines[2:] == ["A2 holds 'b'", "B2 holds '=cmd'"]


@pytest.mark.parametrize(
    ("export", "message"),
    [
        (lambda: Formula.parse("a").to_python("import os"), "cannot name the function"),
        (lambda: Formula.parse("a + b").to_excel({"a": "A1"}), "Give 'b' a cell"),
        (lambda: Formula.parse("a").to_excel({"a": "A1+1"}), "Give 'a' a cell"),
        (lambda: Formula.parse("max(" * 30 + "a" + ", b)" * 30).to_sql(), "too deeply"),
        (lambda: Formula.parse("(" * 20 + "a" + ")**b" * 20).to_excel(), "Excel's limit"),
        (lambda: Formula.parse("max(a, sqrt(-1))").to_sympy(), "undefined on every row"),
        (lambda: Formula.parse("9**9**9**9*x").to_sympy(), "undefined on every row"),
        (lambda: Formula.parse("(x - x + 9)**9**9").to_sympy(), "undefined on every row"),
        (lambda: Formula.parse("sin(exp(exp(exp(9.5))))").to_sympy(), "undefined on every row"),
    ],
)
def test_what_cannot_be_exported_is_explained(export, message):
    with pytest.raises(PlainfitError, match=message):
        export()
