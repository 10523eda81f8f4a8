"""A deployment as a client outside it sees it: addresses, secrets and raw status codes."""

import grpc

from plainfit.runtime.access.grants import SERVICE, Grants
from plainfit.runtime.rpc.client import guard, open_channel
from tests.support.simulated import Simulated

NO_ID = "0" * 24


class Deployment:
    def __init__(self, addresses, link_token, grant_secret):
        self.addresses = addresses
        self.grants = Grants(grant_secret)
        self.owner = Simulated(link_token, addresses)

    def channel(self, service):
        """As another service has it."""
        channel = open_channel(self.addresses[service])
        return guard(channel, service, lambda: self.grants.issue(SERVICE), patience=60)

    def status(self, service, stub, method, request, grant=SERVICE):
        """Of one call, made with a service's grant, another, or None."""
        grant = self.grants.issue(SERVICE) if grant == SERVICE else grant
        metadata = [("authorization", f"Bearer {grant}")] if grant else []
        with open_channel(self.addresses[service]) as channel:
            try:
                getattr(stub(channel), method)(request, metadata=metadata, timeout=60)
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.UNIMPLEMENTED:
                    sentence = dict(error.trailing_metadata()).get("plainfit-sentence-bin", b"")
                    assert sentence.decode() == error.details(), "a failure needs its sentence"
                return error.code().name
        return "OK"
