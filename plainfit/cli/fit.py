"""`plainfit fit`."""

import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from plainfit.cli import files
from plainfit.cli.options import load_taste, option, searches
from plainfit.cli.terminal import say
from plainfit.errors import ClassesWarning, DoubtWarning, PlainfitError
from plainfit.problem.options import OPTIONS

if TYPE_CHECKING:
    from plainfit.cli.report import Report
    from plainfit.estimators.base import SymbolicEstimator
    from plainfit.report.result import Result

Texts = list[str] | None
Preset = Literal["default", "paper"]


@files.reads_table
@searches
def fit(
    file: files.TableFile,
    target: Annotated[str, option("NAME", "The column to predict.", "--target", "-t")],
    inputs: Annotated[
        Texts,
        option(
            "NAME", "A column to predict from; else all that suit. Repeatable.", "--input", "-i"
        ),
    ] = None,
    keep: files.Keep = None,
    *,
    search: dict[str, Any],
    classes: Annotated[
        bool | None,
        typer.Option("--classes/--numbers", help="Else classes, if it is text or has two values."),
    ] = None,
    positive: Annotated[
        str | None, option("CLASS", "The class to give the probability of; else the last.")
    ] = None,
    threshold: Annotated[
        float | None, option("SHARE", "The probability above which that is predicted; else 0.5.")
    ] = None,
    group: Annotated[
        str | None, option("NAME", "A column whose groups are never split, or none.")
    ] = None,
    time: Annotated[
        str | None, option("NAME", "A column of times, to judge on later rows, or none.")
    ] = None,
    exposure: Annotated[
        str | None, option("NAME", "The column of what each count was taken over, such as years.")
    ] = None,
    weight: Annotated[
        str | None, option("NAME", "The column of the rows' weights; whole numbers are counts.")
    ] = None,
    test: Annotated[Path | None, option("FILE", "Further rows to score each formula on.")] = None,
    formulas: Annotated[
        Texts, option("TEXT", "Your own formula, to score. Repeatable.", "--formula")
    ] = None,
    refit: Annotated[
        bool, typer.Option("--refit", help="Fit the numbers in each --formula anew.")
    ] = False,
    time_limit: Annotated[float | None, option("SECONDS", "How long to search.")] = None,
    max_candidates: Annotated[int | None, option("N", "How many candidates to try.")] = None,
    seed: Annotated[int, option("N", "The same seed gives the same result.", min=0)] = 0,
    jobs: Annotated[int, option("N", "Threads to search on; -1 is all cores, -2 all but one.")] = 1,
    ask: Annotated[
        bool, typer.Option("--ask", help="Learn your taste by asking about pairs of formulas.")
    ] = False,
    questions: Annotated[int, option("N", "How many answers --ask wants.", min=1)] = 20,
    taste: Annotated[str | None, option("FILE", "A saved taste, or 'size' or 'phi'.")] = None,
    save_taste: Annotated[Path | None, option("FILE", "Keep the taste that --ask learns.")] = None,
    preset: Annotated[
        Preset, typer.Option(help="'paper' is ML-PIE's search and learner, as published.")
    ] = "default",
    engine: Annotated[Preset | None, typer.Option(help="The search, if not the preset's.")] = None,
    learner: Annotated[
        Preset | None, typer.Option(help="What learns the taste, if not the preset's.")
    ] = None,
    tree_encoding: Annotated[
        Literal["counts", "levels", "one-hot"] | None,
        typer.Option(help="How the learner sees a formula."),
    ] = None,
    warm_up: Annotated[
        Literal["none", "phi", "feynman"] | None,
        typer.Option(help="What the learner is taught before your first answer."),
    ] = None,
    question_rule: Annotated[
        Literal["information", "random", "uncertainty"] | None,
        typer.Option(help="How the next pair is chosen."),
    ] = None,
    save: Annotated[
        list[Path] | None,
        option("FILE", "Save a formula: .json .xlsx .py .sympy.py .sql .tex .txt. Repeatable."),
    ] = None,
    html: Annotated[
        Path | None, option("FILE.html", "Write a report to hand on.", "--report")
    ] = None,
    pick: Annotated[
        int | None, option("N", "The formula to save or report; else the recommended one.", min=1)
    ] = None,
    save_front: Annotated[
        Path | None, option("FOLDER", "Save every formula in every format.")
    ] = None,
    dialect: Annotated[
        Literal["postgres", "mysql", "sqlite", "duckdb", "sqlserver", "bigquery"] | None,
        typer.Option(help="The database that a saved .sql file is for."),
    ] = None,
    whole_front: Annotated[bool, typer.Option("--all", help="List the whole front too.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    reading: files.Reading,
) -> None:
    """Search for formulas that predict one column from the others. Ctrl-C keeps those found."""
    from plainfit.cli import saving
    from plainfit.cli.classes import one_against_rest, treats_as_classes
    from plainfit.cli.intake import read_for_formulas, read_labels, read_task
    from plainfit.cli.multiclass import Outputs, finish_multiclass
    from plainfit.fitting.own.fit import fit_own
    from plainfit.formula.labels import Labels
    from plainfit.formula.render import render
    from plainfit.formula.template import Template
    from plainfit.problem.building import build_problem
    from plainfit.problem.classes import class_codes, class_names, class_problem
    from plainfit.problem.settings import SearchSettings
    from plainfit.tables.names import match_name, match_names
    from plainfit.tables.units import found_units

    _needs("--refit", refit, "--formula", formulas)
    _needs("--dialect", dialect, "--save", save or save_front)
    _needs("--pick", pick, "--save", save or html)
    _needs("--save-taste", save_taste, "--ask", ask)
    if ask and taste in ("size", "phi"):
        raise PlainfitError(f"--ask cannot teach the fixed taste {taste!r}; leave one of them out.")
    if taste and (learner or tree_encoding or warm_up or question_rule):
        raise PlainfitError(
            "A taste given with --taste keeps its own settings, so leave out --learner, "
            "--tree-encoding, --warm-up and --question-rule."
        )
    if jobs == 0:
        raise PlainfitError("Set --jobs to a number of threads, or to -1 for all cores.")
    known_taste = load_taste(taste)
    saving.check_saves(
        save or [], save_front, save_taste, known_taste, table=file, taste_source=taste, report=html
    )

    if search["labels"]:
        files.check_outputs([*(save or ()), save_taste, html], [search["labels"]])
        search["labels"] = read_labels(search["labels"])
    naming = [name for name, declared in OPTIONS.items() if declared.columns and search[name]]
    kept = [*(keep or ()), *(column for name in naming for column in search[name])]
    typed = [*(formulas or ()), *(search["start_from"] or ())]
    if search["template"]:
        template = Template(search["template"])
        typed.append(render(template.tree))
        kept += [name for columns in template.parts.values() for name in columns]
    excluded = search.pop("excluded_variables")  # They are not even read.
    split: dict[str, Any] = {"group": group, "time": time, "guess": (engine or preset) != "paper"}
    split |= {"weight": weight, "exposure": exposure}
    X, y, groups, times, weights = read_task(
        file, reading, target, inputs, excluded, kept, formulas=typed, text_target=True, **split
    )
    if ask and (engine or preset) != "paper" and not (search["forms"] or search["points"]):
        search["forms"] = "any"
    only = {"--points": search["points"] or None, "--positive": positive, "--threshold": threshold}
    only |= {"--sensitivity": search["sensitivity"]}
    only |= {"--forms card": "card" in (search["forms"] or "") or None}
    of_numbers = exposure or not (split["guess"] or "tree" in (search["forms"] or ""))
    if classes is None and of_numbers and y.dtype.kind in "biuf":
        classes = False  # A count may be only 0 or 1, and the paper's formulas know only numbers.
    classes = treats_as_classes(y, classes, only)
    if positive is not None:
        y, search["positive"] = one_against_rest(y, positive)
    if threshold is not None:
        search["threshold"] = threshold
    multiclass = classes and y.nunique() > 2
    single = {"--formula": formulas, "--pick": pick, "--save-front": save_front}
    if multiclass and (flag := next((flag for flag, given in single.items() if given), None)):
        raise PlainfitError(
            f"Each of the {y.nunique()} classes has formulas of its own, so for {flag} name one "
            "class in --positive."
        )
    if test:  # Its faults too should show before the search.
        files.check_outputs([*(save or ()), save_taste, html], [test])
        table = read_for_formulas(test, reading, [], str(y.name))[0]
        if classes and positive is None:
            class_codes(table[match_name(str(y.name), table.columns)], class_names(y))
    search |= {name: match_names(search[name], X.columns) for name in naming}
    if not search["units"] and (units := found_units(X, y)):
        listed = ", ".join(list(dict.fromkeys(units.values()))[:8])
        say(f"The file gives units ({listed}); add --unit header to hold formulas to them.")
    if formulas:  # A slip in a typed formula should show before the search, not after it.
        posing = class_problem if classes else build_problem
        trial = posing(
            X, y, SearchSettings(cross_validated=classes, labels=search["labels"]), seed=seed
        )
        for formula in formulas:
            for doubt in fit_own(trial, formula, refit)[1].doubts:
                say(f"Warning: {doubt}")

    from plainfit.cli.dialogue import Dialogue
    from plainfit.estimators.classifier import SymbolicClassifier
    from plainfit.estimators.regressor import SymbolicRegressor

    model = (SymbolicClassifier if classes else SymbolicRegressor)(
        time_limit=time_limit,
        max_candidates=max_candidates,
        taste=known_taste,
        n_questions=questions,
        preset=preset,
        n_jobs=jobs,
        random_state=seed,
        engine=engine,
        learner=learner,
        encoding=tree_encoding,
        warm_up=warm_up,
        question_rule=question_rule,
        **search,
    )
    labels = Labels(search["labels"] or {}, str(y.name))
    with Dialogue(questions if ask else 0, labels) as dialogue, warnings.catch_warnings():
        # Reading the table has warned of them, or left them out unless the person said otherwise.
        warnings.simplefilter("ignore", DoubtWarning)
        warnings.simplefilter("ignore", ClassesWarning)
        model.fit(
            X,
            y,
            weights,
            exposure=exposure and match_name(exposure, X.columns),
            groups=False if groups is None else groups,
            times=False if times is None else times,
            chooser=dialogue.ask if ask else None,
            progress=dialogue.show,
            preview=dialogue.preview,
        )

    if multiclass:
        if save_taste and model.taste_:
            saving.save_taste(model.taste_, save_taste)
        own = partial(_report, rows=len(y), typed=[], refit=False, asked=ask)
        outputs = Outputs(save or [], dialect, html, as_json, whole_front)
        return finish_multiclass(model, own, outputs, test, reading, weight)
    report = replace(_report(model, len(y), formulas or [], refit, ask), whole_front=whole_front)
    try:  # Files first, since a closed pipe ends the program; and the result even if they fail.
        if save_taste and model.taste_:
            saving.save_taste(model.taste_, save_taste)
        _save(report, model, save or [], pick or report.recommended, save_front, dialect)
        if test:
            report = _with_test(report, model, test, reading, weight)
        if html:
            html.write_text(report.to_html(_described(report, model, pick)), encoding="utf-8")
            say(f"Wrote the report {html}.")
    finally:
        print(report.to_json() if as_json else report.to_text())


def _needs(flag: str, given: object, other: str, other_given: object) -> None:
    if given and not other_given:
        raise PlainfitError(f"{flag} does nothing without {other}; add that or leave it out.")


def _report(
    model: "SymbolicEstimator", rows: int, typed: list[str], refit: bool, asked: bool
) -> "Report":
    from plainfit.cli.report import INTERRUPTED, Report

    front = model.entries
    own, notes = [], list(model.notes_)
    for formula in typed:
        try:
            with warnings.catch_warnings(action="ignore", category=DoubtWarning):
                own.append(model.assess(formula, refit))
            notes += own[-1].notes
        except PlainfitError as error:
            notes.append(str(error))
    if front[0].bare:
        notes.append("Readability is judged on each formula's bare tree, without its scalings.")
    if model.stop_reason_ == "interrupted":
        notes.append(INTERRUPTED)
    return Report(
        result=model.describe(),
        front=front,
        own=own,
        recommended=[entry.formula for entry in front].index(model.formula_) + 1,
        baseline=model.baseline_,
        rows=rows,
        dropped_rows=model.dropped_rows_,
        candidates=model.n_candidates_,
        stop_reason=model.stop_reason_,
        notes=notes,
        learned=model.taste_.summary() if asked and model.taste_ else None,
    )


def _with_test(
    report: "Report",
    model: "SymbolicEstimator",
    file: Path,
    reading: files.Reading,
    weight: str | None,
) -> "Report":
    from plainfit.cli.intake import read_for_formulas
    from plainfit.tables.target import target_and_weights

    formulas = [entry.formula for entry in report.numbered.values()]
    table, inputs = read_for_formulas(file, reading, formulas, report.result.target)
    y, weights = target_and_weights(table, report.result.target, weight)
    tests = {formula: model.assess_on(inputs, y, formula, weights) for formula in formulas}
    return replace(report, tests=tests, test_file=file.name)


def _described(report: "Report", model: "SymbolicEstimator", pick: int | None) -> "Result":
    return model.describe(report.numbered[pick]) if pick else report.result


def _save(
    report: "Report",
    model: "SymbolicEstimator",
    paths: list[Path],
    pick: int,
    folder: Path | None,
    dialect: str | None,
) -> None:
    from plainfit.cli import saving

    formulas = {number: entry.formula for number, entry in report.numbered.items()}
    if folder:
        saving.save_all(formulas, folder, dialect)
        say(f"Saved {len(formulas)} formulas in {folder}.")
    if pick not in formulas:
        raise PlainfitError(f"There is no formula {pick}; set --pick from 1 to {len(formulas)}.")
    for path in paths:
        if saving.is_workbook(path):
            model.report(path, report.numbered[pick])
        else:
            saving.save_formula(formulas[pick], path, dialect)
        say(f"Saved formula {pick} as {path}.")
