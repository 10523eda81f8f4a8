"""Each option of a search reaches the library, the command and the contracts."""

import inspect
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer

from plainfit import PlainfitError, PlainfitWarning, SymbolicRegressor
from plainfit.cli.main import app
from plainfit.cli.options import flag
from plainfit.problem.building import build_problem
from plainfit.problem.options import MAX_SIZE, OPTIONS
from plainfit.problem.settings import SearchSettings
from plainfit.search.evolution.kernel import layout
from plainfit.v1 import common_pb2, study_pb2
from tests.support.tables import fitted, made_from


def test_the_library_the_command_and_the_contracts_offer_the_same_options():
    arguments = SymbolicRegressor().get_params().keys()
    flags = {name for p in typer.main.get_command(app).commands["fit"].params for name in p.opts}
    message = common_pb2.SearchSettings.DESCRIPTOR
    assert OPTIONS.keys() <= arguments
    assert set(map(flag, arguments - {"warm_start"})) <= flags
    assert OPTIONS.keys() == set(message.fields_by_name) - {"preset", "duration_seconds"}
    arm = study_pb2.StudyDesign.DESCRIPTOR.fields_by_name["arms"].message_type
    assert arm.fields_by_name["search"].message_type is message


def test_the_manual_names_every_argument():
    manual = (Path(__file__).parents[2] / "docs" / "library.md").read_text("utf-8")
    assert [
        name for name in SymbolicRegressor().get_params() if not re.search(f"`{name}[`=]", manual)
    ] == []


def test_the_arguments_keep_their_places():
    assert " ".join(list(inspect.signature(SymbolicRegressor).parameters)[:9]) == (
        "time_limit max_candidates max_size operators taste n_questions preset n_jobs random_state"
    )


def test_the_largest_size_fits_the_kernel():
    assert MAX_SIZE <= layout.MAX_SIZE


@pytest.mark.parametrize(
    "chosen",
    [
        {"digits": 16},
        {"max_constants": -1},
        {"max_size": 2.5},
        {"validation_fraction": 0.9},
        {"time_limit": "long"},
        {"n_jobs": 0},
        {"engine": "deap"},
        {"start_from": "a", "preset": "paper"},
    ],
)
def test_an_error_carries_its_options_name(chosen):
    with pytest.raises(PlainfitError) as raised:
        SymbolicRegressor(**chosen).fit(*made_from("2*a"))
    name = next(iter(chosen))
    error = pickle.loads(pickle.dumps(raised.value))  # noqa: S301
    assert error.option == name and flag(name) in error.spelled(flag)


@pytest.mark.parametrize(
    ("columns", "limits", "smallest"),
    [
        (["a", "b", "city"], {"required_variables": ["a", "b"]}, 3),
        (["a", "b", "city"], {"required_variables": ["city"]}, 3),
        (["a", "b", "city"], {"required_variables": ["a", "b", "city"], "max_constants": 0}, 7),
        (["a", "ticked"], {"required_variables": ["ticked"]}, 2),
        (["city"], {"max_constants": 0}, 3),
    ],
)
def test_limits_are_refused_at_once_only_if_no_formula_can_meet_them(columns, limits, smallest):
    X, y = made_from("2*a + b")
    X = X.assign(city=np.resize(["Oslo", "Bern"], len(X)), ticked=np.resize([1, np.nan, 1], len(X)))
    with pytest.raises(PlainfitError, match=f"at least {smallest}; raise max_size"):
        build_problem(X[columns], y, SearchSettings(max_size=smallest - 1, **limits), seed=0)
    assert fitted(X[columns], y, 15_000, max_size=smallest, **limits).formula_.size == smallest


def test_no_constants_and_no_inputs_leave_no_formula():
    with pytest.raises(PlainfitError, match="raise max_constants"):
        build_problem(
            pd.DataFrame({"a": [1] * 9}), range(9), SearchSettings(max_constants=0), seed=0
        )


@pytest.mark.parametrize(
    ("name", "words"), [("patient_id", "like an identifier"), ("copy", "all but equals the target")]
)
def test_a_doubtful_input_is_warned_of(name, words, recwarn):
    X, y = made_from("2*a + b", noise=0.5)
    X[name] = y if name == "copy" else np.arange(len(X))
    fitted(X, y, 100, excluded_variables=[name])
    assert not recwarn
    with pytest.warns(PlainfitWarning, match=f"'{name}'.*{words}") as warned:
        model = SymbolicRegressor(max_candidates=100).fit(X, y)
    assert warned[0].filename == __file__ and str(warned[0].message) in model.notes_


def test_a_warm_start_on_other_rows_is_warned_of():
    X, y = made_from("2*a + b", noise=0.5)
    model = fitted(X, y, 100, warm_start=True, validation_fraction=0.2)
    with pytest.warns(PlainfitWarning, match="may have seen validation rows"):
        model.fit(X[:150], y[:150])
