"""What a person gets wrong comes back as a sentence that names the cause."""

import numpy as np
import pandas as pd
import pytest

from plainfit import PlainfitError
from plainfit.runtime.errors import NotFoundError
from plainfit.runtime.rpc.client import LONG_DEADLINE_SECONDS, MAX_FILE_MIB
from plainfit.v1.common_pb2 import OwnFormula
from plainfit.v1.search_pb2 import CheckPlanRequest
from plainfit.v1.table_pb2 import (
    AddTableRequest,
    DescribeTableRequest,
    ReadOptions,
    ReviewTableRequest,
)
from tests.support.simulated import plants


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ({"target": "hieght"}, "hieght"),
        ({"target": "kind"}, "only one class"),
        ({"operators": ["+", "sinh"]}, "sinh"),
        ({"max_size": 0}, "size"),
        ({"required_variables": ["light"]}, "light"),
        ({"own": OwnFormula(text="2*(dose")}, "formula"),
        ({"target": "ü" * 20_000}, "ü"),
    ],
)
def test_a_plan_that_cannot_be_searched_is_refused_at_the_start(person, plan, cause):
    with pytest.raises(PlainfitError, match=cause) as caught:
        person.start(person.plan(plants().assign(kind="fern"), **plan))
    assert caught.type is PlainfitError


def test_an_empty_file_is_named(person):
    with pytest.raises(PlainfitError, match=r"nothing\.csv is empty"):
        person.add_table("nothing.csv", b"")


def test_a_file_is_read_as_its_options_say(person):
    content = "цена;y\n1,5;2\n2,5;tbd\n".encode("cp1251")
    encoding, stray = person.add_table("old.csv", content).notes
    assert "cp1251" in encoding and "option missing" in stray

    table = person.add_table(
        "old.csv", content, ReadOptions(encoding="cp1251", missing=["tbd"])
    ).table
    rows = person.tables.DescribeTable(
        DescribeTableRequest(table_id=table.table_id, row_count=5)
    ).rows
    assert [column.name for column in table.columns] == ["цена", "y"]
    assert [list(row.cells) for row in rows] == [["1.5", "2"], ["2.5", ""]]


def test_a_review_says_what_a_task_without_inputs_leaves_out(person):
    frame = plants().assign(copy=lambda table: table["height"]).rename_axis("id").reset_index()
    table = person.add_table("plants.parquet", frame.to_parquet()).table
    request = ReviewTableRequest(table_id=table.table_id, target="HEIGHT")
    columns = person.tables.ReviewTable(request).columns
    assert {c.name: c.left_out for c in columns if c.left_out} == {"id": "identifier"}
    assert [c.name for c in columns if c.warning] == ["copy"]
    plan = {"task": {"table_id": table.table_id, "target": "height"}}
    variables = person.search.CheckPlan(CheckPlanRequest(plan=plan)).variables
    assert set(variables) == set(frame) - {"id", "height"}


def test_an_upload_past_the_limit_is_refused(person):
    part = AddTableRequest(name="huge.csv", content=bytes(2**20))
    with pytest.raises(PlainfitError, match=rf"huge\.csv is past the limit of {MAX_FILE_MIB} MiB"):
        person.tables.AddTable(iter([part] * (MAX_FILE_MIB + 1)), timeout=LONG_DEADLINE_SECONDS)


def test_a_file_larger_than_a_grpc_message_arrives_whole(person):
    frame = pd.DataFrame(np.random.default_rng(0).random((40_000, 8)), columns=list("abcdefgh"))
    content = frame.to_csv(index=False).encode()
    assert len(content) > 5 * 2**20

    table = person.add_table("large.csv", content).table
    request = DescribeTableRequest(table_id=table.table_id, first_row=39_999, row_count=2)
    [last] = person.tables.DescribeTable(request).rows
    assert list(map(float, last.cells)) == pytest.approx(frame.iloc[-1].tolist())


@pytest.mark.parametrize("odd", ["*", ">", "a b", "0" * 24])
def test_an_unknown_id_finds_nothing_even_if_it_is_a_wildcard(person, odd):
    person.start()
    with pytest.raises(NotFoundError):
        person.run(odd)
    with pytest.raises(NotFoundError):
        person.tables.DescribeTable(DescribeTableRequest(table_id=odd))
