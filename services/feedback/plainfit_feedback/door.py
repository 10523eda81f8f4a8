"""Letting people in: to the deployment by their token, and then to a run or a study."""

import secrets

from plainfit.runtime.access import Access, caller
from plainfit.runtime.access.grants import (
    LIFETIME_SECONDS,
    OWNER,
    VISITOR,
    Caller,
    Grants,
)
from plainfit.runtime.access.rates import Rates
from plainfit.runtime.errors import ForbiddenError
from plainfit.runtime.store.runs import no_such_run
from plainfit.v1 import feedback_pb2 as pb
from plainfit_feedback.runs.history import History
from plainfit_feedback.runs.runs import Runs
from plainfit_feedback.studies.links import Links
from plainfit_feedback.studies.studies import Studies
from plainfit_feedback.studies.study import Study

_ROLES = {OWNER: pb.ROLE_OWNER, VISITOR: pb.ROLE_VISITOR}


class Door:
    def __init__(
        self,
        owner_token: str,
        grants: Grants,
        rates: Rates,
        access: Access,
        links: Links,
        studies: Studies,
        runs: Runs,
    ) -> None:
        self._owner_token = owner_token.encode()
        self._grants = grants
        self._rates = rates
        self.access = access
        self._links = links
        self._studies = studies
        self._runs = runs

    async def join(self, request: pb.JoinRequest) -> pb.JoinResponse:
        token, to_withdraw = request.token, request.to_withdraw
        if secrets.compare_digest(token.encode(), self._owner_token) and not to_withdraw:
            who = Caller(OWNER)
        else:
            who = await self._links.identify(token, to_withdraw)
        self._rates.count(who)
        return pb.JoinResponse(
            grant=self._grants.issue(who.holder, who.link_id, who.study_id, who.table_ids),
            lifetime_seconds=LIFETIME_SECONDS,
            role=_ROLES.get(who.holder, pb.ROLE_PARTICIPANT),
        )

    async def study(self) -> Study:
        """The caller's. Their link is checked anew, so revoking it works at once."""
        return await self._studies.of_link(caller().study_id, caller().link_id)

    async def run(self, run_id: str, *, writing_after: int | None = None) -> History:
        study = None if caller().trusted else await self.study()
        request = await self.access.run(run_id)
        if study is None and request.study_id:
            study = await self._studies.get(request.study_id)
            if request.participant_id in study.erased:
                raise no_such_run()
        return await self._runs.history(request, study, writing_after=writing_after)

    async def own_run(self, run_id: str, *, writing_after: int | None = None) -> History:
        """A run to act in. The organiser may look at a participant's, but not answer for them."""
        history = await self.run(run_id, writing_after=writing_after)
        if history.study and caller().trusted:
            raise ForbiddenError("This run is a participant's, and only they can answer in it.")
        return history
