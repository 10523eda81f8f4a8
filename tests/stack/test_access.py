"""Tokens and grants, against each real service."""

import time
from unittest import mock

import psutil
import pytest

from plainfit.runtime.client import guard, open_channel
from plainfit.runtime.errors import ForbiddenError, NotFoundError, RefusedError
from plainfit.runtime.grants import LIFETIME_SECONDS, OWNER, SERVICE, Grants
from plainfit.v1 import estimator_pb2, explainer_pb2, feedback_pb2, search_pb2
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.explainer_pb2_grpc import ExplainerServiceStub
from plainfit.v1.feedback_pb2_grpc import FeedbackServiceStub
from plainfit.v1.search_pb2_grpc import SearchServiceStub
from plainfit.v1.table_pb2 import AddTableRequest
from plainfit.v1.table_pb2_grpc import TableServiceStub
from tests.support.faults import secret
from tests.support.simulated import Simulated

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
    assert len(listening) == 6
    assert all(ip.endswith("127.0.0.1") for ip in listening)

    commands = " ".join(word for child in stack.children() for word in child.cmdline())
    for name in ("link_token", "grant_secret", "nats_token"):
        assert secret(stack, name) not in commands
    for name in ("access.json", "nats.conf"):
        assert (stack.data_dir / name).stat().st_mode & 0o077 == 0
