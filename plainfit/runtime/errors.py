"""The kinds of PlainfitError that cross the wire, and their gRPC status codes."""

from grpc import StatusCode

from plainfit.errors import PlainfitError

DISK_FULL = (
    "Plainfit's disk is full, so nothing new can be stored. What was stored is safe, "
    "and Plainfit will carry on once there is room."
)


class NotFoundError(PlainfitError):
    """An id names nothing."""


class RefusedError(PlainfitError):
    """A token or grant is missing, wrong or out of date."""


class ForbiddenError(PlainfitError):
    """A valid grant does not cover the call."""


class ConflictError(PlainfitError):
    """Someone else changed the same thing first."""


class LimitError(PlainfitError):
    """The caller has used up something that is limited, such as calls or places in a study."""


class UnsupportedError(PlainfitError):
    """A service does not implement one of its optional calls."""


class UnavailableError(PlainfitError):
    """A service or the store is away. The same call may succeed later."""

    @classmethod
    def of(cls, part: str) -> "UnavailableError":
        return cls(
            f"Plainfit's {part} is not answering; wait a moment and try again, "
            "or restart Plainfit, which keeps your answers."
        )


class InternalError(PlainfitError):
    """A fault of ours, whose details are in a service's log."""

    @classmethod
    def of(cls, part: str) -> "InternalError":
        return cls(f"Something went wrong in Plainfit's {part}; try again, or look in its log.")


CODES: dict[type[PlainfitError], StatusCode] = {
    NotFoundError: StatusCode.NOT_FOUND,
    RefusedError: StatusCode.UNAUTHENTICATED,
    ForbiddenError: StatusCode.PERMISSION_DENIED,
    ConflictError: StatusCode.ABORTED,
    LimitError: StatusCode.RESOURCE_EXHAUSTED,
    UnsupportedError: StatusCode.UNIMPLEMENTED,
    UnavailableError: StatusCode.UNAVAILABLE,
    InternalError: StatusCode.INTERNAL,
    PlainfitError: StatusCode.INVALID_ARGUMENT,
}
KINDS = {code: kind for kind, code in CODES.items()}

# Trailing metadata that holds the sentence for the person. gRPC's own failures never have it.
SENTENCE_KEY = "plainfit-sentence-bin"
