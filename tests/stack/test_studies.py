"""A study from its design to its export."""

import asyncio
import json
import secrets
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from random import Random
from types import NoneType, SimpleNamespace
from unittest.mock import Mock

import pytest

from benchmarks.launched import PLAINFIT
from benchmarks.stored import in_store
from plainfit import PlainfitError, Taste
from plainfit.runtime.errors import (
    ConflictError,
    ForbiddenError,
    LimitError,
    NotFoundError,
    RefusedError,
    UnavailableError,
)
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.runtime.store.answer_log import AnswerLog
from plainfit.runtime.store.topics import SURVEY_COMPLETED
from plainfit.v1 import explainer_pb2, feedback_pb2, journey_pb2, search_pb2
from plainfit.v1 import study_pb2 as pb
from plainfit.v1.common_pb2 import CHOICE_FIRST, CHOICE_SECOND, CHOICE_SKIP, CHOICE_TIE
from plainfit.v1.events_pb2 import RunFinished, RunRequested
from plainfit_feedback.journeys.surveys import Surveys
from plainfit_feedback.runs.history import History
from plainfit_feedback.studies.studies import Studies
from tests.support.simulated import cheap_arm, eventually
from tests.support.surveys import PAIRS, set_survey
from tests.support.tables import patients

LABEL = '=1+1, "Zoë"\n$x$ *.>'


@pytest.fixture(scope="module")
def task(person):
    return person.plan().task


def refusal(call, *arguments):
    try:
        call(*arguments)
    except PlainfitError as error:
        return type(error)
    return None


@pytest.fixture(scope="module")
def done(stack, person, task):
    """One participant who has been through a study, and what they met on the way."""
    table = {"task": task, "legend": [{"name": "dose", "meaning": "Fertiliser, in grams"}]}
    study_id = person.create_study(name="Done", tables=[table], answer_goal=2)
    guest, idle = person.invite(study_id, [LABEL, "idle"])
    run_id = guest.consent().start_table()
    guest.give(guest.question(run_id), CHOICE_SKIP)
    guest.undo(guest.give(guest.question(run_id), CHOICE_TIE))
    guest.answer(run_id, 1)
    last = guest.question(run_id)
    with pytest.raises(PlainfitError, match="comes after this table's questions"):
        guest.survey(run_id)
    set_survey(stack, run_id)
    guest.give(last, CHOICE_FIRST)
    eventually(lambda: guest.run(run_id).state == feedback_pb2.RUN_STATE_FINISHED)

    shown, counted, choices = [], [], [CHOICE_FIRST, CHOICE_SECOND, CHOICE_TIE]
    for index, choice in enumerate(choices):
        shown.append(guest.survey(run_id))
        counted.append(person.dashboard(study_id).arms[0].survey.same)
        if index == 2:
            early = {name: refusal(*call) for name, call in results(guest, task, run_id).items()}
            listed = guest.feedback.ListAnswers(feedback_pb2.ListAnswersRequest(run_id=run_id))
        guest.judge(run_id, index, choice)
    return SimpleNamespace(
        study_id=study_id,
        guest=guest,
        idle=idle,
        run_id=run_id,
        last=last,
        shown=shown,
        counted=counted,
        early=early,
        listed=listed,
    )


def results(guest, task, run_id):
    """Every call that tells what was found or learned in a run."""
    added = explainer_pb2.AddBlackBoxRequest(black_box={"forest": task}, run_id=run_id)
    box = guest.explainer.AddBlackBox(added).black_box_id
    pair = (
        guest.feedback.ListAnswers(feedback_pb2.ListAnswersRequest(run_id=run_id)).answers[0].pair
    )
    run = {"run_id": run_id}
    return {
        "front": (guest.search.GetFront, search_pb2.GetFrontRequest(**run)),
        "assess": (
            guest.search.AssessFormula,
            search_pb2.AssessFormulaRequest(**run, formula={"text": "dose"}),
        ),
        "inspect": (
            guest.search.InspectFormula,
            search_pb2.InspectFormulaRequest(**run, formula=pair.first),
        ),
        "describe": (
            guest.search.DescribeFormula,
            search_pb2.DescribeFormulaRequest(**run, entry={"formula": pair.first}),
        ),
        "taste": (guest.feedback.GetTaste, feedback_pb2.GetTasteRequest(**run)),
        "download": (guest.feedback.DownloadTaste, feedback_pb2.DownloadTasteRequest(**run)),
        "explain": (
            guest.explainer.RequestExplanation,
            explainer_pb2.RequestExplanationRequest(**run, black_box_id=box),
        ),
    }


