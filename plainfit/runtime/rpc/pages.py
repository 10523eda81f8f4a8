"""Lists that come in pages, so that no reply passes the 4 MiB that a gRPC client accepts."""

import re
from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeVar, cast

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from plainfit.errors import PlainfitError

# With room for a token.
MAX_REPLY_BYTES = 4 * 2**20 - 1024
# What a list spends on an item's tag and length, at most.
ITEM_BYTES = 6

Reply = TypeVar("Reply", bound=Message)
# Where an item stands in its list: by a number, and among equals by an id.
Place = tuple[int, str]


class PageRequest(Protocol):
    page_token: str
    page_size: int


def newest_first(time: Timestamp, key: str) -> Place:
    return -time.ToNanoseconds(), key


def page(reply: Reply, request: PageRequest, **lists: Iterable[tuple[Place, Message]]) -> Reply:
    """Fills the reply's lists. A token names a place, so a change before it shifts nothing."""
    after = _place(request.page_token) if request.page_token else None
    items = [(place, name, item) for name, each in lists.items() for place, item in each]
    items = sorted((each for each in items if not after or each[0] > after), key=lambda e: e[0])
    room = MAX_REPLY_BYTES - reply.ByteSize()
    for taken, (_, name, item) in enumerate(items):
        room -= item.ByteSize() + ITEM_BYTES
        if taken and (room < 0 or taken == request.page_size):
            number, key = items[taken - 1][0]
            cast(Any, reply).next_page_token = f"{number}.{key}"
            break
        getattr(reply, name).append(item)
    return reply


def all_pages(call: Callable[..., Reply], request: Message, **options: Any) -> Reply:
    """One reply with the lists of every page, and the other fields of the last."""
    asked: Any = type(request).FromString(request.SerializeToString())
    whole: Any = call(asked, **options)
    while whole.next_page_token:
        asked.page_token = whole.next_page_token
        for field, _ in whole.ListFields():
            if not field.is_repeated:
                whole.ClearField(field.name)
        whole.MergeFrom(call(asked, **options))
    reply: Reply = whole
    return reply


def _place(token: str) -> Place:
    if not (found := re.fullmatch(r"(-?[0-9]{1,20})\.(\w*)", token)):
        raise PlainfitError("That page token is not one that a reply gave; start without one.")
    return int(found[1]), found[2]
