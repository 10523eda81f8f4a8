"""Tokens and grants, against each real service."""

import asyncio
import time
from unittest import mock

import grpc
import psutil
import pytest
from google.protobuf import descriptor_pool, message_factory

from plainfit import PlainfitError
from plainfit.runtime.access.grants import LIFETIME_SECONDS, OWNER, PARTICIPANT, SERVICE, Grants
from plainfit.runtime.errors import ForbiddenError, LimitError, NotFoundError, RefusedError
from plainfit.runtime.rpc.client import guard, open_channel
from plainfit.runtime.rpc.gate import Gate
from plainfit.v1 import estimator_pb2, explainer_pb2, feedback_pb2, search_pb2
from plainfit.v1.common_pb2 import CHOICE_FIRST
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.explainer_pb2_grpc import ExplainerServiceStub
from plainfit.v1.feedback_pb2_grpc import (
    FeedbackServiceServicer,
    FeedbackServiceStub,
    add_FeedbackServiceServicer_to_server,
)
from plainfit.v1.search_pb2_grpc import SearchServiceStub
from plainfit.v1.table_pb2 import AddTableRequest, DescribeTableRequest
from plainfit.v1.table_pb2_grpc import TableServiceStub
from tests.support.disk import holders
from tests.support.faults import secret
from tests.support.simulated import Simulated, cheap_arm, plants

# Each names nothing, so a call that is let in fails with NotFoundError.
CALLS = {
    "feedback": lambda c: FeedbackServiceStub(c).GetRun(feedback_pb2.GetRunRequest()),
    "search": lambda c: SearchServiceStub(c).GetFront(search_pb2.GetFrontRequest()),
    "estimator": lambda c: EstimatorServiceStub(c).Score(estimator_pb2.ScoreRequest()),
    "explainer": lambda c: ExplainerServiceStub(c).GetExplanation(
        explainer_pb2.GetExplanationRequest()
    ),
}


def call(stack, service, grant):
    with open_channel(stack.addresses[service]) as channel:
        CALLS[service](guard(channel, service, grant and (lambda: grant), patience=0))


@pytest.mark.parametrize("token", ["", "wrong", "größe"])
def test_a_wrong_token_gets_no_grant(stack, token):
    with pytest.raises(RefusedError, match="open the whole link"):
        Simulated(token, stack.addresses).grant()


@pytest.mark.parametrize("service", CALLS)
def test_each_service_verifies_grants(stack, service):
    grants = Grants(secret(stack, "grant_secret"))
    with mock.patch("time.time", return_value=time.time() - LIFETIME_SECONDS - 5):
        expired = grants.issue(SERVICE)
    for grant in (None, stack.token, expired, Grants("another secret").issue(SERVICE)):
        with pytest.raises(RefusedError, match="no valid grant"):
            call(stack, service, grant)
    with pytest.raises(NotFoundError):
        call(stack, service, grants.issue(SERVICE))


def test_an_upload_needs_a_grant(stack):
    with open_channel(stack.addresses["search"]) as channel, pytest.raises(RefusedError):
        stub = TableServiceStub(guard(channel, "search", None, patience=0))
        stub.AddTable(iter([AddTableRequest(content=b"a,b\n1,2\n")]))


def test_only_services_may_call_the_estimator(stack):
    with pytest.raises(ForbiddenError):
        call(stack, "estimator", Grants(secret(stack, "grant_secret")).issue(OWNER))


def test_a_grant_is_renewed_before_it_runs_out(stack):
    person = Simulated(stack.token, stack.addresses)
    first = person.grant()
    time.sleep(1.1)
    assert person.grant() == first
    with mock.patch("time.time", return_value=time.time() + LIFETIME_SECONDS * 0.9):
        assert person.grant() != first


def test_everything_listens_on_loopback_and_secrets_stay_private(stack):
    sockets = [s for child in stack.children() for s in child.net_connections("tcp")]
    listening = [s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN]
    assert len(listening) >= 6
    assert all(ip.endswith("127.0.0.1") for ip in listening)

    commands = " ".join(word for child in stack.children() for word in child.cmdline())
    for name in ("link_token", "grant_secret", "nats_token"):
        assert secret(stack, name) not in commands
    for name in ("access.json", "nats.conf"):
        assert (stack.data_dir / name).stat().st_mode & 0o077 == 0


# Every call of every contract, so that one added later is refused until it is listed below.
SERVED_BY = {
    "feedback": ("Feedback", "Journey", "Study", "Backup"),
    "search": ("Search", "Table"),
    "estimator": ("Estimator",),
    "explainer": ("Explainer",),
}
METHODS = [
    (host, method)
    for host, names in SERVED_BY.items()
    for name in names
    for method in descriptor_pool.Default().FindServiceByName(f"plainfit.v1.{name}Service").methods
]
FOR_VISITORS = {"Join", "GetJourney", "Consent"}
FOR_PARTICIPANTS = FOR_VISITORS | {
    *("StartTable", "GetSurvey", "AnswerSurvey", "ListRuns", "GetRun", "NextQuestion"),
    *("GiveAnswer", "UndoAnswer", "FinishRun", "ListAnswers", "GetTaste", "DownloadTaste"),
    *("RetryRun", "Withdraw", "GetRunView", "UpdateRunView"),
    *("GetFront", "GetProgress", "AssessFormula", "InspectFormula", "DescribeTable"),
    *("DescribeFormula", "ExportFormula"),
    *("AddBlackBox", "RequestExplanation", "GetExplanation", "WhatIf", "ExportExplanation"),
    "CancelExplanation",
}


