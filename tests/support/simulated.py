"""Simulated people who speak gRPC as the page does: the owner, who organises, and participants."""

import csv
import io
import secrets
import time

import numpy as np
import pandas as pd

from plainfit.runtime.rpc.client import open_channel
from plainfit.runtime.rpc.formulas import from_wire
from plainfit.runtime.rpc.pages import all_pages
from plainfit.runtime.rpc.participant import Participant
from plainfit.v1 import common_pb2 as common
from plainfit.v1 import explainer_pb2, journey_pb2, search_pb2, study_pb2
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


def cheap_arm(seconds=3600):
    """The paper's search rests between generations, and the default learner needs no torch."""
    search = {"preset": "paper", "duration_seconds": seconds}
    return {"name": "cheap", "search": search, "taste": {"preset": "default"}}


def shorter(formula):
    return -formula.size


def choose(pair, liking=shorter):
    lead = liking(from_wire(pair.first)) - liking(from_wire(pair.second))
    return {1: common.CHOICE_FIRST, 0: common.CHOICE_TIE, -1: common.CHOICE_SECOND}[np.sign(lead)]


class Simulated(Participant):
    """The owner, working alone or organising a study."""

    def __init__(self, token, addresses, patience=60, **options):
        channels = {n: open_channel(addresses[n]) for n in ("feedback", "search", "explainer")}
        super().__init__(token, **channels, patience=patience, **options)
        self.addresses, self.patience = addresses, patience

    def plan(self, table=None, target="height", own=None, **settings):
        content = (plants() if table is None else table).to_csv(index=False).encode()
        task = common.Task(
            table_id=self.add_table("plants.csv", content).table.table_id, target=target
        )
        return common.RunPlan(
            task=task, settings=common.SearchSettings(**settings), own_formula=own
        )

    def cheap_plan(self):
        arm = cheap_arm()
        return common.RunPlan(task=self.plan().task, settings=arm["search"], taste=arm["taste"])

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
            run = self.give(question, choose(question.pair, liking))
        return run

    def finish(self, run_id):
        return self.feedback.FinishRun(pb.FinishRunRequest(run_id=run_id)).run

    def front(self, run_id):
        version = self.finish(run_id).taste_version
        request = search_pb2.GetFrontRequest(run_id=run_id, min_taste_version=version)
        eventually(lambda: self.search.GetFront(request).HasField("front"))
        return self.search.GetFront(request).front

    def explain(self, task, row, run_id=""):
        forest = explainer_pb2.BlackBox(forest=task)
        added = explainer_pb2.AddBlackBoxRequest(black_box=forest, run_id=run_id)
        request = explainer_pb2.RequestExplanationRequest(
            black_box_id=self.explainer.AddBlackBox(added).black_box_id, row=row, run_id=run_id
        )
        key = self.explainer.RequestExplanation(request).explanation_id
        wanted = explainer_pb2.GetExplanationRequest(explanation_id=key)
        eventually(lambda: self.explainer.GetExplanation(wanted).HasField("explanation"))
        return self.explainer.GetExplanation(wanted).explanation

    def create_study(self, tasks=None, **design):
        """Returns its id. `design` holds fields of StudyDesign, such as arms or answer_goal."""
        design = {"name": "Plants", "consent_text": "Your answers are kept.", **design}
        if "tables" not in design:
            design["tables"] = [{"task": task} for task in tasks or [self.plan().task]]
        request = study_pb2.CreateStudyRequest(design=design, request_id=secrets.token_hex())
        return self.studies.CreateStudy(request).study.study_id

    def invite(self, study_id, labels=1):
        """A SimulatedParticipant for each label. A number stands for that many labels."""
        labels = [f"simulated {i}" for i in range(labels)] if isinstance(labels, int) else labels
        request = study_pb2.InviteRequest(
            study_id=study_id, labels=labels, request_id=secrets.token_hex()
        )
        return [self.guest(link.token) for link in self.studies.Invite(request).invitations]

    def open_link(self, study_id, cap):
        request = study_pb2.CreateOpenLinkRequest(
            study_id=study_id, cap=cap, request_id=secrets.token_hex()
        )
        return self.studies.CreateOpenLink(request)

    def guest(self, token, **options):
        return SimulatedParticipant(token, self.addresses, self.patience, **options)

    def dashboard(self, study_id):
        request = study_pb2.GetDashboardRequest(study_id=study_id)
        return all_pages(self.studies.GetDashboard, request)

    def exported(self, study_id, name="answers.csv"):
        """One exported CSV file's rows, as dictionaries."""
        text = self.export(study_id)[name].decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text, newline="")))

    def erase(self, participant_id):
        request = study_pb2.EraseParticipantRequest(participant_id=participant_id)
        eventually(lambda: self.studies.EraseParticipant(request).erasure.complete)


class SimulatedParticipant(Simulated):
    """Someone with a link to a study. Of the owner's methods, those on a run work for them too."""

    def where(self):
        return self.journey.GetJourney(journey_pb2.GetJourneyRequest()).journey

    def consent(self):
        """Returns the participant: for a visitor, a new one with a personal link."""
        request = journey_pb2.ConsentRequest(request_id=secrets.token_hex())
        token = self.journey.Consent(request).token
        return self.guest(token) if token else self

    def start_table(self, index=0):
        return self.journey.StartTable(journey_pb2.StartTableRequest(index=index)).run.run_id

    def answer_all(self, run_id, liking=shorter):
        def step():
            asked = self.feedback.NextQuestion(pb.NextQuestionRequest(run_id=run_id))
            assert not asked.run.failure
            if asked.HasField("pair"):
                self.give(asked, choose(asked.pair, liking))
            elif asked.exhausted and asked.run.answer_goal:
                self.finish(run_id)
            return not asked.run.takes_answers

        eventually(step, seconds=900)

    def survey(self, run_id):
        """Waits until the survey has a pair to show, or is done."""

        def poll():
            survey = self.journey.GetSurvey(journey_pb2.GetSurveyRequest(run_id=run_id)).survey
            return survey if survey.done or survey.HasField("pair") else None

        return eventually(poll, seconds=280)

    def judge(self, run_id, index, choice):
        request = journey_pb2.AnswerSurveyRequest(run_id=run_id, index=index, choice=choice)
        return self.journey.AnswerSurvey(request).survey

    def answer_survey(self, run_id, liking=shorter):
        while not (survey := self.survey(run_id)).done:
            self.judge(run_id, survey.answered, choose(survey.pair, liking))

    def take_part(self, liking=shorter):
        """The whole journey from a personal link. Returns the runs' ids."""
        run_ids = []
        for index in range(self.consent().where().table_count):
            run_ids.append(self.start_table(index))
            self.answer_all(run_ids[-1], liking)
            self.answer_survey(run_ids[-1], liking)
        return run_ids


def recommended(front):
    return from_wire(front.entries[front.recommended].formula)
