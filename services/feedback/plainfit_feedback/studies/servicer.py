"""StudyService's calls."""

import asyncio
import secrets
from collections.abc import AsyncIterator

from plainfit.errors import PlainfitError
from plainfit.runtime.ids import derive_id, link_id
from plainfit.runtime.rpc.pages import newest_first, page
from plainfit.v1 import study_pb2 as pb
from plainfit.v1.search_pb2 import GrowArchiveRequest
from plainfit.v1.search_pb2_grpc import SearchServiceStub
from plainfit.v1.study_pb2_grpc import StudyServiceServicer
from plainfit.v1.table_pb2_grpc import TableServiceStub
from plainfit_feedback.erasing import Erasures
from plainfit_feedback.results.dashboard import Dashboards
from plainfit_feedback.results.export import Exports
from plainfit_feedback.studies.design import check_design
from plainfit_feedback.studies.links import Links
from plainfit_feedback.studies.studies import Studies

_PART_BYTES = 1024 * 1024


class StudyServicer(StudyServiceServicer):
    def __init__(
        self,
        studies: Studies,
        links: Links,
        dashboards: Dashboards,
        exports: Exports,
        erasures: Erasures,
        search: SearchServiceStub,
        tables: TableServiceStub,
    ) -> None:
        self._studies = studies
        self._links = links
        self._dashboards = dashboards
        self._exports = exports
        self._erasures = erasures
        self._search = search
        self._tables = tables

    async def CreateStudy(
        self, request: pb.CreateStudyRequest, context: object
    ) -> pb.CreateStudyResponse:
        study_id = derive_id(request.design, request.request_id.encode() or secrets.token_bytes())
        created = await check_design(request.design, self._search, self._tables)
        study = await self._studies.create(study_id, created)
        for run in created.runs:
            grow = GrowArchiveRequest(study_id=study_id, plan=run.plan, survey=run.survey)
            await asyncio.to_thread(self._search.GrowArchive, grow)
        return pb.CreateStudyResponse(study=study.describe())

    async def ListStudies(
        self, request: pb.ListStudiesRequest, context: object
    ) -> pb.ListStudiesResponse:
        found = [study for study in await self._studies.all() if not study.is_trial]
        studies = ((newest_first(s.created.time, s.study_id), s.describe()) for s in found)
        return page(pb.ListStudiesResponse(), request, studies=studies)

    async def GetStudy(self, request: pb.GetStudyRequest, context: object) -> pb.GetStudyResponse:
        study = await self._studies.get(request.study_id)
        return pb.GetStudyResponse(study=study.describe(), open_links=study.open_links.values())

    async def Invite(self, request: pb.InviteRequest, context: object) -> pb.InviteResponse:
        study = await self._studies.get(request.study_id)
        return pb.InviteResponse(invitations=await self._links.invite(study, request))

    async def CreateOpenLink(
        self, request: pb.CreateOpenLinkRequest, context: object
    ) -> pb.CreateOpenLinkResponse:
        study = await self._studies.get(request.study_id)
        token = await self._links.open(study, request)
        return pb.CreateOpenLinkResponse(link=study.open_links[link_id(token)], token=token)

    async def RevokeLink(
        self, request: pb.RevokeLinkRequest, context: object
    ) -> pb.RevokeLinkResponse:
        await self._links.revoke(request.link_id)
        return pb.RevokeLinkResponse()

    async def CloseStudy(
        self, request: pb.CloseStudyRequest, context: object
    ) -> pb.CloseStudyResponse:
        study = await self._studies.get(request.study_id)
        await self._studies.change(study, study.closing)
        return pb.CloseStudyResponse(study=study.describe())

    async def GetDashboard(
        self, request: pb.GetDashboardRequest, context: object
    ) -> pb.GetDashboardResponse:
        study = await self._studies.get(request.study_id)
        people, arms = await self._dashboards.of(study)
        erasures = {key: await self._erasures.describe(key) for key in list(study.erased)}
        # Someone who is being erased just now is in both.
        people = [each for each in people if each.participant_id not in erasures]
        return page(
            pb.GetDashboardResponse(
                study=study.describe(), arms=[] if request.page_token else arms
            ),
            request,
            participants=(((study.places[each.participant_id], ""), each) for each in people),
            erasures=(((study.places[key], ""), each) for key, each in erasures.items()),
        )

    async def ExportStudy(
        self, request: pb.ExportStudyRequest, context: object
    ) -> AsyncIterator[pb.ExportStudyResponse]:
        files = await self._exports.files(await self._studies.get(request.study_id))
        for name, content in files.items():
            for start in range(0, len(content), _PART_BYTES):
                yield pb.ExportStudyResponse(
                    name=name, content=content[start : start + _PART_BYTES]
                )

    async def EraseParticipant(
        self, request: pb.EraseParticipantRequest, context: object
    ) -> pb.EraseParticipantResponse:
        await self._erasures.erase_participant(request.participant_id)
        erasure = await self._erasures.describe(request.participant_id)
        return pb.EraseParticipantResponse(erasure=erasure)

    async def DeleteStudy(
        self, request: pb.DeleteStudyRequest, context: object
    ) -> pb.DeleteStudyResponse:
        return pb.DeleteStudyResponse(deletion=await self._erasures.delete_study(request.study_id))

    async def TryStudy(self, request: pb.TryStudyRequest, context: object) -> pb.TryStudyResponse:
        study_id = derive_id(b"trial", request if request.request_id else secrets.token_bytes())
        created = await check_design(request.design, self._search, self._tables)
        if request.arm >= (arms := len(created.design.arms)):
            raise PlainfitError(f"This design has {arms} arms, counted from 0; choose one.")
        created.trial_arm = request.arm
        study = await self._studies.create(study_id, created)
        alone = pb.InviteRequest(study_id=study_id, labels=[""], request_id=study_id)
        [invitation] = await self._links.invite(study, alone)
        return pb.TryStudyResponse(token=invitation.token)
