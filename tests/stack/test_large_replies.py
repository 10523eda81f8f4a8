"""Tables and lists that would pass the 4 MiB of a gRPC reply."""

import numpy as np
import pandas as pd
import pytest

from plainfit import PlainfitError
from plainfit.runtime.rpc.pages import all_pages
from plainfit.v1 import feedback_pb2, study_pb2, table_pb2
from tests.support.faults import replicas
from tests.support.simulated import cheap_arm


def test_a_text_column_with_thousands_of_values_is_searched_to_the_end(stack, person):
    rng = np.random.default_rng(0)
    shop = np.arange(9000) % 3000
    table = pd.DataFrame({"shop": [f"a shop with the number {n}" for n in shop]})
    table["size"] = rng.uniform(1, 9, len(shop)).round(2)
    table.loc[::5, "shop"] = "the big shop"
    table["sales"] = 3 * table["size"] + 20 * (table.shop == "the big shop")
    table["sales"] += rng.normal(0, 1, len(shop))
    serving = replicas(stack, "search")

    run_id = person.start(person.plan(table, "sales"))
    assert person.answer(run_id, 20).answers == 20
    front = person.front(run_id)

    assert "the big shop" in front.entries[front.recommended].formula.json
    assert front.ByteSize() < 200_000
    assert replicas(stack, "search") == serving


def test_a_wide_table_comes_in_parts(person):
    names = [f"{n} {'long name ' * 100}end" for n in range(2200)]
    content = pd.DataFrame("x" * 100, index=range(20), columns=names).to_parquet()
    table_id = person.add_table("wide.parquet", content).table.table_id

    review = table_pb2.ReviewTableRequest(table_id=table_id)
    assert person.tables.ReviewTable(review).next_page_token
    assert [c.name for c in all_pages(person.tables.ReviewTable, review).columns] == names
    rows = table_pb2.DescribeTableRequest(table_id=table_id, row_count=20)
    assert 0 < len(person.tables.DescribeTable(rows).rows) < 20


def test_every_list_is_the_same_in_pages_as_whole(person):
    study_id = person.create_study(arms=[cheap_arm()])
    person.create_study(arms=[cheap_arm()])
    person.erase(person.invite(study_id, 3)[1].where().participant_id)
    person.start(person.cheap_plan())
    run_id = person.start(person.cheap_plan())
    person.answer(run_id, 3)

    for call, request, lists in [
        (person.feedback.ListAnswers, feedback_pb2.ListAnswersRequest(run_id=run_id), ["answers"]),
        (person.studies.ListStudies, study_pb2.ListStudiesRequest(), ["studies"]),
        (
            person.studies.GetDashboard,
            study_pb2.GetDashboardRequest(study_id=study_id),
            ["participants", "erasures"],
        ),
    ]:
        whole = call(request)
        request.page_size = 1
        assert sum(len(getattr(call(request), name)) for name in lists) == 1
        assert all_pages(call, request) == whole

    listed = person.feedback.ListRuns(feedback_pb2.ListRunsRequest()).runs
    paged = all_pages(person.feedback.ListRuns, feedback_pb2.ListRunsRequest(page_size=1)).runs
    assert [run.run_id for run in paged] == [run.run_id for run in listed]
    assert paged[0].run_id == run_id
    with pytest.raises(PlainfitError, match="page token"):
        person.feedback.ListRuns(feedback_pb2.ListRunsRequest(page_token="nonsense"))