def test_results_open_only_after_the_whole_survey(done, task):
    assert done.early == dict.fromkeys(done.early, ForbiddenError)
    assert not any(answer.predicted for answer in done.listed.answers)
    for call, request in results(done.guest, task, done.run_id).values():
        call(request)
    assert done.guest.front(done.run_id).entries


def test_the_journey_ends_and_resumes_from_the_link_alone(person, done):
    journey = person.guest(done.guest.token).where()
    assert (journey.stage, journey.current) == (pb.STAGE_DONE, 1)
    [table] = journey.tables
    assert (table.table.title, table.table.legend[0].name) == ("plants.csv", "dose")
    assert b"default" not in journey.SerializeToString()
    assert done.idle.where().stage == pb.STAGE_CONSENT


def test_the_legend_becomes_the_labels_of_the_result(done):
    front = done.guest.front(done.run_id)
    request = search_pb2.DescribeFormulaRequest(
        run_id=done.run_id, entry=front.entries[front.recommended]
    )
    assert from_wire(request.entry.formula).labels.meaning("dose") == "Fertiliser, in grams"
    assert "Fertiliser, in grams" in " ".join(done.guest.search.DescribeFormula(request).sentences)


def test_the_last_answer_can_be_repeated_and_nothing_can_follow_it(done):
    run = done.guest.give(done.last, CHOICE_FIRST)
    assert (run.answers, run.takes_answers, run.can_undo) == (2, False, False)
    with pytest.raises(ConflictError, match="have ended"):
        done.guest.undo(run)


def test_a_survey_choice_can_be_repeated_but_not_changed(done):
    assert done.guest.judge(done.run_id, 0, CHOICE_FIRST).done
    with pytest.raises(ConflictError):
        done.guest.judge(done.run_id, 0, CHOICE_SECOND)
    with pytest.raises(NotFoundError):
        done.guest.judge(done.run_id, 3, CHOICE_FIRST)
    with pytest.raises(PlainfitError, match="first, second or tie"):
        done.guest.judge(done.run_id, 0, CHOICE_SKIP)


def test_the_same_model_twice_is_a_tie_that_nobody_is_asked(person, done):
    assert [(each.answered, each.total) for each in done.shown] == [(0, 3), (1, 3), (2, 3)]
    assert [str(from_wire(each.pair.second)) for each in done.shown] == [
        PAIRS[at][1] for at in (0, 2, 3)
    ]
    rows = person.exported(done.study_id, "survey.csv")
    assert [(r["preferred"], r["same_formula"], bool(r["response_seconds"])) for r in rows] == [
        ("own", "False", True),
        ("tie", "True", False),
        ("rival", "False", True),
        ("tie", "False", True),
    ]
    # It counts from when its turn would have come.
    assert done.counted == [0, 1, 1]


def test_a_survey_with_nothing_to_ask_opens_the_results(stack, person, task):
    study_id = person.create_study([task], arms=[cheap_arm()], may_stop_early=True)
    [guest] = person.invite(study_id)
    run_id = guest.consent().start_table()
    set_survey(stack, run_id, [("dose", "dose")] * 4)
    guest.finish(run_id)
    assert guest.where().stage == pb.STAGE_DONE
    guest.feedback.GetTaste(feedback_pb2.GetTasteRequest(run_id=run_id))
    survey = person.dashboard(study_id).arms[0].survey
    assert (survey.wins, survey.ties, survey.losses, survey.same) == (0, 4, 0, 4)


def test_the_dashboard_agrees_with_the_export(person, done):
    dashboard = person.dashboard(done.study_id)
    assert [(p.label, p.stage, p.answers, p.answer_goal) for p in dashboard.participants] == [
        (LABEL, pb.STAGE_DONE, 2, 2),
        ("idle", pb.STAGE_CONSENT, 0, 0),
    ]
    [arm] = dashboard.arms
    assert (arm.participants, arm.completed, arm.survey.share.people) == (1, 1, 1)
    assert (arm.survey.wins, arm.survey.ties, arm.survey.losses, arm.survey.same) == (1, 2, 1, 1)

    counted = [row for row in person.exported(done.study_id) if row["number"]]
    assert counted[1]["mispredicted"] == str(counted[1]["predicted"] != "first")
    assert arm.trends[1].misprediction.value == (counted[1]["predicted"] != "first")
    assert arm.trends[1].response_seconds.value == pytest.approx(
        float(counted[1]["response_seconds"])
    )


