"""`plainfit explain`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from plainfit.cli import files
from plainfit.cli.options import load_taste, option
from plainfit.cli.terminal import printable, say
from plainfit.errors import PlainfitError

if TYPE_CHECKING:
    import pandas as pd

    from plainfit.explain import Explanation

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
            "'forest' or 'boosting', to train one; or your own model, as a .skops file or a pickle "
            "(.joblib, .pkl, .pickle). A pickle can run any code, so open only your own.",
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
    neighbourhood: Annotated[
        Literal["continuous", "binary"],
        typer.Option(help="'binary' explains by the ranges that the row lies in."),
    ] = "continuous",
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
        list[Path] | None, option("FILE", "Write it as .json or .html. Repeatable.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, and not text.")] = False,
    *,
    reading: files.Reading,
) -> None:
    """Explain a model's prediction for one row with a short formula."""
    from plainfit.cli.intake import read_task, read_whole
    from plainfit.explain import Explainer
    from plainfit.explain.explainer import check_options
    from plainfit.explain.models.predictor import Predictor

    files.check_outputs(save or (), [file, model, taste])
    for path in save or ():
        if path.suffix.lower() not in (".json", ".html", ".htm"):
            raise PlainfitError(f"End the name {path.name} in .json or .html.")
    check_options(preset, neighbourhood, kernel, max_features, max_size)
    known_taste = load_taste(taste)
    if model in _TRAINED:
        if target is None:
            raise PlainfitError("Name the column to predict with --target, or give your --model.")
        X, y, *_ = read_task(file, reading, target, None, exclude, keep, text_target=True)
        _check_row(row, X)
        black_box = _train(X, y, model, classify, seed)
    elif classify or exclude or keep:
        raise PlainfitError(
            "Your model is already trained; leave out --classify, --exclude and --keep."
        )
    else:
        black_box, X = Predictor.of(_load(Path(model))).for_table(
            read_whole(file, reading), target or ""
        )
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
    )
    explanation = explainer.explain(X.iloc[[row - 1]], class_name)
    try:  # Files first, since a closed pipe ends the program; and the result even if they fail.
        for path in save or ():
            explanation.save(path)
    finally:
        print(explanation.to_json().rstrip() if as_json else _as_text(explanation))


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

    from plainfit.explain.models.predictor import cause_of
    from plainfit.explain.models.skops_file import load_skops

    if not path.is_file():
        raise PlainfitError(f"There is no file {path}; give --model a file, forest or boosting.")
    if path.suffix.lower() == ".skops":
        return load_skops(path.read_bytes())
    if not _PICKLE_NAME.search(path.name):
        raise PlainfitError(
            f"{path} is not named as a model's file; save the model with skops.io.dump, as .skops."
        )
    try:
        return joblib.load(path)
    except Exception as error:  # Unpickling can fail in any way.
        raise PlainfitError(
            f"{path} does not load ({cause_of(error)}); install the packages that it was made with."
        ) from error


def _as_text(explanation: "Explanation") -> str:
    lines = str(explanation).split("\n")
    for title, entries in (
        ("From simple to faithful", explanation.front if explanation.front[1:] else ()),
        ("With other features", explanation.alternatives),
    ):
        lines += ["", f"{title}:", "  fidelity  formula"] if entries else []
        for entry in entries:
            mark = "*" if entry.formula == explanation.formula else " "
            lines.append(f"{mark} {entry.fidelity:z8.3f}  {entry.formula}")
    return "\n".join(map(printable, lines))
