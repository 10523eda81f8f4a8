"""Writing the formulas that `plainfit fit` found to files."""

from collections.abc import Mapping
from pathlib import Path

from plainfit.cli.files import check_writable
from plainfit.cli.terminal import say
from plainfit.errors import PlainfitError
from plainfit.formula import Formula
from plainfit.formula.exports import FORMATS, Format


def format_of(path: Path) -> Format:
    matches = [form for form in FORMATS.values() if path.name.lower().endswith(form.suffix)]
    if not matches:
        known = ", ".join(f"{form.suffix} ({form.label})" for form in FORMATS.values())
        raise PlainfitError(f"Cannot tell the format of {path}; end its name in one of {known}.")
    return max(matches, key=lambda form: len(form.suffix))


def save_formula(formula: Formula, path: Path) -> None:
    path.write_text(format_of(path).render(formula), encoding="utf-8")


def check_folder(folder: Path) -> None:
    """Files of an earlier front would be overwritten, or pass for part of this one."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise PlainfitError(f"{folder} is in use; give --save-front a new or empty folder.")
    check_writable(folder)


def save_all(formulas: Mapping[int, Formula], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for number, formula in formulas.items():
        for form in FORMATS.values():
            try:
                save_formula(formula, folder / f"formula_{number}{form.suffix}")
            except PlainfitError as error:
                say(f"Formula {number} is not saved as {form.label}. {error}")