def test_the_export_keeps_skips_and_undone_answers_and_is_safe_to_open(person, done):
    rows = person.exported(done.study_id)
    assert [(row["version"], row["number"], row["undone"]) for row in rows] == [
        ("1", "", "False"),
        ("2", "", "True"),
        ("4", "1", "False"),
        ("5", "2", "False"),
    ]
    assert person.exported(done.study_id, "participants.csv")[0]["label"] == f"'{LABEL}"
    document = json.loads(person.export(done.study_id)["study.json"])
    assert (document["version"], document["participants"][0]["label"]) == (1, LABEL)
    assert [(run["answers"], run["skips"], run["undos"]) for run in document["runs"]] == [(2, 1, 1)]
    assert sum(row["recommended"] for row in document["fronts"]) == 1


def test_the_export_command_writes_the_same_files(stack, person, done, tmp_path):
    def export(*arguments):
        command = [PLAINFIT, "export", *arguments, "-o", tmp_path, "--data-dir", stack.data_dir]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    assert done.study_id in export("No such study").stderr
    assert export("Done").returncode == 0
    assert {f.name: f.read_bytes() for f in tmp_path.iterdir()} == person.export(done.study_id)
    assert "new or empty folder" in export(done.study_id).stderr


def test_tables_come_in_turn_after_consent(person, task):
    study_id = person.create_study(
        [task, task], arms=[cheap_arm()], may_stop_early=True, skip_survey=True
    )
    [guest] = person.invite(study_id)
    with pytest.raises(PlainfitError, match="consent"):
        guest.start_table(0)
    guest.consent()
    with pytest.raises(PlainfitError, match="tables before this one"):
        guest.start_table(1)
    with pytest.raises(NotFoundError):
        guest.start_table(2)
    first = guest.start_table(0)
    assert guest.consent().start_table(0) == first
    assert not guest.finish(first).takes_answers
    assert guest.start_table(1) != first
    assert [table.stage for table in guest.where().tables] == [pb.STAGE_DONE, pb.STAGE_QUESTIONS]
    assert len(guest.feedback.ListRuns(feedback_pb2.ListRunsRequest()).runs) == 2


def test_a_timed_arm_ends_by_itself_and_its_survey_is_blind_and_shows_bare_trees(person, task):
    study_id = person.create_study([task], arms=[cheap_arm(2)])
    [guest] = person.invite(study_id)
    run_id = guest.consent().start_table()
    run = guest.run(run_id)
    assert (run.bare, run.duration_seconds, run.answer_goal, run.can_finish) == (True, 2, 0, False)
    eventually(lambda: not guest.run(run_id).takes_answers, seconds=280)
    shown = []
    while not (survey := guest.survey(run_id)).done:
        shown.append(survey.pair)
        guest.judge(run_id, survey.answered, CHOICE_FIRST)

    document = json.loads(person.export(study_id)["study.json"])
    rows = document["survey"]
    assert sorted((row["rival_taste"], row["tau"]) for row in rows) == [
        ("phi", 5),
        ("phi", 25),
        ("size", 5),
        ("size", 25),
    ]
    assert shown
    for row, pair in zip((row for row in rows if not row["same_formula"]), shown, strict=True):
        own_first = row["own_side"] == "first"
        own, rival = (pair.first, pair.second) if own_first else (pair.second, pair.first)
        assert (str(from_wire(own)), str(from_wire(rival))) == (row["own"], row["rival"])
        assert row["preferred"] == ("own" if own_first else "rival")
        # Beside the formulas, both sides say the same of the columns that they share.
        one, other = json.loads(own.json), json.loads(rival.json)
        assert one.keys() == other.keys()
        shared = one["columns"].keys() & other["columns"].keys()
        assert all(one["columns"][name] == other["columns"][name] for name in shared)
    bare = {str(from_wire(entry.bare)) for entry in guest.front(run_id).entries}
    assert [row["own"] in bare for row in document["survey"]] == [True] * 4
    assert [(run["engine"], run["learner"]) for run in document["runs"]] == [("paper", "default")]


def test_an_arm_can_start_from_a_saved_taste(person, task):
    taste = Taste(["rooms"])
    taste.tell("log(rooms)", "rooms + 1", "first")
    arms = [cheap_arm() | {"taste": {"preset": "default", "saved_json": taste.to_json()}}]
    [guest] = person.invite(person.create_study([task], arms=arms, skip_survey=True))
    request = feedback_pb2.DownloadTasteRequest(run_id=guest.consent().start_table())
    assert Taste.from_json(guest.feedback.DownloadTaste(request).json).answers == taste.answers


