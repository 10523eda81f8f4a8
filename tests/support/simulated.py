"""A simulated participant who speaks gRPC, as the page does."""

import time

import numpy as np
import pandas as pd

from plainfit.runtime.client import open_channel
from plainfit.runtime.formulas import from_wire
from plainfit.runtime.participant import Participant
from plainfit.v1 import common_pb2 as common
from plainfit.v1 import explainer_pb2, search_pb2
from plainfit.v1 import feedback_pb2 as pb


def eventually(poll, seconds=120):
    give_up = time.monotonic() + seconds
    while not (value := poll()):
        assert time.monotonic() < give_up, f"still not so after {seconds} s"
        time.sleep(0.05)
    return value


def plants():
    """log(dose) is the truth, and the shortest good formula. Other curves come close to it."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({name: rng.uniform(2, 9, 400) for name in ("dose", "water", "shelf")})
    table["height"] = 6 * np.log(table.dose) + 0.9 * table.water + rng.normal(0, 0.9, 400)
    return table.round(3)


def shorter(formula):
    return -formula.size


class Simulated(Participant):
    def __init__(self, token, addresses, patience=60):
        channels = {n: open_channel(addresses[n]) for n in ("feedback", "search", "explainer")}
        super().__init__(token, **channels, patience=patience)

    def plan(self, table=None, target="height", own=None, **settings):
        content = (plants() if table is None else table).to_csv(index=False).encode()
        task = common.Task(
            table_id=self.add_table("plants.csv", content).table.table_id, target=target
        )
        return common.RunPlan(
            task=task, settings=common.SearchSettings(**settings), own_formula=own
        )

    def start(self, plan=None):
        return self.feedback.StartRun(pb.StartRunRequest(plan=plan or self.plan())).run.run_id

    def run(self, run_id):
        return self.feedback.GetRun(pb.GetRunRequest(run_id=run_id)).run

    def question(self, run_id):
        def poll():
            reply = self.feedback.NextQuestion(pb.NextQuestionRequest(run_id=run_id))
            assert not reply.run.failure
            return reply if reply.HasField("pair") else None

        return eventually(poll)

    def give(self, question, choice):
        run = question.run
        request = pb.GiveAnswerRequest(
            run_id=run.run_id, taste_version=run.taste_version, choice=choice
        )
        return self.feedback.GiveAnswer(request).run

    def undo(self, run):
        request = pb.UndoAnswerRequest(run_id=run.run_id, taste_version=run.taste_version)
        return self.feedback.UndoAnswer(request).run

    def answer(self, run_id, count, liking=shorter):
        for _ in range(count):
            question = self.question(run_id)
            lead = liking(from_wire(question.pair.first)) - liking(from_wire(question.pair.second))
            sides = {1: common.CHOICE_FIRST, 0: common.CHOICE_TIE, -1: common.CHOICE_SECOND}
            run = self.give(question, sides[np.sign(lead)])
        return run

    def finish(self, run_id):
        return self.feedback.FinishRun(pb.FinishRunRequest(run_id=run_id)).run

    def front(self, run_id):
        version = self.finish(run_id).taste_version
        request = search_pb2.GetFrontRequest(run_id=run_id, min_taste_version=version)
        eventually(lambda: self.search.GetFront(request).HasField("front"))
        return self.search.GetFront(request).front

    def explain(self, task, row, run_id=""):
        added = explainer_pb2.AddBlackBoxRequest(black_box=explainer_pb2.BlackBox(forest=task))
        request = explainer_pb2.RequestExplanationRequest(
            black_box_id=self.explainer.AddBlackBox(added).black_box_id, row=row, run_id=run_id
        )
        key = self.explainer.RequestExplanation(request).explanation_id
        wanted = explainer_pb2.GetExplanationRequest(explanation_id=key)
        eventually(lambda: self.explainer.GetExplanation(wanted).HasField("explanation"))
        return self.explainer.GetExplanation(wanted).explanation


def recommended(front):
    return from_wire(front.entries[front.recommended].formula)
