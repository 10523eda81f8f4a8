"""`plainfit predict`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from plainfit.cli import files
from plainfit.errors import PlainfitError


def predict(
    saved: Annotated[
        Path, typer.Argument(metavar="FORMULA.json", help="A formula saved by plainfit fit --save.")
    ],
    file: files.TableFile,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE.csv", help="Write here, and not to stdout."),
    ] = None,
    encoding: files.Encoding = "utf-8",
    separator: files.Separator = None,
    decimal: files.Decimal = None,
    header_line: files.HeaderLine = None,
    sheet: files.Sheet = None,
    missing: files.Missing = None,
) -> None:
    """Write the table as CSV, with a saved formula's prediction as its last column."""
    from plainfit.formula import Formula
    from plainfit.formula.tree import Equals, walk
    from plainfit.tables import read_table
    from plainfit.tables.spreadsheet import to_csv

    files.check_outputs([output], [saved, file])
    if output and output.suffix.lower() in (".xlsx", ".xls", ".gz", ".tsv", ".json"):
        raise PlainfitError(f"Predictions are written as CSV; name the output {output.stem}.csv.")
    formula = Formula.load(saved)
    texts = {node.name for node in walk(formula.tree) if isinstance(node, Equals)}
    texts |= {name for name, column in formula.columns.items() if column.levels}
    numeric = set(formula.variables) - texts
    table = read_table(
        file,
        encoding=encoding,
        separator=separator,
        decimal=decimal,
        header_line=header_line,
        sheet=sheet,
        missing=missing or (),
        text=lambda name: name not in numeric,  # Other columns pass through as written.
    )
    name = "prediction"
    while name in table.columns:
        name += "_"
    table[name] = formula.predict(table)
    if output:
        with output.open("wb") as stream:
            to_csv(table, stream)
    else:
        to_csv(table, sys.stdout.buffer)