def test_a_crowd_fills_an_open_link_to_its_cap_with_level_arms(person, task):
    study_id = person.create_study([task], arms=[{"name": "a"}, {"name": "b"}])
    visitor = person.guest(person.open_link(study_id, cap=6).token)
    assert visitor.where().consent_text == "Your answers are kept."
    with ThreadPoolExecutor(10) as pool:
        outcomes = list(pool.map(lambda _: refusal(visitor.consent), range(10)))
    assert (outcomes.count(None), outcomes.count(LimitError)) == (6, 4)
    assert [arm.participants for arm in person.dashboard(study_id).arms] == [3, 3]
    assert person.studies.GetStudy(pb.GetStudyRequest(study_id=study_id)).open_links[0].used == 6


def test_replicas_that_race_keep_the_cap_and_the_balance(stack, person, task):
    study_id = person.create_study([task], arms=[{"name": "a"}, {"name": "b"}])
    link_id = person.open_link(study_id, cap=8).link.link_id

    async def race(store):
        replicas = [Studies(store.events) for _ in range(12)]
        views = [await studies.get(study_id) for studies in replicas]
        joins = (
            studies.change(view, partial(view.enrolment, f"{number:024x}", link_id, Random(0)))
            for number, (studies, view) in enumerate(zip(replicas, views, strict=True))
        )
        return await asyncio.gather(*joins, return_exceptions=True)

    assert Counter(map(type, in_store(stack, race))) == {NoneType: 8, LimitError: 4}
    assert [arm.participants for arm in person.dashboard(study_id).arms] == [4, 4]


@pytest.mark.parametrize("error", [PlainfitError, UnavailableError])
def test_a_failed_rival_ends_the_survey_and_one_that_is_away_does_not(stack, error):
    request = RunRequested(run_id=secrets.token_hex(12), survey=True)
    history = History(request, AnswerLog(), None, RunFinished(final=True), None)
    search = Mock(**{"GetSurveyPairs.side_effect": error("It cannot go on.")})

    async def ask(store):
        surveys = Surveys(store.events, search)
        with suppress(UnavailableError):
            assert (await surveys.current(history)).done
        record = await surveys.record(request.run_id)
        completed = await store.events.last(SURVEY_COMPLETED, request.run_id)
        return record and record.failure, completed is not None

    expected = ("It cannot go on.", True) if error is PlainfitError else (None, False)
    assert in_store(stack, ask) == expected


def test_repeated_calls_make_one_study_one_link_and_take_one_place(person, task):
    def twice(call, request):
        reply = call(request)
        assert call(request) == reply
        return reply

    design = {"name": "Twice", "tables": [{"task": task}]}
    once = {"request_id": "the same request, again"}
    study = twice(person.studies.CreateStudy, pb.CreateStudyRequest(design=design, **once)).study
    once["study_id"] = study.study_id
    invited = twice(person.studies.Invite, pb.InviteRequest(labels=["", ""], **once))
    link = twice(person.studies.CreateOpenLink, pb.CreateOpenLinkRequest(cap=1, **once))
    visitor = person.guest(link.token)
    twice(visitor.journey.Consent, journey_pb2.ConsentRequest(request_id=once["request_id"]))

    assert len({one.token for one in invited.invitations}) == 2
    assert len(person.dashboard(study.study_id).participants) == 3
    with pytest.raises(PlainfitError, match="16 random characters"):
        visitor.journey.Consent(journey_pb2.ConsentRequest(request_id="1"))


def test_revoking_works_at_once_and_spares_those_who_came_by_an_open_link(person, task):
    study_id = person.create_study([task], arms=[cheap_arm()], skip_survey=True)
    link = person.open_link(study_id, cap=5)
    visitor = person.guest(link.token)
    guest = visitor.consent()
    person.studies.RevokeLink(pb.RevokeLinkRequest(link_id=link.link.link_id))
    with pytest.raises(RefusedError, match="revoked"):
        visitor.consent()

    question = guest.question(guest.start_table())
    person.studies.RevokeLink(pb.RevokeLinkRequest(link_id=guest.where().participant_id))
    for call in lambda: guest.give(question, CHOICE_FIRST), person.guest(guest.token).grant:
        with pytest.raises(RefusedError, match="revoked"):
            call()
    assert person.dashboard(study_id).participants[0].revoked

    for token in link.token, person.token, "wrong":
        with pytest.raises(RefusedError):
            person.guest(token, to_withdraw=True).grant()
    person.guest(guest.token, to_withdraw=True).journey.Withdraw(journey_pb2.WithdrawRequest())
    assert not person.dashboard(study_id).participants


