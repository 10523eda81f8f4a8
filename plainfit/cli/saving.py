"""Writing the formulas and the taste that `plainfit fit` found to files."""

import os
import secrets
import shutil
from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING

from plainfit.cli.files import check_outputs, check_writable, loses_answers
from plainfit.cli.terminal import say
from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.exports import FORMATS, Format, formats

if TYPE_CHECKING:
    from plainfit.taste import Taste


def format_of(path: Path, dialect: str | None = None) -> Format:
    matches = [
        form for form in formats(dialect).values() if path.name.lower().endswith(form.suffix)
    ]
    if not matches:
        known = ", ".join(f"{form.suffix} ({form.label})" for form in FORMATS.values())
        known += ", .xlsx (a workbook)"
        raise PlainfitError(f"Cannot tell the format of {path}; end its name in one of {known}.")
    return max(matches, key=lambda form: len(form.suffix))


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def save_formula(formula: Formula, path: Path, dialect: str | None) -> None:
    path.write_text(format_of(path, dialect).render(formula), encoding="utf-8")


def check_saves(
    formulas: Sequence[Path],
    folder: Path | None,
    taste_file: Path | None,
    taste: object,
    *,
    table: Path,
    taste_source: str | None,
    report: Path | None,
) -> None:
    """Of the files that are read, only the taste may be written, and only with more answers."""
    check_outputs([*formulas, report], [table, taste_source, folder])
    check_outputs([taste_file], [table, folder, *formulas, report], taste)
    for path in formulas:
        if not is_workbook(path):
            format_of(path)
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise PlainfitError(f"A report is written as HTML; name it {report.stem}.html.")
    if taste_file and taste_file.is_file():
        check_writable(taste_file.resolve().parent)
    if folder:
        # Files of an earlier front would be overwritten, or pass for part of this one.
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise PlainfitError(f"{folder} is in use; give --save-front a new or empty folder.")
        check_writable(folder)
        for path in filter(None, [*formulas, taste_file]):
            if fnmatch(path.resolve().name.lower(), "formula_[0-9]*"):
                check_outputs([path], [folder / path.resolve().name])


def save_taste(taste: "Taste", path: Path) -> None:
    """An earlier file stays whole until the new one is."""
    if not path.is_file():
        return taste.save(path)
    real = path.resolve()
    draft = real.with_stem(f"{real.stem}-{secrets.token_hex(3)}")
    taste.save(draft)
    shutil.copymode(real, draft)
    if loses_answers(real, taste):
        return say(f"{path} gained other answers meanwhile, so your taste is saved as {draft}.")
    return os.replace(draft, real)


def save_all(formulas: Mapping[int, Formula], folder: Path, dialect: str | None) -> None:
    folder.mkdir(exist_ok=True)
    for number, formula in formulas.items():
        for form in FORMATS.values():
            try:
                save_formula(formula, folder / f"formula_{number}{form.suffix}", dialect)
            except PlainfitError as error:
                say(f"Formula {number} is not saved as {form.label}. {error}")