def outcomes(stack, who, methods, **fields):
    """Each call's error, or None, for a request that has nothing but those fields."""
    channels = {host: open_channel(stack.addresses[host]) for host in SERVED_BY}
    found = {}
    for host, method in methods:
        channel = guard(channels[host], host, who.grant, patience=60)
        path = f"/{method.containing_service.full_name}/{method.name}"
        request = message_factory.GetMessageClass(method.input_type)(**fields).SerializeToString()
        try:
            if method.server_streaming:
                list(channel.unary_stream(path)(request))
            elif method.client_streaming:
                channel.stream_unary(path)(iter([request]))
            else:
                channel.unary_unary(path)(request)
            found[method.name] = None
        except PlainfitError as error:
            found[method.name] = error
    return found


@pytest.fixture(scope="module")
def study_id(person):
    return person.create_study(arms=[cheap_arm()], skip_survey=True)


def test_a_studys_links_reach_only_their_own_calls(stack, person, study_id):
    visitor = person.guest(person.open_link(study_id, 1).token)
    leaver = person.guest(person.invite(study_id)[0].token, to_withdraw=True)
    for who, allowed in (
        (visitor, FOR_VISITORS),
        (visitor.consent(), FOR_PARTICIPANTS),
        (leaver, {"Join", "Withdraw"}),
    ):
        found = outcomes(stack, who, METHODS)
        assert {name for name, error in found.items() if "not allow" not in str(error)} == allowed


def test_anothers_run_looks_like_none_in_every_call(stack, person, study_id):
    one, other = (guest.consent() for guest in person.invite(study_id, 2))
    methods = [
        (host, method)
        for host, method in METHODS
        if method.name in FOR_PARTICIPANTS and "run_id" in method.input_type.fields_by_name
    ]
    for run_id in other.start_table(), person.start(person.cheap_plan()):
        found = outcomes(stack, one, methods, run_id=run_id)
        assert {name for name, error in found.items() if "no such run" not in str(error)} == set()
    assert len(methods) >= 15


def test_a_participant_reaches_only_their_studys_tables(person, study_id):
    [guest] = person.invite(study_id)
    own, private = person.plan().task, person.plan(plants().head(50)).task
    assert guest.tables.DescribeTable(DescribeTableRequest(table_id=own.table_id)).table.rows
    with pytest.raises(ForbiddenError, match="not part of your study"):
        guest.tables.DescribeTable(DescribeTableRequest(table_id=private.table_id))
    with pytest.raises(ForbiddenError, match="not part of your study"):
        guest.explain(private, 0)


def test_the_organiser_cannot_answer_for_a_participant(person, study_id):
    [guest] = person.invite(study_id)
    question = guest.question(guest.consent().start_table())
    with pytest.raises(ForbiddenError, match="only they can answer"):
        person.give(question, CHOICE_FIRST)
    own = person.feedback.ListRuns(feedback_pb2.ListRunsRequest()).runs
    assert question.run.run_id not in [run.run_id for run in own]


def test_a_studys_tokens_are_neither_stored_nor_logged(stack, person, study_id):
    visitor = person.guest(person.open_link(study_id, 1).token)
    guests = [visitor.consent(), *person.invite(study_id, ["simulated token holder"])]
    for guest in guests:
        with pytest.raises(NotFoundError):
            guest.run(guest.token)
    assert holders(stack, b"simulated token holder")
    for who in visitor, *guests:
        assert len(who.token) == 48
        for form in who.token.encode(), bytes.fromhex(who.token), who.grant().encode():
            assert not holders(stack, form)


def test_a_link_that_calls_too_often_is_refused_and_others_are_not(monkeypatch):
    """On a server of its own, with a limit that a busy machine passes too."""
    monkeypatch.setenv("PLAINFIT_CALLS_PER_SECOND", "0.001")
    grants = Grants("a secret")

    class Servicer(FeedbackServiceServicer):
        async def GetRun(self, request, context):
            return feedback_pb2.GetRunResponse()

    def call_as(link_id, port):
        grant = grants.issue(PARTICIPANT, link_id)
        with open_channel(f"127.0.0.1:{port}") as channel:
            CALLS["feedback"](guard(channel, "feedback", lambda: grant, patience=30))

    async def serve():
        server = grpc.aio.server(interceptors=[Gate("feedback", grants, [PARTICIPANT])])
        add_FeedbackServiceServicer_to_server(Servicer(), server)
        port = server.add_insecure_port("127.0.0.1:0")
        await server.start()
        try:
            await asyncio.to_thread(call_as, "hasty", port)
            with pytest.raises(LimitError, match="calls a second"):
                await asyncio.to_thread(call_as, "hasty", port)
            await asyncio.to_thread(call_as, "calm", port)
        finally:
            await server.stop(0)

    asyncio.run(serve())
