import numpy as np

from plainfit.explain.sampling.spreading import for_fitting, orthogonal


def test_two_features_meet_once_in_each_pair_of_strata():
    strata = (orthogonal(7, 49, np.random.default_rng(0)) * 7).astype(int)
    assert all(len({*zip(strata[0], other, strict=True)}) == 49 for other in strata[1:])


def test_in_a_wide_table_no_pair_of_features_imitates_a_third():
    tops = (for_fitting(300, 8192, np.random.default_rng(0)) > 0.75) - 0.25
    tops /= np.linalg.norm(tops, axis=1, keepdims=True) / np.sqrt(8192)
    likeness = np.triu((tops[1:] * tops[0]) @ tops[1:].T, 1) / 8192
    assert np.abs(likeness).max() < 0.1