def test_a_closed_study_takes_nothing_more(person, task):
    study_id = person.create_study([task], arms=[cheap_arm()], skip_survey=True)
    guest, late = person.invite(study_id, 2)
    run_id = guest.consent().start_table()
    with pytest.raises(ForbiddenError, match="more answers first"):
        guest.finish(run_id)
    question = guest.question(run_id)
    person.studies.CloseStudy(pb.CloseStudyRequest(study_id=study_id))

    for call in (
        lambda: guest.give(question, CHOICE_FIRST),
        lambda: person.invite(study_id),
        lambda: person.open_link(study_id, 1),
        late.consent,
    ):
        with pytest.raises(ForbiddenError, match="closed"):
            call()
    assert guest.where().closed
    assert not guest.run(run_id).takes_answers


@pytest.mark.parametrize(
    ("design", "table", "sentence"),
    [
        ({"name": " "}, {}, "Give the study a name"),
        ({"consent_text": "x" * 20_001}, {}, "Shorten the consent text"),
        ({"answer_goal": 501}, {}, "at most 500 answers"),
        ({"tables": []}, {}, "from 1 to 10 tables"),
        ({"arms": [{"name": "a"}] * 2}, {}, "Two arms are named 'a'"),
        ({"arms": [{"name": "a", "search": {"preset": "best"}}]}, {}, "Arm 'a': Set preset"),
        ({"arms": [{"name": "a", "taste": {"warm_up": "hot"}}]}, {}, "warm_up .* not 'hot'"),
        ({"arms": [{"name": "a", "taste": {"saved_json": "{}"}}]}, {}, "not a saved taste"),
        ({"arms": [{"name": "a", "search": {"duration_seconds": 5}}]}, {}, "leave the duration"),
        ({"arms": [{"name": "a", "search": {"operators": ["?"]}}]}, {}, "'a' on 'plants.csv'"),
        ({}, {"legend": [{"name": "Dose"}]}, "no column 'Dose'"),
        ({}, {"knowledge": {"points": True}}, "'plants.csv': Cards need a target of classes"),
        ({"arms": [{"name": "a", "search": {"points": True}}]}, {}, "'a': Cards need a target"),
    ],
)
def test_a_faulty_design_is_refused_with_its_cause(person, task, design, table, sentence):
    with pytest.raises(PlainfitError, match=sentence):
        person.create_study(**{"tables": [{"task": task, **table}], **design})


def test_no_two_tables_have_one_title(person):
    task, arms = person.plan().task, [cheap_arm()]
    with pytest.raises(PlainfitError, match="Two tables are named 'Ferns'"):
        person.create_study(tables=[{"task": task, "title": "Ferns"}] * 2, arms=arms)
    design = person.dashboard(person.create_study([task, task], arms=arms)).study.design
    assert [table.title for table in design.tables] == ["plants.csv", "plants.csv (2)"]


@pytest.mark.parametrize("by_arm", [False, True])
def test_cards_are_for_a_studys_tables_of_classes_only(person, by_arm):
    X, y = patients(200)
    ill = person.plan(X.assign(disease=y), "disease").task
    # A number of so few values could be mistaken for classes.
    grades = person.plan(X.assign(grade=X.age // 15), "grade").task
    tables = [{"task": ill, "knowledge": {"points": not by_arm}}, {"task": grades}]
    arms = [{"name": "a", "search": {"points": by_arm, "max_terms": 3}}]
    study_id = person.create_study(tables=tables, arms=arms, answer_goal=1)
    [guest] = person.invite(study_id)
    for index, table in enumerate(guest.consent().where().tables):
        run_id, cards = guest.start_table(index), table.table.task == ill
        asked = guest.question(run_id)
        assert asked.run.plan.settings.points == cards
        for formula in map(from_wire, (asked.pair.first, asked.pair.second)):
            assert (formula.is_card, formula.outcome is not None) == (cards, cards)
        guest.give(asked, CHOICE_FIRST)
        guest.answer_survey(run_id)
    for row in person.exported(study_id, "survey.csv"):
        assert (row["own"] != row["rival"]) or not row["response_seconds"]
