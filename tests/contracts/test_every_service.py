"""Health, grants and unknown ids, which all four services treat alike."""

import time
from unittest import mock

import pytest

from plainfit.runtime.access.grants import LIFETIME_SECONDS, SERVICE, Grants
from plainfit.runtime.health import is_serving
from plainfit.v1 import estimator_pb2, explainer_pb2, feedback_pb2, search_pb2
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.explainer_pb2_grpc import ExplainerServiceStub
from plainfit.v1.feedback_pb2_grpc import FeedbackServiceStub
from plainfit.v1.search_pb2_grpc import SearchServiceStub
from tests.support.deployment import NO_ID

# The first field of each request is the id of what it asks about.
LOOK_UPS = {
    "feedback": (FeedbackServiceStub, "GetRun", feedback_pb2.GetRunRequest),
    "search": (SearchServiceStub, "GetFront", search_pb2.GetFrontRequest),
    "estimator": (EstimatorServiceStub, "Score", estimator_pb2.ScoreRequest),
    "explainer": (ExplainerServiceStub, "GetExplanation", explainer_pb2.GetExplanationRequest),
}
pytestmark = pytest.mark.parametrize("service", LOOK_UPS)


def look_up(deployment, service, name=NO_ID, grant=SERVICE):
    stub, method, kind = LOOK_UPS[service]
    request = kind(**{kind.DESCRIPTOR.fields[0].name: name})
    return deployment.status(service, stub, method, request, grant)


def test_it_passes_the_health_check(deployment, service):
    assert all(map(is_serving, deployment.addresses[service].split(",")))


def test_a_call_needs_a_valid_grant(deployment, service):
    with mock.patch("time.time", return_value=time.time() - LIFETIME_SECONDS - 5):
        expired = deployment.grants.issue(SERVICE)
    for grant in (None, "nonsense", expired, Grants("another secret").issue(SERVICE)):
        assert look_up(deployment, service, grant=grant) == "UNAUTHENTICATED"


def test_an_id_that_names_nothing_is_not_found(deployment, finished, service):
    # With a run in the store, which a wildcard would match.
    for name in (NO_ID, "", "*", ">", "two words"):
        assert look_up(deployment, service, name) == "NOT_FOUND"
