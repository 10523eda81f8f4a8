"""Calling a launched system as one of its own services does."""

from plainfit.runtime.access.grants import SERVICE, Grants
from plainfit.runtime.rpc.client import guard, open_channel
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.search_pb2_grpc import SearchServiceStub
from tests.support.faults import secret

_STUBS = {"estimator": EstimatorServiceStub, "search": SearchServiceStub}


def as_service(stack, name):
    grants = Grants(secret(stack, "grant_secret"))
    channel = open_channel(stack.addresses[name])
    return _STUBS[name](guard(channel, name, lambda: grants.issue(SERVICE), patience=60))
