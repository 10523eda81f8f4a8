import numpy as np

from plainfit.explain.spreading import for_fitting, orthogonal


def test_two_features_meet_once_in_each_pair_of_strata():
    strata = (orthogonal(7, 49, np.random.default_rng(0)) * 7).astype(int)
    assert all(len({*zip(strata[0], other, strict=True)}) == 49 for other in strata[1:])


def test_in_a_wide_table_no_pair_of_features_imitates_a_third():
    halves = np.sign(for_fitting(300, 8192, np.random.default_rng(0)) - 0.5)
    assert max(np.abs((halves * one) @ halves.T).max() for one in halves[:10]) < 0.1 * 8192
