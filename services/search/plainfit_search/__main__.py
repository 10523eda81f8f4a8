"""The entry point: python -m plainfit_search."""

import asyncio

from plainfit.runtime import topics
from plainfit.runtime.consumers import follow, work
from plainfit.runtime.kernels import load_kernels
from plainfit.runtime.service import Loop, Service, run_service
from plainfit.runtime.settings import Address, ServiceSettings
from plainfit.runtime.tables import Tables
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.search_pb2_grpc import add_SearchServiceServicer_to_server
from plainfit.v1.table_pb2_grpc import add_TableServiceServicer_to_server
from plainfit_search.problems import Problems
from plainfit_search.searches import Searches
from plainfit_search.servicer import SearchServicer
from plainfit_search.table_servicer import TableServicer
from plainfit_search.worker import Worker


class Settings(ServiceSettings):
    estimator_address: Address


async def build(service: Service, settings: Settings) -> list[Loop]:
    store = service.store
    estimator = EstimatorServiceStub(service.peer("estimator", settings.estimator_address))
    tables = await Tables.open(store)
    problems = Problems(tables)
    searches = await Searches.open(store)
    await asyncio.to_thread(load_kernels)

    servicer = SearchServicer(store.events, problems, searches, estimator)
    add_SearchServiceServicer_to_server(servicer, service.server)
    add_TableServiceServicer_to_server(TableServicer(tables), service.server)
    worker = Worker(store.events, problems, searches, estimator)
    return [
        follow(store, topics.RUN_REQUESTED, "search", worker.wake),
        follow(store, topics.TASTE_UPDATED, "search", worker.wake),
        follow(store, topics.FINISH_REQUESTED, "search", worker.wake),
        work(store, topics.SEARCH_JOB, "search", worker.do, worker.give_up),
    ]


if __name__ == "__main__":
    run_service("search", Settings, build)
