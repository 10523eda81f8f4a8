"""Giving up a search's job, as a worker does when it has used up its attempts."""

from concurrent.futures import ThreadPoolExecutor

from benchmarks.stored import in_store
from plainfit.runtime.store import topics
from plainfit.runtime.store.runs import RequestedRuns
from plainfit.v1.store_pb2 import SearchJob
from plainfit_search.queues import Queues
from plainfit_search.searches import Searches
from plainfit_search.worker import Worker

REASON = "The search broke."


def give_up(stack, run_id, step=2**31, rivals=False):
    """By default, the job has got no further than when it was queued."""

    async def act(store):
        searches, events = await Searches.open(store), store.events
        worker = Worker(events, RequestedRuns(events), Queues(store), searches, None, None)
        job = SearchJob(run_id=run_id, step=step, rivals=rivals)
        await worker.give_up(topics.LAST_PASS_JOB, job, REASON)

    # On a thread of its own, because Playwright may hold this one's event loop.
    with ThreadPoolExecutor() as threads:
        threads.submit(in_store, stack, act).result()
