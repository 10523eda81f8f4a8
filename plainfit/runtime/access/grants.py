"""Short-lived signed grants. Every service holds the secret, and verifies them by itself."""

import hashlib
from dataclasses import asdict, dataclass

from itsdangerous import BadData, URLSafeTimedSerializer

from plainfit.runtime.errors import RefusedError

# A revoked link's last grant opens its own results for at most this long.
LIFETIME_SECONDS = 120

# Who may hold a grant: the person with the deployment's link, the services when they call one
# another, someone with a personal link to a study, and someone with a study's open link.
OWNER = "owner"
SERVICE = "service"
PARTICIPANT = "participant"
VISITOR = "visitor"
# Someone with a personal link, which may have been revoked, who only wants to withdraw.
LEAVER = "leaver"


@dataclass(frozen=True)
class Caller:
    holder: str
    # A participant's id is that of their link.
    link_id: str = ""
    study_id: str = ""
    table_ids: tuple[str, ...] = ()

    @property
    def trusted(self) -> bool:
        """Whether they reach every run and table."""
        return self.holder in (OWNER, SERVICE)


class Grants:
    def __init__(self, secret: str) -> None:
        self._signer = URLSafeTimedSerializer(
            secret, salt="plainfit.v1.grant", signer_kwargs={"digest_method": hashlib.sha256}
        )

    def issue(
        self, holder: str, link_id: str = "", study_id: str = "", table_ids: tuple[str, ...] = ()
    ) -> str:
        return self._signer.dumps(asdict(Caller(holder, link_id, study_id, table_ids)))

    def verify(self, grant: str) -> Caller:
        try:
            claims = self._signer.loads(grant, max_age=LIFETIME_SECONDS)
        except BadData:
            raise RefusedError("This call has no valid grant; open your link again.") from None
        return Caller(
            claims["holder"],
            claims.get("link_id", ""),
            claims.get("study_id", ""),
            tuple(claims.get("table_ids", ())),
        )
