"""The entry point: python -m plainfit_search."""

from functools import partial

from plainfit.runtime.access import Access
from plainfit.runtime.erasure import erasure_loops
from plainfit.runtime.kernels import load_kernels
from plainfit.runtime.service import Loop, Service, run_service
from plainfit.runtime.settings import Address, ServiceSettings
from plainfit.runtime.store import topics
from plainfit.runtime.store.consumers import follow, work
from plainfit.runtime.store.runs import RequestedRuns
from plainfit.runtime.store.tables import Tables
from plainfit.search.evolution.compiling import start_compiling
from plainfit.v1.estimator_pb2_grpc import EstimatorServiceStub
from plainfit.v1.events_pb2 import Deleted
from plainfit.v1.search_pb2_grpc import add_SearchServiceServicer_to_server
from plainfit.v1.table_pb2_grpc import add_TableServiceServicer_to_server
from plainfit_search.problems import Problems
from plainfit_search.pruning import keep_pruning
from plainfit_search.queues import CONSUMER, Queues
from plainfit_search.runner import Runner
from plainfit_search.searches import Searches
from plainfit_search.servicer import SearchServicer
from plainfit_search.table_servicer import TableServicer
from plainfit_search.worker import Worker

# From each queue. While one waits for the estimator or the store, the other computes.
_JOBS_AT_ONCE = 2


class Settings(ServiceSettings):
    estimator_address: Address


async def build(service: Service, settings: Settings) -> list[Loop]:
    store = service.store
    estimator = EstimatorServiceStub(service.peer("estimator", settings.estimator_address))
    tables = await Tables.open(store)
    problems = Problems(tables)
    searches = await Searches.open(store)
    start_compiling(load_kernels)

    events, runs, queues = store.events, RequestedRuns(store.events), Queues(store)
    # A thread for each job of both queues, and one for first questions.
    runner = Runner(problems, searches, estimator, threads=2 * _JOBS_AT_ONCE + 1)
    worker = Worker(events, runs, queues, searches, tables, runner)
    servicer = SearchServicer(Access(events, runs), problems, searches, queues, worker, estimator)
    add_SearchServiceServicer_to_server(servicer, service.server)
    add_TableServiceServicer_to_server(TableServicer(tables), service.server)

    def forget(doomed: Deleted) -> None:
        problems.forget(doomed)
        worker.forget(doomed)

    jobs = [(topics.SEARCH_JOB, worker.take_turn), (topics.LAST_PASS_JOB, worker.finish)]
    return [
        follow(store, topics.RUN_REQUESTED, CONSUMER, worker.on_run),
        follow(store, topics.PREFERENCE, CONSUMER, worker.on_answer),
        follow(store, topics.FINISH_REQUESTED, CONSUMER, worker.on_finish),
        *(
            work(store, queue, CONSUMER, handle, partial(worker.give_up, queue))
            for queue, handle in jobs * _JOBS_AT_ONCE
        ),
        *erasure_loops(store, "search", forget=forget, erase=worker.erase),
        keep_pruning(searches, events),
    ]


if __name__ == "__main__":
    run_service("search", Settings, build)
