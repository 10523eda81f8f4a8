"""One JSON object to a line, on standard error, with the ids of whatever is being worked on."""

import json
import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from plainfit.runtime.ids import is_id

_FIELDS = ("study_id", "run_id")
# One dictionary for a call or event, so that what its subtasks add is seen by all of them.
_ids: ContextVar[dict[str, str] | None] = ContextVar("ids", default=None)


@contextmanager
def concerning(message: object) -> Iterator[None]:
    """Lines logged inside carry the ids in a request or event, and those given to `about`."""
    token = _ids.set({})
    about(**{field: getattr(message, field, "") for field in _FIELDS})
    try:
        yield
    finally:
        _ids.reset(token)


def about(**ids: str) -> None:
    """Only true ids are taken, because a caller may have put a token or any text in the field."""
    if (known := _ids.get()) is not None:
        known.update((field, value) for field, value in ids.items() if is_id(value))


class _JsonLines(logging.Formatter):
    def __init__(self, service: str, secrets: Collection[str]) -> None:
        super().__init__()
        self._service = service
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "service": self._service,
            **(_ids.get() or {}),
            "message": self._without_secrets(record.getMessage()),
        }
        if record.exc_info:
            line["exception"] = self._without_secrets(self.formatException(record.exc_info))
        return json.dumps(line)

    def _without_secrets(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return text


def start_logging(service: str, level: str, secrets: Collection[str] = ()) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines(service, secrets))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in ("plainfit", f"plainfit_{service}"):
        logging.getLogger(name).setLevel(level)
