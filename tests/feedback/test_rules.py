"""Random draws and limits, without the services."""

import sys
from collections import Counter
from contextlib import suppress
from random import Random

import pytest

from plainfit import Formula, PlainfitError, Taste
from plainfit.runtime.access.grants import PARTICIPANT, SERVICE, Caller
from plainfit.runtime.access.rates import Rates
from plainfit.runtime.errors import LimitError
from plainfit.runtime.rpc.formulas import to_wire
from plainfit.v1.common_pb2 import CHOICE_FIRST, SearchSettings, TasteSettings
from plainfit.v1.feedback_store_pb2 import StudyEntry
from plainfit.v1.search_pb2 import GetSurveyPairsResponse
from plainfit_feedback.journeys import surveys
from plainfit_feedback.runs.plans import complete
from plainfit_feedback.studies.study import MAX_PARTICIPANTS, Study
from tests.support.surveys import survey_of


def add(study, entry):
    entry.version = study.version + 1
    study.apply(entry, entry.version)


def new_study(arms=3, tables=2):
    study = Study("study")
    design = {"arms": [{"name": str(i)} for i in range(arms)], "tables": [{}] * tables}
    add(study, StudyEntry(created={"design": design}))
    add(study, study.opening("link", MAX_PARTICIPANTS))
    return study


def test_arms_stay_level_in_an_order_that_nobody_can_foresee():
    study, rng, arms = new_study(), Random(0), []
    for number in range(300):
        add(study, study.enrolment(str(number), "link", rng))
        arms.append(study.participants[str(number)].arm)
    blocks = Counter(tuple(arms[start : start + 3]) for start in range(0, 300, 3))
    assert {tuple(sorted(block)) for block in blocks} == {(0, 1, 2)}
    assert len(blocks) == 6

    orders = Counter(tuple(one.tables) for one in study.participants.values())
    assert 120 < orders[0, 1] == 300 - orders[1, 0] < 180


def test_the_next_participant_makes_up_for_one_who_was_erased():
    study, rng = new_study(), Random(0)
    for name in "abc":
        add(study, study.enrolment(name, "link", rng))
    arm = study.participants["b"].arm
    add(study, study.erasure("b"))
    assert {study.enrolment("d", "link", rng).enrolled.arm for _ in range(20)} == {arm}


def test_a_withdrawal_frees_its_place_but_not_without_end():
    study, rng = new_study(), Random(0)
    add(study, study.opening("one place", 1))
    for number in range(MAX_PARTICIPANTS):
        add(study, study.enrolment(str(number), "one place", rng))
        assert study.is_full("one place")
        add(study, study.erasure(str(number)))
    assert study.open_links["one place"].used == 0
    with pytest.raises(LimitError):
        study.enrolment("one more", "one place", rng)


def test_a_copy_of_an_entry_counts_once():
    study = new_study()
    entry = study.enrolment("a", "link", Random(0))
    add(study, entry)
    study.apply(entry, 99)
    assert (study.open_links["link"].used, study.describe().participants, study.end) == (1, 1, 99)


def test_a_study_has_a_limit_on_participants():
    study = new_study()
    add(study, study.invitation([str(number) for number in range(MAX_PARTICIPANTS)]))
    with pytest.raises(LimitError, match="10,000 participants"):
        study.enrolment("one more", "link", Random(0))
    assert study.enrolment("0", "", Random(0))


def test_the_surveys_order_and_sides_are_random_and_are_scored_back():
    scaled, bare, rival = (to_wire(Formula.parse(text)) for text in ("2*a", "a", "b"))
    own = {"formula": scaled, "bare": bare}
    pairs = [{"tau": tau, "own": own, "rival": {"formula": rival}} for tau in range(4)]
    rng, seen = Random(0), Counter()
    for _ in range(400):
        record = surveys.shuffled(GetSurveyPairsResponse(pairs=pairs), rng)
        left, item = surveys.blind(record).pair.first.json, record.items[0]
        item.choice = CHOICE_FIRST
        assert surveys.own_share(item) == (left == bare.json)
        seen[item.pair.tau, left] += 1
    assert len(seen) == 8
    assert min(seen.values()) > 30


def test_a_stored_click_on_the_same_model_twice_is_a_tie():
    record = survey_of()
    for item in record.items:
        item.choice = CHOICE_FIRST
    assert [surveys.own_share(item) for item in surveys.tie_same(record).items] == [1, 0.5, 1, 1]
    assert (surveys.blind(record).answered, record.items[1].choice) == (4, CHOICE_FIRST)


def test_each_link_has_its_own_rate_and_services_have_none():
    now = 0.0
    rates = Rates(8, lambda: now)

    def accepted(who):
        count = 0
        for _ in range(100):
            with suppress(LimitError):
                rates.count(who)
                count += 1
        return count

    assert accepted(Caller(PARTICIPANT, "one")) == 32
    assert accepted(Caller(PARTICIPANT, "another")) == 32
    assert accepted(Caller(SERVICE)) == 100
    now = 1.0
    assert accepted(Caller(PARTICIPANT, "one")) == 8


def test_the_network_needs_torch_here_only_if_the_estimator_shares_this_installation(monkeypatch):
    taste = TasteSettings(preset="paper", saved_json=Taste(preset="paper").to_json())
    monkeypatch.setitem(sys.modules, "torch", None)
    complete(SearchSettings(), taste)
    monkeypatch.setenv("PLAINFIT_SHARED_INSTALLATION", "true")
    with pytest.raises(PlainfitError, match="needs torch"):
        complete(SearchSettings(), taste)
