"""The kernel's functions are Python too, so these tests call them without compiling."""

import errno
import fcntl
import os
import subprocess
import sys

import numpy as np
import pytest

from plainfit.formula.operators import OPERATORS
from plainfit.runtime.kernels import load_kernels
from plainfit.search.evolution.encoding import decode, to_slots
from plainfit.search.evolution.kernel import layout as k
from plainfit.search.evolution.kernel.operations import apply, bounds, pass_back
from tests.formula.test_operators import within_domain

CALLS = [*((code, 0.0) for code in k.SEARCHED), (k.POWER, 2.0), (k.POWER, 5.0)]
OUT, UP, SLOPE, FIRST = range(4)


@pytest.mark.parametrize(("code", "exponent"), CALLS, ids=[k.NAMES[code] for code, _ in CALLS])
def test_values_slopes_and_ranges_on_rows(code, exponent):
    operator = k.SEARCHED.get(code, OPERATORS["neg"])
    arguments = within_domain(operator, np.random.default_rng(1), 40)
    last = FIRST + operator.arity - 1

    def evaluated(arguments):
        pool = np.vstack([np.full((FIRST, 40), 3.0), arguments])
        apply(code, pool, OUT, FIRST, last, exponent)
        return pool

    pool = evaluated(arguments)
    wanted = arguments[0] ** exponent if exponent else operator.apply(*arguments)
    np.testing.assert_allclose(pool[OUT], wanted, rtol=1e-9, atol=1e-11)
    for side, step in enumerate(1e-6 * np.eye(operator.arity)[:, :, None]):
        pass_back(code, pool, SLOPE, UP, (OUT, FIRST, last), side == 1, exponent)
        slope = (evaluated(arguments + step) - evaluated(arguments - step))[OUT] / 2e-6
        np.testing.assert_allclose(pool[SLOPE], 3 * slope, rtol=1e-5, atol=1e-6)
    low, high = bounds(code, *(f(pool[row]) for row in (FIRST, last) for f in (min, max)), exponent)
    assert np.all((low - 1e-9 <= wanted) & (wanted <= high + 1e-9))


def test_an_unknown_code_fails():
    for code in set(range(k.COLUMN + 1)) - {k.POWER, *k.SEARCHED}:
        with pytest.raises(ValueError, match="no operator"):
            apply(code, np.ones((3, 4)), 0, 1, 2, 0.0)
        with pytest.raises(ValueError, match="no operator"):
            bounds(code, 1.0, 2.0, 1.0, 2.0, 0.0)
    for code in (-1, k.DEPTH, k.N_CODES):
        with pytest.raises(ValueError, match="no node"):
            to_slots([[(k.ONE, 1.0), (code, 0.0)]])
    with pytest.raises(KeyError):
        decode([(k.ONE, 1.0), (k.DEPTH, 0.0)], [])


def test_the_kernels_import_with_no_folder_for_a_cache(tmp_path):
    (tmp_path / "file").touch()
    nowhere = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
    }
    script = (
        "import plainfit.explain, plainfit.search.evolution.search\n"
        "from plainfit.search.evolution.kernel.jit import entry_point\n"
        "double = entry_point(lambda x: 2 * x)\n"
        "assert double(2) == 4 and double.stats.cache_path is None"
    )
    subprocess.run([sys.executable, "-c", script], env=os.environ | nowhere, check=True)


def test_the_lock_is_open_for_writing_as_nfs_demands(monkeypatch):
    modes = []
    monkeypatch.setattr(fcntl, "flock", lambda f, _: modes.append(fcntl.fcntl(f, fcntl.F_GETFL)))
    load_kernels()
    assert [mode & os.O_ACCMODE for mode in modes] == [os.O_WRONLY]


def test_the_kernels_load_where_nothing_can_be_locked(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    loaded = []
    monkeypatch.setattr(fcntl, "flock", refuse)
    monkeypatch.setattr("plainfit.search.evolution.search.warm_up", lambda: loaded.append(True))
    load_kernels()
    assert loaded
