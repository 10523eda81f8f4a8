"""Simulated participants who keep answering while a test breaks things, and what must then hold."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from benchmarks.stored import in_store, settings
from plainfit.runtime.access.grants import SERVICE, Grants
from plainfit.runtime.rpc.client import guard, open_channel
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.runtime.store import topics
from plainfit.runtime.store.answer_log import AnswerLog
from plainfit.v1.estimator_pb2 import ScoreRequest
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.events_pb2 import Answer, Preference
from plainfit_estimator.replay import replay
from tests.support.simulated import choose, eventually

_THINKING_SECONDS = 1


class Crowd:
    def __init__(self, owner, count):
        self.owner = owner
        self.study_id = owner.create_study(answer_goal=500, may_stop_early=True, skip_survey=True)
        invited = [person.consent() for person in owner.invite(self.study_id, count)]
        self.people = {person.start_table(): person for person in invited}
        # By run: every answer that the feedback service said it had stored.
        self.acknowledged = {run_id: [] for run_id in self.people}
        self._answering = []

    @contextmanager
    def answering(self):
        stop = threading.Event()
        with ThreadPoolExecutor(len(self.people)) as threads:
            self._answering = [threads.submit(self._answer, r, stop) for r in self.people]
            try:
                self.wait_for_more()
                yield
            finally:
                stop.set()
        for thread in self._answering:
            thread.result()

    def wait_for_more(self, count=2):
        """From everyone. Of two, at least one was asked for after this call began."""
        goals = {run_id: len(answers) + count for run_id, answers in self.acknowledged.items()}

        def reached():
            for thread in self._answering:
                if thread.done():
                    thread.result()
            return all(len(self.acknowledged[run_id]) >= goal for run_id, goal in goals.items())

        eventually(reached)

    def _answer(self, run_id, stop):
        person, answers = self.people[run_id], self.acknowledged[run_id]
        while not stop.wait(_THINKING_SECONDS):
            question = person.question(run_id)
            assert question.run.taste_version == len(answers), "an answer was lost or doubled"
            answer = Answer(pair=question.pair, choice=choose(question.pair))
            assert person.give(question, answer.choice).taste_version == len(answers) + 1
            answers.append(answer)


def assert_each_answer_is_stored_once(stack, crowd):
    for run_id, acknowledged in crowd.acknowledged.items():
        log = in_store(stack, lambda s, key=run_id: s.events.since(topics.PREFERENCE, key, 0))
        given = [stored.message.given for stored in log]
        assert [Answer(pair=a.pair, choice=a.choice) for a in given] == acknowledged
    assert len(crowd.owner.exported(crowd.study_id)) == sum(map(len, crowd.acknowledged.values()))


def assert_each_taste_is_a_replay(stack, crowd):
    """On every replica, against a taste that is taught the acknowledged answers here."""
    for run_id, answers in crowd.acknowledged.items():
        run = in_store(stack, lambda s, key=run_id: s.events.last(topics.RUN_REQUESTED, key))
        entries = tuple(Preference(version=i + 1, given=a) for i, a in enumerate(answers))
        formulas = [answer.pair.first for answer in answers]
        expected = replay(run.message, AnswerLog(entries)).taste.score(map(from_wire, formulas))
        for address in stack.addresses["estimator"].split(","):
            found = scores(stack, run_id, len(answers), formulas, address)
            assert found == pytest.approx(list(expected))


def assert_each_run_ends_well(crowd):
    for run_id, person in crowd.people.items():
        person.finish(run_id)
    for run_id, person in crowd.people.items():
        front = person.front(run_id)
        assert front.taste_version == len(crowd.acknowledged[run_id])
        assert max(entry.validation_r2 for entry in front.entries) > 0.8


def scores(stack, run_id, version, formulas, address=None):
    shared = settings(stack)
    grant = Grants(shared["grant_secret"]).issue(SERVICE)
    with open_channel(address or stack.addresses["estimator"], shared.get("tls_ca")) as channel:
        estimator = EstimatorServiceStub(guard(channel, "estimator", lambda: grant, patience=60))
        request = ScoreRequest(run_id=run_id, min_taste_version=version, formulas=formulas)
        return list(estimator.Score(request).readabilities)
