"""Short-lived signed grants. Every service holds the secret, and verifies them by itself."""

import hashlib

from itsdangerous import BadData, URLSafeTimedSerializer

from plainfit.runtime.errors import RefusedError

LIFETIME_SECONDS = 600

# Who may hold a grant: the person with the link, and the services when they call one another.
OWNER = "owner"
SERVICE = "service"


class Grants:
    def __init__(self, secret: str) -> None:
        self._signer = URLSafeTimedSerializer(
            secret, salt="plainfit.v1.grant", signer_kwargs={"digest_method": hashlib.sha256}
        )

    def issue(self, holder: str) -> str:
        return self._signer.dumps({"holder": holder})

    def holder(self, grant: str) -> str:
        try:
            return str(self._signer.loads(grant, max_age=LIFETIME_SECONDS)["holder"])
        except BadData:
            raise RefusedError(
                "This call has no valid grant; open the link that Plainfit printed again."
            ) from None
