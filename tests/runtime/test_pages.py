"""Lists in pages."""

from plainfit.runtime.rpc.pages import all_pages, page
from plainfit.v1.feedback_pb2 import ListRunsRequest, ListRunsResponse, Run


def test_no_page_passes_four_mebibytes_and_a_removal_skips_nothing():
    plan = {"task": {"inputs": [f"{n:0>100}" for n in range(1000)]}}
    runs = {(-n, "id"): Run(run_id=str(n), plan=plan) for n in range(100)}
    sizes = []

    def call(request):
        reply = page(ListRunsResponse(), request, runs=runs.items())
        sizes.append(reply.ByteSize())
        del runs[-int(reply.runs[-1].run_id), "id"]
        return reply

    listed = all_pages(call, ListRunsRequest())
    assert [int(run.run_id) for run in listed.runs] == list(range(100))[::-1]
    assert len(sizes) == 3
    assert 4_000_000 < max(sizes) <= 4 * 2**20
