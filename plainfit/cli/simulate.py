"""`plainfit simulate`."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from plainfit.cli.files import Reading, check_outputs, reads_table
from plainfit.cli.terminal import say
from plainfit.errors import PlainfitError, printable

if TYPE_CHECKING:
    import pandas as pd

    from plainfit.simulate.experiments import Outcome
    from plainfit.simulate.journal import Journal, Trial
    from plainfit.simulate.searching import Table


class Experiment(StrEnum):
    LEARNING = "1"
    LONG = "1-long"
    SEARCH = "2"


@reads_table
def simulate(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="Tables for experiment 2; else a built-in one."),
    ] = None,
    targets: Annotated[
        list[str] | None,
        typer.Option(
            "--target", "-t", metavar="NAME", help="Once for each table; else its last column."
        ),
    ] = None,
    experiments: Annotated[
        list[Experiment] | None,
        typer.Option("--experiment", "-e", help="Which to run; else all. Repeatable."),
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where the results go.")
    ] = Path("simulation"),
    size: Annotated[
        Literal["quick", "medium", "paper"],
        typer.Option(help="About two minutes, half an hour, or two hours on one core."),
    ] = "quick",
    repeats: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=1000, help="Seeds, and runs on each split."),
    ] = None,
    wrong: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of answers that users get wrong.")
    ] = 0.0,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="The first seed.")] = 0,
    jobs: Annotated[
        int, typer.Option(metavar="N", max=64, help="Processes; -1 is all cores, -2 all but one.")
    ] = 1,
    *,
    reading: Reading,
) -> None:
    """Repeat ML-PIE's experiments with simulated users. If it is stopped, run it again to go on."""
    chosen = list(dict.fromkeys(experiments or Experiment))
    if jobs == 0:
        raise PlainfitError("Set --jobs to a number of processes, or to -1 for all cores.")
    if not 0 <= wrong <= 0.5:
        raise PlainfitError(f"Set --wrong to a share from 0 to 0.5, not to {wrong}.")
    if files and Experiment.SEARCH not in chosen:
        raise PlainfitError("Only experiment 2 reads tables; add --experiment 2 or leave them out.")
    if targets and len(targets) != len(files or ()):
        raise PlainfitError("Give --target once for each table, in their order, or not at all.")
    for kind in ("csv", "png"):
        check_outputs(output.glob(f"experiment-*/*.{kind}"), files or ())

    from plainfit.simulate import experiments as outcomes
    from plainfit.simulate import learning, searching, sizes
    from plainfit.simulate.journal import Journal

    scope = sizes.SIZES[size]
    if repeats:
        scope = replace(scope, seeds=repeats, long_seeds=repeats, runs=repeats)
    tables = _tables(files or [], targets, reading) if Experiment.SEARCH in chosen else []
    journal = Journal(output)
    for experiment in chosen:
        trials: Sequence[Trial]
        if experiment is Experiment.LEARNING:
            trials, conclude = (
                learning.learning_trials(scope, seed, wrong),
                outcomes.learning_outcome,
            )
        elif experiment is Experiment.LONG:
            trials, conclude = learning.long_trials(scope, seed, wrong), outcomes.long_outcome
        else:
            trials = searching.search_trials(tables, scope, seed, wrong)
            conclude = outcomes.search_outcome
        rows = _run(f"Experiment {experiment}", journal, trials, jobs)
        _write(conclude(rows), output / f"experiment-{experiment}")
    if size == "quick":
        say("The quick size is too small for the tests to show much; try --size medium.")


def _tables(files: list[Path], targets: list[str] | None, reading: Reading) -> "list[Table]":
    from plainfit.cli.intake import read_whole
    from plainfit.simulate.searching import Table
    from plainfit.tables import split_target
    from plainfit.tables.builtin import builtin_tables

    if not files:
        builtin = builtin_tables()["diabetes"]
        return [Table("diabetes", *split_target(builtin.load(), builtin.target))]
    tables: dict[str, Table] = {}
    for place, file in enumerate(files):
        if file.stem in tables:
            raise PlainfitError(f"Two tables are named {file.stem}; rename one or leave it out.")
        frame = read_whole(file, reading)
        target = targets[place] if targets else str(frame.columns[-1])
        tables[file.stem] = table = Table(file.stem, *split_target(frame, target))
        say(f"Predicting {table.y.name} from {len(table.X.columns)} columns of {file}.")
    return list(tables.values())


def _run(title: str, journal: "Journal", trials: "Sequence[Trial]", jobs: int) -> "pd.DataFrame":
    from rich import progress
    from rich.console import Console

    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
    try:
        with progress.Progress(
            title, *columns, console=Console(stderr=True), redirect_stdout=False
        ) as bar:
            task = bar.add_task(title, total=len(trials))
            return journal.run(trials, jobs, lambda done: bar.update(task, completed=done))
    except KeyboardInterrupt:
        say("Stopped. Finished trials are kept, so the same command goes on from here.")
        raise typer.Exit(130) from None


def _write(outcome: "Outcome", folder: Path) -> None:
    from plainfit.tables.spreadsheet import to_csv

    folder.mkdir(exist_ok=True)
    for name, table in (outcome.tables | outcome.tests).items():
        with (folder / f"{name}.csv").open("wb") as stream:
            to_csv(table, stream)
    for name, figure in outcome.plots.items():
        figure.savefig(folder / f"{name}.png", dpi=130)
    for name, tests in outcome.tests.items():
        lines = tests.to_string(index=False, float_format="{:.3f}".format).splitlines()
        print(*map(printable, [f"{folder / name}.csv", *lines, ""]), sep="\n")
    say(f"Wrote the tables, tests and plots to {folder}.")
