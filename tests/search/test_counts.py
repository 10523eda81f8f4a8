"""Counts as targets, by the Poisson loss and with an exposure, and counts as weights."""

import numpy as np
import pandas as pd
import pytest

from plainfit import PlainfitError, SymbolicClassifier, SymbolicRegressor
from tests.support.tables import fitted, made_from

pytestmark = pytest.mark.filterwarnings("ignore::plainfit.errors.PlainfitWarning")
seeds = pytest.mark.parametrize("seed", range(3))


def claims(seed, rows=800):
    """Policies, their claims, and the true rate for a year."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"age": rng.uniform(20, 70, rows), "years": rng.uniform(0.2, 6, rows)})
    X["town"] = rng.choice(["city", "suburb", "village"], rows)
    rate = np.exp(-0.03 * (X["age"] - 40)) * X["town"].map({"city": 2, "suburb": 1, "village": 0.4})
    return X, pd.Series(rng.poisson(rate * X["years"]), name="claims"), rate


def fit(X, y, **rows):
    return SymbolicRegressor(max_candidates=2000).fit(X, y, **rows)


@seeds
def test_the_poisson_loss_predicts_the_mean_count(seed):
    X, y, _ = claims(seed)
    model, (new, _, rate) = fitted(X, y, 2000, loss="poisson"), claims(99)
    assert model.loss_ == "poisson" and model.predict(new).min() > 0
    assert np.abs(model.predict(new) / (rate * new["years"]) - 1).mean() < 0.12
    assert model.predict(X).sum() == pytest.approx(y.sum(), rel=0.03)


@seeds
def test_a_column_of_exposure_multiplies_every_formula(seed):
    model, (new, _, rate) = fit(*claims(seed)[:2], exposure="years"), claims(99)
    assert model.loss_ == "poisson"
    for formula in model.front_["formula"]:
        yearly = formula.evaluate(new.assign(years=1))
        assert formula.evaluate(new.assign(years=40)) == pytest.approx(40 * yearly)
    assert np.abs(model.predict(new.assign(years=1)) / rate - 1).mean() < 0.1
    assert model.assess(str(model.formula_)).train_r2 == pytest.approx(
        model.score(*claims(seed)[:2])
    )


@seeds
def test_values_of_exposure_give_a_rate(seed):
    (X, y, _), (new, _, rate) = claims(seed), claims(99)
    model = fit(X.drop(columns="years"), y, exposure=X["years"])
    assert np.abs(model.predict(new) / rate - 1).mean() < 0.1
    assert any("rate for one unit" in note for note in model.notes_)


def test_what_cannot_be_a_count_or_an_exposure_is_refused():
    X, y, _ = claims(0, 60)
    with pytest.raises(PlainfitError, match="never negative"):
        fitted(X, y - 1, loss="poisson")
    with pytest.raises(PlainfitError, match="exposure"):
        fit(X, y, exposure=-X["years"])
    with pytest.raises(PlainfitError, match="did you mean 'years'"):
        fit(X, y, exposure="yeras")
    with pytest.raises(PlainfitError, match="exposure is for counts"):
        SymbolicRegressor(loss="absolute").fit(X, y, exposure="years")
    with pytest.raises(PlainfitError, match="exposure is for counts"):
        SymbolicClassifier().fit(X, y > 1, exposure="years")


@seeds
@pytest.mark.parametrize("points", [False, True])
def test_a_table_of_counts_fits_like_its_rows(points, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"dose": rng.integers(3, size=900), "ward": rng.choice(list("abc"), 900)})
    rows = X.assign(cured=rng.logistic(size=900) < X["dose"] - 2 * (X["ward"] == "a"))
    table = rows.value_counts().reset_index()
    whole, counted = (
        SymbolicClassifier(max_candidates=1000, points=points).fit(
            t[[*X]], t["cured"], t.get("count")
        )
        for t in (rows, table)
    )
    assert len(table) == 18 and set(counted.formula_.variables) == {"dose", "ward"}
    assert counted.predict_proba(X) == pytest.approx(whole.predict_proba(X))
    ours, theirs = (m.entries[m.choices_["Recommended"]] for m in (counted, whole))
    assert ours.figures == pytest.approx(theirs.figures)
    assert sum(ours.tally.confusion(0.5)) == pytest.approx(900)


def test_counts_of_a_number_fit_like_their_rows():
    X, y = made_from("2*a - b", rows=60, noise=0.5)
    counts = np.random.default_rng(0).integers(1, 6, 60)
    rows = X.index.repeat(counts)
    assert fit(X, y, sample_weight=counts).formula_ == fit(X.loc[rows], y[rows]).formula_


def test_the_scale_of_other_weights_does_not_matter():
    X, y = made_from("2*a - b", rows=80, noise=1.5, idle=["p", "q"])
    weights = np.random.default_rng(0).uniform(0.5, 2, 80)
    small, large = (fit(X, y, sample_weight=weights * scale) for scale in (2**-10, 2**10))
    pd.testing.assert_frame_equal(small.front_, large.front_)
