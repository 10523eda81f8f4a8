"""The entry point: python -m plainfit_explainer."""

from plainfit.runtime import topics
from plainfit.runtime.consumers import work
from plainfit.runtime.erasure import erasure_loops
from plainfit.runtime.service import Loop, Service, run_service
from plainfit.runtime.settings import Address, ServiceSettings
from plainfit.runtime.tables import Tables
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.explainer_pb2 import BlackBox
from plainfit.v1.explainer_pb2_grpc import add_ExplainerServiceServicer_to_server
from plainfit.v1.store_pb2 import ExplanationRecord
from plainfit_explainer.servicer import ExplainerServicer
from plainfit_explainer.worker import Worker


class Settings(ServiceSettings):
    estimator_address: Address


async def build(service: Service, settings: Settings) -> list[Loop]:
    store = service.store
    estimator = EstimatorServiceStub(service.peer("estimator", settings.estimator_address))
    tables = await Tables.open(store)
    black_boxes = await store.records("black_boxes", BlackBox)
    explanations = await store.records("explanations", ExplanationRecord)

    servicer = ExplainerServicer(store.events, tables, black_boxes, explanations, estimator)
    add_ExplainerServiceServicer_to_server(servicer, service.server)
    worker = Worker(store.events, tables, black_boxes, explanations, estimator)

    async def erase(run_id: str) -> None:
        for key in await explanations.keys():
            if (found := await explanations.get(key)) and found.message.request.run_id == run_id:
                await store.events.erase(topics.EXPLANATION_READY, key)
                await explanations.delete(key)

    return [
        work(store, topics.EXPLANATION_JOB, "explainer", worker.do, worker.give_up),
        *erasure_loops(store, "explainer", forget=servicer.runs.forget, erase=erase),
    ]


if __name__ == "__main__":
    run_service("explainer", Settings, build)
