"""`plainfit predict`."""

import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from plainfit.cli import files
from plainfit.errors import PlainfitError, PlainfitWarning

_NOT_CSV = (".xlsx", ".xls", ".ods", ".gz", ".tsv", ".parquet", ".json")


@files.reads_table
def predict(
    saved: Annotated[
        Path, typer.Argument(metavar="FORMULA.json", help="A formula saved by plainfit fit --save.")
    ],
    file: files.TableFile,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE.csv", help="Write here, and not to stdout."),
    ] = None,
    interval: Annotated[
        bool, typer.Option("--interval", help="Add a low and a high after each prediction.")
    ] = False,
    level: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="The share of targets in that interval; else 0.9."),
    ] = None,
    *,
    reading: files.Reading,
) -> None:
    """Write the table as CSV, with a saved formula's prediction as its last column."""
    from plainfit.cli.intake import read_for_formulas
    from plainfit.formula import Formula
    from plainfit.formula.multiclass import read_multiclass
    from plainfit.report.predictions import blanks, class_columns, with_columns
    from plainfit.tables.spreadsheet import to_csv

    files.check_outputs([output], [saved, file])
    if output and output.suffix.lower() in _NOT_CSV:
        raise PlainfitError(f"Predictions are written as CSV; name the output {output.stem}.csv.")
    formulas = read_multiclass(saved.read_bytes()) or [Formula.load(saved)]
    formula, (table, inputs) = formulas[0], read_for_formulas(file, reading, formulas)
    added: dict[str, Any]
    if formula.outcome and not (interval or level is not None):
        added = class_columns(formulas, inputs)
    elif interval or level is not None:  # This warns as `predict` does.
        low, high = formula.predict_interval(inputs, 0.9 if level is None else level).T
        added = {
            "prediction": formula.evaluate(inputs),
            "prediction_low": low,
            "prediction_high": high,
        }
    else:
        added = {"prediction": formula.predict(inputs)}
    for source, rows in blanks(formulas, inputs).items():
        if rows.any():
            fills = (
                f.fill_note([v for v in f.sources if f.sources[v] == source]) for f in formulas
            )
            warnings.warn(
                f"Column {source!r} is blank in {rows.sum():,} of {len(rows):,} rows (first at row "
                f"{rows.argmax() + 1:,}), which may decide their predictions. "
                f"{next(filter(None, fills), '')}".strip(),
                PlainfitWarning,
                stacklevel=1,
            )
    table, _ = with_columns(table, added)
    if output:
        with output.open("wb") as stream:
            to_csv(table, stream)
    else:
        to_csv(table, sys.stdout.buffer)
