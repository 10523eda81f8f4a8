"""The standard gRPC health check. As a program, it checks the service on PLAINFIT_PORT."""

import os
import sys
from pathlib import Path

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from plainfit.runtime.rpc.client import open_channel


def is_serving(address: str, authority: Path | None = None) -> bool:
    """Whether a replica at the address is."""
    with open_channel(address, authority) as channel:
        try:
            reply = health_pb2_grpc.HealthStub(channel).Check(
                health_pb2.HealthCheckRequest(), timeout=2
            )
        except grpc.RpcError:
            return False
    return bool(reply.status == health_pb2.HealthCheckResponse.SERVING)


if __name__ == "__main__":
    sys.exit(0 if is_serving(f"127.0.0.1:{os.environ['PLAINFIT_PORT']}") else 1)
