"""`plainfit explain`."""

import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from plainfit.cli import files
from plainfit.cli.options import load_taste, option
from plainfit.cli.terminal import say
from plainfit.errors import PlainfitError, printable

if TYPE_CHECKING:
    import pandas as pd

    from plainfit.explain import Explainer, Explanation, ModelExplanation

_TRAINED = ("forest", "boosting")
# Loading a pickle runs its code, so no file is taken for one unless its name says so.
_PICKLE_NAME = re.compile(r"\.(joblib|pkl|pickle)(\.(z|gz|bz2|xz|lzma|lz4))?\Z", re.IGNORECASE)


@files.reads_table
def explain(
    file: files.TableFile,
    row: Annotated[int, option("N", "The row to explain; the first is 1.", min=1)] = 1,
    target: Annotated[str | None, option("NAME", "The column that the model predicts.")] = None,
    model: Annotated[
        str,
        option(
            "KIND|FILE",
            "'forest' or 'boosting', to train one; or your own, as a file of skops, ONNX, XGBoost "
            "or LightGBM, or a pickle (.joblib, .pkl, .pickle). A pickle can run any code, so open "
            "only your own.",
        ),
    ] = "forest",
    classify: Annotated[
        bool, typer.Option("--classify", help="The target's numbers stand for classes.")
    ] = False,
    exclude: Annotated[
        list[str] | None, option("NAME", "A column not to train on. Repeatable.")
    ] = None,
    keep: files.Keep = None,
    class_name: Annotated[
        str | None, option("NAME", "The class to explain, if not the predicted one.", "--class")
    ] = None,
    threshold: Annotated[
        float | None,
        option("X", "The output, or second class's probability, from which the decision is yes."),
    ] = None,
    gap_code: Annotated[
        float | None, option("X", "The number that your model takes for a gap, or 'nan' for none.")
    ] = None,
    vary: Annotated[
        list[str] | None,
        option(
            "NAME[=RULE]",
            "A feature that may change: at all, 'up', 'down', within LOW:HIGH, or to the levels "
            "a|b. Repeatable.",
        ),
    ] = None,
    to: Annotated[
        str | None, option("CLASS|LOW:HIGH", "The outcome to look for changes to.")
    ] = None,
    all_rows: Annotated[
        bool, typer.Option("--all-rows", help="Give each row's leading reasons, as CSV.")
    ] = False,
    whole_model: Annotated[
        bool, typer.Option("--whole-model", help="Explain the model as a whole.")
    ] = False,
    jobs: Annotated[
        int, option("N", "Threads for --all-rows; -1 is all cores, -2 all but one.")
    ] = 1,
    neighbourhood: Annotated[
        Literal["possible", "continuous", "binary"] | None,
        typer.Option(help="The rows to fit the formula to; 'possible' by default."),
    ] = None,
    kernel: Annotated[
        Literal["root", "standard"], typer.Option(help="'standard' weights near samples more.")
    ] = "root",
    max_features: Annotated[int, option("N", "The most features in a formula.", min=1)] = 5,
    max_size: Annotated[int | None, option("N", "The most faithful formula of this size.")] = None,
    taste: Annotated[str | None, option("FILE", "A saved taste, or 'size' or 'phi'.")] = None,
    preset: Annotated[
        Literal["default", "paper"], typer.Option(help="'paper' is the published method.")
    ] = "default",
    seed: Annotated[int, option("N", "The same seed gives the same result.", min=0)] = 0,
    save: Annotated[
        list[Path] | None,
        option("FILE", "Write it as .json or .html, or all rows as .csv. Repeatable."),
    ] = None,
    all_formulas: Annotated[
        bool, typer.Option("--all-formulas", help="Print every formula, even of low fidelity.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, and not text.")] = False,
    *,
    reading: files.Reading,
) -> None:
    """Explain a model's prediction for one row or for all, or the model as a whole."""
    from plainfit.cli.intake import read_task, read_whole
    from plainfit.explain import Explainer
    from plainfit.explain.explainer import check_options
    from plainfit.explain.models.matching import for_table

    files.check_outputs(save or (), [file, model, taste])
    if (all_rows and (whole_model or as_json)) or ((all_rows or whole_model) and (vary or to)):
        raise PlainfitError(
            "Give --all-rows without --whole-model or --json, and --vary and --to only for one row."
        )
    for path in save or ():
        if path.suffix.lower() not in ((".csv",) if all_rows else (".json", ".html", ".htm")):
            raise PlainfitError(
                f"End the name {path.name} in {'.csv' if all_rows else '.json or .html'}."
            )
    check_options(preset, neighbourhood, kernel, max_features, max_size)
    known_taste = load_taste(taste)
    if model in _TRAINED:
        if target is None:
            raise PlainfitError("Name the column to predict with --target, or give your --model.")
        if gap_code is not None:
            raise PlainfitError("--gap-code is for a model of your own; give --missing instead.")
        X, y, *_ = read_task(file, reading, target, None, exclude, keep, text_target=True)
        _check_row(row, X)
        black_box = _train(X, y, model, classify, seed)
    elif classify or exclude or keep:
        raise PlainfitError(
            "Your model is already trained; leave out --classify, --exclude and --keep."
        )
    else:
        own = _load(Path(model))
        black_box, X = for_table(own, read_whole(file, reading), target or "", gap_code)
        _check_row(row, X)
    explainer = Explainer(
        black_box,
        X,
        neighbourhood=neighbourhood,
        kernel=kernel,
        max_features=max_features,
        max_size=max_size,
        taste=known_taste,
        preset=preset,
        random_state=seed,
        threshold=threshold,
    )
    if all_rows:
        _explain_rows(explainer, X, class_name, jobs, save or [])
        return
    name = black_box.facts.kind if model in _TRAINED else Path(model).name
    found: Explanation | ModelExplanation
    if whole_model:
        found = replace(explainer.explain_model(class_name), about=f"{file.name}, {name}")
    else:
        rules = dict(_variation(text, X) for text in vary) if vary else None
        goal = None if to is None else _range(to) or to
        one = explainer.explain(X.iloc[[row - 1]], class_name, vary=rules, to=goal)
        found = replace(one, about=f"{file.name}, row {row}, {name}")
    try:  # Files first, since a closed pipe ends the program; and the result even if they fail.
        for path in save or ():
            found.save(path)
    finally:
        lines = found.to_text(all_formulas=all_formulas).split("\n")
        print(found.to_json().rstrip() if as_json else "\n".join(map(printable, lines)))


