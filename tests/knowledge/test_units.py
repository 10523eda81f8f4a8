import io

import numpy as np
import pandas as pd
import pytest

from plainfit import PlainfitError, SymbolicRegressor
from plainfit.formula.parse import parse
from plainfit.formula.units import Mismatch, number_units
from plainfit.tables import read_table
from plainfit.tables.units import found_units, read_unit

WRITTEN = {"m": "kg", "r": "m", "h": "mm", "t": "s", "F": "N", "d": "deg"}
UNITS = {name: read_unit(text) for name, text in WRITTEN.items()}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("6.7*m**2/r**2", ["N*m**2/kg**2", "", ""]),
        ("0.5*m*r/t**2", ["", ""]),
        ("3*exp(-t/8) + 2", ["N", "s", "N"]),
        ("F*(1 + 0.1*t)", ["", "1/s"]),
        ("2*t/(t + 5)", ["N", "s"]),
        ("F*log(r/(0.001*h))", ["m/mm"]),
        ("F*sin(0.0175*d)", ["1/deg"]),
        ("4*(r > 2) + 3*sqrt(h)", ["N", "m", "N/mm**0.5"]),
        ("2*r**0.37", ["N/m**0.37", ""]),
    ],
)
def test_constants_get_their_units(text, expected):
    assert list(map(str, number_units(parse(text), UNITS, UNITS["F"]))) == expected


@pytest.mark.parametrize(
    "text", ["2*(r + t)", "2*(r + h)", "2*log(r)", "m*r", "F*sin(d)", "2*max(r, t)", "F*2**t"]
)
def test_what_is_inconsistent(text):
    with pytest.raises(Mismatch):
        number_units(parse(text), UNITS, UNITS["F"])


@pytest.mark.parametrize(
    ("written", "same"),
    [
        ("kg/m3", "kg/m**3"),
        ("kg/m³", "g/l"),
        ("m s-1", "m/s"),
        ("m·s⁻²", "N/kg"),
        ("°C", "K"),
        ("W/(m^2*degC)", "W/m**2/K"),
        ("$/h", "USD/hour"),
        ("1/s", "Hz"),
        ("%", "percent"),
        ("-", "rad"),
        ("Kg/m3", "g/l"),
        ("PSI", "lbf/inch**2"),
        ("Celsius", "K"),
        ("deg F", "degF"),
        ("Nm", "J"),
        ("kN-m", "kJ"),
        ("KN", "kN"),
        ("pH", "1"),
        ("nm", "nanometer"),
    ],
)
def test_units_as_people_write_them(written, same):
    assert read_unit(written).matches(read_unit(same))


@pytest.mark.parametrize("text", ["metr", "m**9**9**9", "9**99", "m**(9**9)", "m/", "(m", "2020"])
def test_what_is_no_unit(text):
    assert read_unit(text) is None


@pytest.mark.filterwarnings("ignore")
def test_the_reader_offers_units():
    rows = b"".join(b"%d,%d,%d\n" % (n, n * n, 7 - n) for n in range(6))
    below = read_table(io.BytesIO(b"time,depth,load\ns,[mm],kN\n" + rows))
    assert found_units(below) == {"time": "s", "depth": "mm", "load": "kN"}
    within = read_table(io.BytesIO(b"time (s),k [W/(m K)],load (mean)\n" + rows))
    assert found_units(within) == {"time (s)": "s", "k [W/(m K)]": "W/(m K)"}


@pytest.fixture(scope="module")
def pendulum():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 9, (150, 3)), columns=["L (m)", "g (m/s2)", "mass (kg)"])
    period = 2 * np.pi * np.sqrt(X["L (m)"] / X["g (m/s2)"]) * rng.normal(1, 0.01, 150)
    return X, period.rename("T (s)")


def test_every_formula_is_consistent(pendulum):
    model = SymbolicRegressor(max_candidates=20_000, units="header").fit(*pendulum)
    units = {name: read_unit(text) for name, text in found_units(*pendulum).items()}
    for formula in model.front_["formula"]:
        number_units(formula.tree, units, units["T (s)"])
    assert model.formula_.size <= 7 and model.score(*pendulum) > 0.99
    assert "Units in the recommended formula: its constants have none." in model.notes_


def test_each_unit_is_spelled_out_and_an_unknown_one_is_named(pendulum):
    X = pendulum[0].set_axis(["torque (Nm)", "acidity (pH)", "load (sacks)"], axis=1)
    notes = " ".join(
        SymbolicRegressor(max_candidates=300, units="header").fit(X, pendulum[1]).notes_
    )
    assert "'Nm' as newton*meter, 'pH' as a pure number, 's' as second." in notes
    assert "'load (sacks)' is taken as a pure number, since 'sacks' is not a known unit" in notes


def test_like_quantities_are_tried_together_first():
    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (700, 4)), columns=list("qxyr"))
    y = 3 * X.q * np.sqrt(X.x**2 + X.y**2) / X.r**5
    units = {"q": "C", "x": "m", "y": "m", "r": "m", "field": "V/m"}
    model = SymbolicRegressor(max_candidates=100, units=units).fit(X, y.rename("field"))
    assert str(model.formula_) == "3*q*sqrt(x**2 + y**2)/r**5"


@pytest.mark.filterwarnings("ignore:Column")
def test_a_weight_of_one_keeps_its_unit(pendulum):
    X, _ = pendulum
    model = SymbolicRegressor(max_candidates=2000, units={"L (m)": "m", "y": "N"})
    assert str(model.fit(X, X["L (m)"].to_numpy()).formula_) == "1*`L (m)`"
    assert "Units in the recommended formula: 1 N/m." in model.notes_
    assert model.describe().terms[0].constants[0].text == "1 N/m"
    assert any("log needs a pure" in note for note in model.describe("log(`L (m)`)").caveats)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"units": {"L (m)": "m"}}, "The target needs a unit"),
        ({"units": {"L": "m", "T (s)": "s"}}, "no column 'L'"),
        ({"units": {"T (s)": "secnd"}}, "'secnd', is not known"),
        ({"units": "header", "start_from": "a*log(`L (m)`)"}, "log needs a pure number"),
        ({"units": "header", "template": "f(`g (m/s2)`)*(`L (m)` + `mass (kg)`)"}, "adds m and kg"),
        ({"units": "header", "max_constants": 0, "excluded_variables": "g (m/s2)"}, "No product"),
    ],
)
def test_contradictions(pendulum, options, words):
    with pytest.raises(PlainfitError, match=words):
        SymbolicRegressor(**options).fit(*pendulum)
