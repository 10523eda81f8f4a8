import numpy as np
import pandas as pd
import pytest

from plainfit.simulate import significance
from plainfit.simulate.fronts import hypervolume, hypervolumes, percentiles
from plainfit.simulate.timing import answers_by_generation


@pytest.mark.parametrize(
    ("profile", "halves"),
    [("steady", [60, 60]), ("lazy start", [37, 152]), ("lazy end", [150, 37]), ("oracle", [0, 0])],
)
def test_ten_minutes_of_answers(profile, halves):
    counts = answers_by_generation(profile, 50)
    assert [sum(counts[:25]), sum(counts[25:])] == halves


def test_hypervolume_counts_only_what_no_other_point_covers():
    assert hypervolume([0.5, 0.9], [1.0, 0.5]) == pytest.approx(0.5 + 0.4 * 0.5)
    assert hypervolume([0.9, 0.4, -3, np.nan, 0.5], [0.5, 0.7, 1, 1, 1]) == pytest.approx(0.7)


def test_true_scores_are_scaled_over_all_of_a_users_fronts():
    fronts = pd.DataFrame(
        {
            "profile": ["steady", "steady", "oracle"],
            "true_score": [-1, -6, -11],
            "train_r2": [0.5, 0.9, 1.0],
            "test_r2": [0.5, None, 1.0],
            "bare": ["a", "a*b", "c"],
        }
    ).assign(table="t", user="size", split=0, repeat=0)
    assert hypervolumes(fronts)[["train", "test"]].round(9).to_dict("list") == {
        "train": [0.7, 0],
        "test": [0.5, 0],
    }
    steady = percentiles(fronts).query("profile == 'steady'").set_index("tau")["bare"]
    assert (steady[0], steady[100]) == ("a*b", "a")


def test_ten_seeds_that_all_agree_give_the_papers_least_p_value():
    index = pd.MultiIndex.from_product(
        [range(10), ["counts", "levels"], ["random", "uncertainty"], ["none", "phi", "feynman"]],
        names=["seed", "encoding", "question_rule", "warm_up"],
    )
    runs = index.to_frame(index=False).assign(user="size", answers=5)
    runs["footrule"] = 0.5 - (runs["warm_up"] == "phi") * (1 + runs["seed"]) / 100
    p = significance.learning_tests(runs).set_index("option")["p"]
    assert p.to_dict() == {"feynman": 1, "phi": 4 / 2**10, "levels": 1, "uncertainty": 1}


def test_kruskal_wallis_tells_a_difference_from_none():
    volumes = pd.DataFrame(
        {"profile": ["steady"] * 8 + ["oracle"] * 8, "train": range(16), "test": [*range(8)] * 2}
    ).assign(table="t", user="size")
    train, test = significance.timing_tests(volumes).to_dict("records")
    assert (train["steady"], train["oracle"]) == (3.5, 11.5)
    assert train["p"] < 0.001 and test["p"] == pytest.approx(1)
