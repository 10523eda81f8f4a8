"""Protobuf messages in JetStream's key-value and object stores."""

import asyncio
import io
from typing import Generic

from nats.js.errors import KeyWrongLastSequenceError, NotFoundError
from nats.js.kv import KeyValue
from nats.js.object_store import ObjectStore

from plainfit.runtime.events import Stored, encode
from plainfit.runtime.topics import M


class Records(Generic[M]):
    """Small values, changed only by compare-and-set."""

    def __init__(self, bucket: KeyValue, message: type[M]) -> None:
        self._bucket = bucket
        self._message = message

    async def get(self, key: str) -> Stored[M] | None:
        try:
            entry = await self._bucket.get(key)
        except NotFoundError:
            return None
        # A message of defaults alone is empty, and reads back as None.
        return Stored(self._message.FromString(entry.value or b""), entry.revision or 0)

    async def replace(self, key: str, message: M, *, after: int) -> bool:
        """False if the key's revision is no longer `after` (0 for none)."""
        try:
            await self._bucket.update(key, encode(message), last=after)
        except KeyWrongLastSequenceError:
            return False
        return True

    async def get_or_create(self, key: str, message: M) -> Stored[M]:
        """Of several concurrent callers, all get the first one's message."""
        while (found := await self.get(key)) is None:
            await self.replace(key, message, after=0)
        return found


class Objects(Generic[M]):
    """Large values, each written once."""

    def __init__(self, bucket: ObjectStore, message: type[M]) -> None:
        self._bucket = bucket
        self._message = message

    async def has(self, name: str) -> bool:
        try:
            await self._bucket.get_info(name)
        except NotFoundError:
            return False
        return True

    async def get(self, name: str) -> M | None:
        # Without `writeinto`, the client takes quadratic time.
        data = io.BytesIO()
        try:
            info = await self._bucket.get_info(name)
            # The client would wait for ever on an object that is deleted as it reads.
            async with asyncio.timeout(5 + (info.size or 0) / 1e6):
                await self._bucket.get(name, writeinto=data)
        except NotFoundError:
            return None
        return self._message.FromString(data.getvalue())

    async def put(self, name: str, message: M) -> None:
        await self._bucket.put(name, message.SerializeToString())

    async def delete(self, name: str) -> None:
        if await self.has(name):
            await self._bucket.delete(name)
