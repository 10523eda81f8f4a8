"""A taste that spans formulas, cards, trees and rules."""

import numpy as np
import pandas as pd
import pytest

from plainfit import Formula, SymbolicRegressor, Taste
from plainfit.formula.examples import EXAMPLES
from plainfit.formula.outcome import Outcome
from plainfit.run.questions import next_pair
from plainfit.selection.select import Candidate, select
from plainfit.taste.features import SUMMED, USED, WHOLE, profile
from plainfit.taste.simulated import simulated_user


def fitted(text):
    model = Formula.parse(text)
    risks = Outcome("y", "yes", "no", risks=((0, 0.1), (6, 0.9)))
    return Formula(model.tree, outcome=risks) if model.form == "card" else model


MODELS = [
    fitted(text.format(*names))
    for names in ("abc", "bca", "cab")
    for text in (
        "2*{0} + 3*{1} + 1",
        "1.5*{0} + 2*log({1}) + 4*{2} + 7",
        "2*({0} > 5) + ({1} > 3) + 3*({2} > 1)",
        "(1 if {1} > 2 else 4) if {0} > 5 else 7",
        "(1 if {1} > 2 else 4) if {0} > 5 else (2 if {2} > 1 else 9)",
        "4 if {0} > 5 and {1} > 2 else 3 if {2} > 1 else 0",
    )
]


def taught(kind, answers=12):
    user, taste = simulated_user(kind, list("abc"), 0), Taste("abc")
    for _ in range(answers):
        pair = next_pair(taste, lambda: MODELS)
        taste.tell(*pair, user.answer(*pair))
    return taste


def test_a_tree_has_features_of_its_own_and_is_not_nested():
    row = profile(Formula.parse("(1 if not b > 2.57 else 2) if a > 300 and c > 1 else 3")).row
    summed = dict(zip(SUMMED, row, strict=False))
    whole = dict(zip(WHOLE, row[USED.stop :], strict=False))
    names = "conditions", "and", "or", "not", "digits of cuts", "nested"
    assert [summed[name] for name in names] == [3, 1, 0, 1, 5, 0]
    assert (whole["splits on a path"], whole["conditions on a path"]) == (2, 3)


def test_the_examples_are_of_their_forms():
    assert [each.form for each in EXAMPLES.values()] == [*EXAMPLES]


@pytest.mark.parametrize(
    ("form", "noun"),
    [("formula", "formulas"), ("card", "cards"), ("tree", "trees"), ("rules", "rule lists")],
)
def test_the_first_questions_compare_forms_and_the_summary_names_the_liked_one(form, noun):
    taste = taught(f"strongly prefers {form}")
    assert all(first.form != second.form for first, second, _ in taste.answers[:5])
    assert MODELS[taste.score(MODELS).argmax()].form == form
    assert f"find {noun} easier than " in taste.summary().findings[0].text
    assert np.array_equal(Taste.from_json(taste.to_json()).score(MODELS), taste.score(MODELS))


def test_someone_who_minds_only_size_is_told_of_no_liked_form():
    assert "form" not in [each.subject for each in taught("size").summary().findings]


def test_a_form_costs_accuracy_in_proportion_to_its_liking_and_within_a_limit():
    def chosen(error, lead):
        found = [
            Candidate(EXAMPLES[form], own, 0.0, 10, True)
            for form, own in (("formula", 0.4), ("tree", error))
        ]
        hard = {EXAMPLES["formula"]: 10.0, EXAMPLES["tree"]: 10.0 - lead}
        return select(found, 1.0, hard, {"formula": 0.0, "tree": lead}).formula.form

    assert [chosen(0.48, 12), chosen(0.48, 60), chosen(0.6, 600)] == ["formula", "tree", "formula"]


def test_a_taste_never_picks_a_model_that_it_finds_harder_than_the_generic_one():
    usual = Candidate(MODELS[0], 0.4, 0.0, 9, True)
    overfitted = Candidate(MODELS[1], 0.3, 0.0, 14, True, personal=True)
    assert select([usual, overfitted], 1.0, {MODELS[0]: 9.0, MODELS[1]: 14.0}) is usual


def test_the_liked_form_is_offered_with_its_cost_where_it_is_too_weak_to_recommend():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(150, 5)).round(2), columns=list("abcde"))
    y = X.sum(axis=1) + rng.normal(size=150)
    model = SymbolicRegressor(forms=["formula", "tree"], max_candidates=4000, n_questions=10)
    model.fit(X, y, chooser=simulated_user("strongly prefers tree", list(X), 0).answer)
    assert model.formula_.form == "formula"
    assert model.entries[model.choices_["Best tree"]].formula.form == "tree"
    assert any(note.startswith("The best tree would cost 0.") for note in model.notes_)


def test_the_untaught_taste_orders_a_default_front_and_size_stays_available():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 9, size=(80, 2)).round(2), columns=list("ab"))
    y = 3 * np.log(X.a) + X.b + rng.normal(size=80) / 2
    usual, by_size = (
        SymbolicRegressor(taste=taste, max_candidates=2000, random_state=0).fit(X, y)
        for taste in (None, "size")
    )
    front = usual.front_
    assert list(front["readability"]) == list(Taste().score(front["formula"]))
    assert usual.assess(usual.formula_).readability == Taste().score([usual.formula_])[0]
    assert list(by_size.front_["readability"]) == list(-by_size.front_["size"])
    assert usual.n_candidates_ == by_size.n_candidates_
    assert not any("taste" in note for note in usual.notes_)
