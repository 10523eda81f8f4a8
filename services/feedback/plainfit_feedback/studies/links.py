"""The tokens in a study's links. Only a token's hash is stored, and it is the link's id."""

import hmac
import secrets
from random import SystemRandom

from plainfit.errors import PlainfitError
from plainfit.runtime.access.grants import LEAVER, PARTICIPANT, VISITOR, Caller
from plainfit.runtime.errors import LimitError, NotFoundError
from plainfit.runtime.ids import derive_id, link_id
from plainfit.runtime.store.events import Events
from plainfit.v1 import study_pb2 as pb
from plainfit.v1.feedback_store_pb2 import Link
from plainfit_feedback.streams import LINK
from plainfit_feedback.studies.design import check_length
from plainfit_feedback.studies.studies import Studies
from plainfit_feedback.studies.study import MAX_PARTICIPANTS, Study, unknown_link

_MAX_BATCH = 1000
_MAX_LABEL = 200
# A visitor's request id leads to their personal token, so nobody else must hit on it.
_MIN_REQUEST_ID = 16


class Links:
    def __init__(self, events: Events, studies: Studies, secret: str) -> None:
        self._events = events
        self._studies = studies
        self._secret = secret.encode()

    async def identify(self, token: str, to_withdraw: bool) -> Caller:
        key = link_id(token)
        if (link := await self.get(key)) is None:
            raise unknown_link()
        study = await self._studies.of_link(link.study_id, key, even_revoked=to_withdraw)
        if to_withdraw:
            if key not in study.participants:
                raise unknown_link()
            return Caller(LEAVER, key, study.study_id)
        if key in study.open_links:
            return Caller(VISITOR, key, study.study_id)
        return Caller(PARTICIPANT, key, study.study_id, study.table_ids)

    async def get(self, key: str) -> Link | None:
        found = await self._events.last(LINK, key)
        return found.message if found else None

    async def invite(self, study: Study, request: pb.InviteRequest) -> list[pb.Invitation]:
        if not request.labels:
            raise PlainfitError("Give one label for each link that you want; it may be empty.")
        if len(request.labels) > _MAX_BATCH:
            raise LimitError(f"Invite at most {_MAX_BATCH:,} people at a time.")
        for label in request.labels:
            check_length("a label", label, _MAX_LABEL)
        batch = _request_key(request)
        tokens = [self._token("personal", batch, str(i)) for i in range(len(request.labels))]
        ids = [link_id(token) for token in tokens]
        # The study first, so that no label is ever stored where the organiser cannot erase it.
        await self._studies.change(study, lambda: study.invitation(ids))
        invitations = [
            pb.Invitation(participant_id=key, label=label, token=token)
            for key, label, token in zip(ids, request.labels, tokens, strict=True)
        ]
        for one in invitations:
            if one.participant_id not in study.erased:
                await self._add(one.participant_id, Link(study_id=study.study_id, label=one.label))
        return invitations

    async def open(self, study: Study, request: pb.CreateOpenLinkRequest) -> str:
        if not 1 <= request.cap <= MAX_PARTICIPANTS:
            raise PlainfitError(f"Give the open link a cap from 1 to {MAX_PARTICIPANTS:,}.")
        token = self._token("open", _request_key(request))
        await self._studies.change(study, lambda: study.opening(link_id(token), request.cap))
        await self._add(link_id(token), Link(study_id=study.study_id))
        return token

    async def revoke(self, key: str) -> None:
        if (link := await self.get(key)) is None:
            raise NotFoundError("There is no such link here; choose one from the study's lists.")
        study = await self._studies.get(link.study_id)
        await self._studies.change(study, lambda: study.revocation(key))

    async def enrol(self, study: Study, participant_id: str) -> None:
        found = await self._events.last(LINK, participant_id)
        if found and not found.message.HasField("consent_time"):
            study.check_open()
            found.message.consent_time.GetCurrentTime()
            await self._events.append(LINK, participant_id, found.message, after=found.sequence)
        await self._draw(study, participant_id, "")

    async def enrol_visitor(self, study: Study, open_link_id: str, request_id: str) -> str:
        """Gives the token of their personal link."""
        if len(request_id) < _MIN_REQUEST_ID:
            raise PlainfitError(
                f"Give a request id of {_MIN_REQUEST_ID} random characters or more."
            )
        token = self._token("visitor", open_link_id, request_id)
        await self._draw(study, link_id(token), open_link_id)
        link = Link(study_id=study.study_id)
        link.consent_time.GetCurrentTime()
        await self._add(link_id(token), link)
        return token

    async def _draw(self, study: Study, participant_id: str, open_link_id: str) -> None:
        await self._studies.change(
            study, lambda: study.enrolment(participant_id, open_link_id, SystemRandom())
        )

    async def _add(self, key: str, link: Link) -> None:
        await self._events.append(LINK, key, link, after=0)

    def _token(self, *parts: str) -> str:
        """Derived, so that a repeated call gives the same token although none is stored."""
        return hmac.new(self._secret, repr(("token", *parts)).encode(), "sha256").hexdigest()[:48]


def _request_key(request: pb.InviteRequest | pb.CreateOpenLinkRequest) -> str:
    return derive_id(request) if request.request_id else secrets.token_hex()
