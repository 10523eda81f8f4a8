"""Gathering a study's data, and writing it as files."""

import asyncio
import io

from google.protobuf.json_format import MessageToDict

from plainfit.formula.exports.versioned import write_document
from plainfit.v1.feedback_pb2 import RUN_STATE_FINISHED
from plainfit.v1.feedback_store_pb2 import Link
from plainfit.v1.search_pb2 import GetFrontRequest
from plainfit.v1.search_pb2_grpc import SearchServiceStub
from plainfit_feedback.journeys.journeys import Journeys
from plainfit_feedback.results import tidy
from plainfit_feedback.studies.links import Links
from plainfit_feedback.studies.study import Study

_VERSION = 1

Tables = dict[str, list[tidy.Row]]


class Exports:
    def __init__(self, links: Links, journeys: Journeys, search: SearchServiceStub) -> None:
        self._links = links
        self._journeys = journeys
        self._search = search

    async def files(self, study: Study) -> dict[str, bytes]:
        tables: Tables = {name: [] for name in tidy.COLUMNS}
        for participant_id in list(study.participants):
            rows = tidy.rows(study, await self._dossier(study, participant_id))
            for name, row in await asyncio.to_thread(list, rows):
                tables[name].append({column: row[column] for column in tidy.COLUMNS[name]})
        return await asyncio.to_thread(_write, study, tables)

    async def _dossier(self, study: Study, participant_id: str) -> tidy.Dossier:
        steps = await self._journeys.steps(study, participant_id)
        fronts = {}
        for history in (step.history for step in steps):
            if history and history.state == RUN_STATE_FINISHED:
                request = GetFrontRequest(run_id=history.run_id)
                reply = await asyncio.to_thread(self._search.GetFront, request)
                fronts[history.run_id] = reply.front
        link = await self._links.get(participant_id) or Link()
        return tidy.Dossier(participant_id, link, steps, fronts)


def _write(study: Study, tables: Tables) -> dict[str, bytes]:
    # Imported late, because a replica that only takes answers never needs them.
    import pandas as pd

    from plainfit.tables.spreadsheet import to_csv

    files = {}
    for name, rows in tables.items():
        stream = io.BytesIO()
        to_csv(pd.DataFrame(rows, columns=tidy.COLUMNS[name]).convert_dtypes(), stream)
        files[f"{name}.csv"] = stream.getvalue()
    described = MessageToDict(
        study.describe(),
        always_print_fields_with_no_presence=True,
        preserving_proto_field_name=True,
    )
    fields = {"study": described | {"erased": len(study.erased)}, **tables}
    return files | {"study.json": write_document("study", _VERSION, fields).encode()}