def _explain_rows(
    explainer: "Explainer", X: "pd.DataFrame", label: str | None, jobs: int, save: list[Path]
) -> None:
    from rich.console import Console
    from rich.progress import Progress

    from plainfit.tables.spreadsheet import to_csv

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Explaining", total=1)
        table = explainer.explain_rows(
            X, label, n_jobs=jobs, progress=lambda share: bar.update(task, completed=share)
        )
    table.insert(0, "row", range(1, len(table) + 1))
    for path in save:
        with path.open("wb") as stream:
            to_csv(table, stream)
    if not save:
        to_csv(table, sys.stdout.buffer)


def _variation(text: str, X: "pd.DataFrame") -> tuple[str, Any]:
    """Names and levels may both hold an equals sign."""
    cuts = [at for at, char in enumerate(f"{text}=") if char == "="]
    cut = next((at for at in cuts if text[:at] in X.columns), cuts[0])
    name, rule = text[:cut], text[cut + 1 :]
    if name in X.columns and X[name].dtype.kind not in "biuf":
        return name, rule.split("|") if rule else None
    return name, _range(rule) or (rule.split("|") if "|" in rule else rule or None)


def _range(text: str) -> tuple[float | None, ...] | None:
    try:
        return (
            tuple(float(end) if end else None for end in text.split(":")) if ":" in text else None
        )
    except ValueError:
        return None


def _check_row(row: int, X: "pd.DataFrame") -> None:
    if row > len(X):
        raise PlainfitError(f"The table has {len(X):,} rows; give --row one of them.")


def _train(X: "pd.DataFrame", y: "pd.Series", kind: str, classify: bool, seed: int) -> Any:
    from plainfit.explain.models.training import KINDS, TrainedModel

    model = TrainedModel(X, y, kind, classify=classify, seed=seed)
    measure = "accuracy" if model.classes else "R2"
    held = f"{measure} {model.score:.3f} on {model.held_out_rows:,} held-out rows"
    say(f"Trained the {KINDS[kind]} model: {held if model.held_out_rows else 'no rows held out'}.")
    return model


def _load(path: Path) -> Any:
    import joblib

    from plainfit.explain.models.files import adopt, load_model
    from plainfit.explain.models.predictor import cause_of

    if not path.is_file():
        raise PlainfitError(f"There is no file {path}; give --model a file, forest or boosting.")
    if not _PICKLE_NAME.search(path.name):
        return load_model(path.read_bytes())
    try:
        model = joblib.load(path)
    except Exception as error:  # Unpickling can fail in any way.
        raise PlainfitError(
            f"{path} does not load ({cause_of(error)}); install the packages that it was made with."
        ) from error
    return adopt(model)
