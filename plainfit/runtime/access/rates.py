"""How often one link may call one replica."""

import time
from collections.abc import Callable

from pydantic import PositiveFloat

from plainfit.runtime.access.grants import PARTICIPANT, SERVICE, Caller
from plainfit.runtime.errors import LimitError
from plainfit.runtime.recent import Recent
from plainfit.runtime.settings import Settings

# A link that has been quiet may make this many seconds' calls at once.
_BURST_SECONDS = 4
# An open link is in many hands, and the owner's drives scripts.
_SHARED_FACTOR = 20


class RateSettings(Settings):
    calls_per_second: PositiveFloat = 50


class Rates:
    def __init__(self, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_second = per_second
        self._clock = clock
        # For each link, when its calls so far will have been paid for.
        self._paid_at: Recent[float] = Recent(20_000)

    def count(self, who: Caller) -> None:
        if who.holder == SERVICE:
            return
        rate = self._per_second * (1 if who.holder == PARTICIPANT else _SHARED_FACTOR)
        now = self._clock()
        paid_at = max(self._paid_at.get(who.link_id) or now, now)
        if paid_at - now >= _BURST_SECONDS:
            raise LimitError(
                f"Your link has made more than {rate:g} calls a second; wait a moment and go on."
            )
        self._paid_at.put(who.link_id, paid_at + 1 / rate)
