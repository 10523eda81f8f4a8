"""TableService's calls."""

import asyncio
from collections.abc import AsyncIterator

import pandas as pd

from plainfit.errors import PlainfitError
from plainfit.problem.classes import possible_classes
from plainfit.runtime.access import admits, check_table
from plainfit.runtime.access.grants import OWNER, PARTICIPANT, SERVICE
from plainfit.runtime.rpc.pages import ITEM_BYTES, MAX_REPLY_BYTES, page
from plainfit.runtime.store.tables import Tables
from plainfit.tables.names import match_name
from plainfit.tables.review import leak_warnings, main_variable, review_column
from plainfit.tables.structure import find_structure
from plainfit.tables.units import found_units
from plainfit.v1 import table_pb2 as pb
from plainfit.v1.table_pb2_grpc import TableServiceServicer
from plainfit_search.intake import Intake

_MAX_ROWS = 100
_MAX_CELL_LENGTH = 100


class TableServicer(TableServiceServicer):
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._intake = Intake(tables)

    async def AddTable(
        self, request_iterator: AsyncIterator[pb.AddTableRequest], context: object
    ) -> pb.AddTableResponse:
        return await self._intake.upload(aiter(request_iterator))

    async def ListBuiltinTables(
        self, request: pb.ListBuiltinTablesRequest, context: object
    ) -> pb.ListBuiltinTablesResponse:
        return pb.ListBuiltinTablesResponse(tables=await self._intake.builtin())

    async def ListTables(
        self, request: pb.ListTablesRequest, context: object
    ) -> pb.ListTablesResponse:
        added = [
            ((-at, ""), table) for at, table in await self._tables.all() if not table.usual_target
        ]
        return page(pb.ListTablesResponse(), request, tables=added)

    @admits(OWNER, SERVICE, PARTICIPANT)
    async def DescribeTable(
        self, request: pb.DescribeTableRequest, context: object
    ) -> pb.DescribeTableResponse:
        check_table(request.table_id)
        if request.row_count > _MAX_ROWS:
            raise PlainfitError(f"Ask for at most {_MAX_ROWS} rows at a time.")
        table = await self._tables.get(request.table_id)
        wanted = table.frame.iloc[request.first_row : request.first_row + request.row_count]
        reply = pb.DescribeTableResponse(table=table.description)
        room = MAX_REPLY_BYTES - reply.ByteSize()
        for cells in wanted.itertuples(index=False, name=None):
            row = pb.Row(cells=map(_cell, cells))
            if (room := room - row.ByteSize() - ITEM_BYTES) < 0:
                break
            reply.rows.append(row)
        return reply

    async def ReviewTable(
        self, request: pb.ReviewTableRequest, context: object
    ) -> pb.ReviewTableResponse:
        table = await self._tables.get(request.table_id)
        reviews = await asyncio.to_thread(_review, table.frame, request.target)
        columns = (((at, ""), review) for at, review in enumerate(reviews))
        return page(pb.ReviewTableResponse(), request, columns=columns)


def _review(frame: pd.DataFrame, target: str) -> list[pb.ColumnReview]:
    reviews = [review_column(column) for _, column in frame.items()]
    warnings = {}
    if target:
        target = match_name(target, frame.columns)
        inputs = [r.name for r in reviews if r.name != target and not r.left_out]
        warnings = leak_warnings(frame[inputs], frame[target])
    found = zip(find_structure(frame, target=target), ("group", "time"), strict=True)
    splits = {column.name: role for column, role in found if column is not None}
    units = found_units(frame)
    return [
        pb.ColumnReview(
            **vars(r),
            variable=main_variable(frame[r.name], r),
            warning=warnings.get(r.name, ""),
            splits=splits.get(r.name, ""),
            classes=possible_classes(frame[target]) if r.name == target else (),
            unit=units.get(r.name, ""),
        )
        for r in reviews
    ]


def _cell(value: float | str) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.10g}" if isinstance(value, float) else str(value)[:_MAX_CELL_LENGTH]
