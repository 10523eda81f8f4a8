"""The entry point: python -m plainfit_explainer."""

import sys

from plainfit.runtime.erasure import erasure_loops
from plainfit.runtime.service import Loop, Service, run_service
from plainfit.runtime.settings import Address, ServiceSettings
from plainfit.runtime.store import topics
from plainfit.runtime.store.consumers import work
from plainfit.runtime.store.runs import RequestedRuns
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.explainer_pb2_grpc import add_ExplainerServiceServicer_to_server
from plainfit_explainer.black_boxes import AT_ONCE, BlackBoxes
from plainfit_explainer.explanations import Explanations
from plainfit_explainer.servicer import ExplainerServicer
from plainfit_explainer.worker import Worker


class Settings(ServiceSettings):
    estimator_address: Address


async def build(service: Service, settings: Settings) -> list[Loop]:
    store = service.store
    estimator = EstimatorServiceStub(service.peer("estimator", settings.estimator_address))
    black_boxes, explanations = await BlackBoxes.open(store), await Explanations.open(store)
    runs = RequestedRuns(store.events)

    servicer = ExplainerServicer(store.events, runs, black_boxes, explanations, estimator)
    add_ExplainerServiceServicer_to_server(servicer, service.server)
    worker = Worker(black_boxes, explanations, estimator)
    return [
        *(
            work(store, topics.EXPLANATION_JOB, "explainer", worker.do, worker.give_up)
            for _ in range(AT_ONCE)
        ),
        *erasure_loops(store, "explainer", forget=servicer.forget, erase=servicer.erase),
    ]


if __name__ == "__main__":
    # A light job gives up the interpreter at each array operation. By default it would then wait
    # 5 ms for a heavy one to hand it back.
    sys.setswitchinterval(0.0002)
    run_service("explainer", Settings, build)
