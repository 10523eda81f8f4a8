"""The entry point: python -m plainfit_estimator."""

from plainfit.runtime.access.grants import SERVICE
from plainfit.runtime.erasure import erasure_loops
from plainfit.runtime.service import Loop, Service, run_service
from plainfit.runtime.settings import ServiceSettings
from plainfit.runtime.store import topics
from plainfit.runtime.store.consumers import follow, overhear
from plainfit.v1.estimator_pb2_grpc import add_EstimatorServiceServicer_to_server
from plainfit_estimator.servicer import EstimatorServicer
from plainfit_estimator.tastes import Tastes


async def build(service: Service, settings: ServiceSettings) -> list[Loop]:
    tastes = Tastes(service.store.events)
    servicer = EstimatorServicer(service.store.events, tastes)
    add_EstimatorServiceServicer_to_server(servicer, service.server)
    return [
        follow(service.store, topics.PREFERENCE, "estimator", servicer.learn),
        overhear(service.store, topics.POPULATION, servicer.preview),
        *erasure_loops(service.store, "estimator", forget=tastes.forget),
    ]


if __name__ == "__main__":
    run_service("estimator", ServiceSettings, build, holders=(SERVICE,))
