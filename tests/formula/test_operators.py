import numpy as np
import pytest

from plainfit.formula.operators import OPERATORS, Domain


def within_domain(operator, rng, count):
    """Arguments, one row for each."""
    arguments = rng.normal(0, 2, (operator.arity, count))
    if operator.domain != Domain.ANY:
        sign = rng.choice([-1, 1]) if operator.domain == Domain.NOT_ZERO else 1
        arguments[-1] = sign * (abs(arguments[-1]) + 0.1)
    if operator is OPERATORS["**"]:
        arguments[0] = abs(arguments[0]) + 0.1
    return arguments


@pytest.mark.parametrize("name", OPERATORS)
def test_slopes_match_finite_differences(name):
    operator = OPERATORS[name]
    arguments = within_domain(operator, np.random.default_rng(0), 200)
    flat = [0.0] * operator.arity
    slopes = operator.slopes(operator.apply(*arguments), *arguments) if operator.slopes else flat
    for slope, step in zip(slopes, 1e-6 * np.eye(operator.arity)[:, :, None], strict=True):
        above, below = (1.0 * operator.apply(*(arguments + s * step)) for s in (1, -1))
        np.testing.assert_allclose(1.0 * slope, (above - below) / 2e-6, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("name", [name for name, op in OPERATORS.items() if op.odds])
def test_the_range_holds_every_value(name):
    operator, rng = OPERATORS[name], np.random.default_rng(0)
    for _ in range(200):
        ends = np.sort(within_domain(operator, rng, 2))
        inside = rng.uniform(ends[:, :1], ends[:, 1:], (operator.arity, 50))
        values = operator.apply(*np.hstack([inside, ends]))
        low, high = operator.range(*ends.ravel())
        assert low <= values.min()
        assert values.max() <= high


@pytest.mark.parametrize("name", [name for name in OPERATORS if name != "**"])
def test_the_domain_is_where_the_value_is_finite(name):
    operator = OPERATORS[name]
    with np.errstate(all="ignore"):
        values = operator.apply(*[1.0] * (operator.arity - 1), np.array([-0.5, 0, 0.5]))
    domain = operator.domain
    negative = domain in (Domain.ANY, Domain.NOT_ZERO)
    zero = domain in (Domain.ANY, Domain.NOT_NEGATIVE)
    assert np.isfinite(values).tolist() == [negative, zero, True]
