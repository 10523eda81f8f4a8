"""Protobuf messages in JetStream's key-value and object stores.

The layouts are the standard ones, which any NATS client reads. nats-py's own classes are not used,
because they leave a marker for everything deleted and leave its bytes on disk.
"""

import base64
import hashlib
import json
import secrets
from typing import Generic

from plainfit.runtime.store.events import Stored, encode
from plainfit.runtime.store.streams import OUTAGE, Layout, Raw, Stream, checked_key, is_key
from plainfit.runtime.store.topics import M

_CHUNK_BYTES = 256 * 1024


class Records(Generic[M]):
    """Small values, changed only by compare-and-set."""

    def __init__(self, bucket: str, stream: Stream, message: type[M]) -> None:
        self._prefix = f"$KV.{bucket}."
        self._stream = stream
        self._message = message
        self._replaced: list[int] = []

    @staticmethod
    def layout(bucket: str) -> Layout:
        return Layout(f"KV_{bucket}", (f"$KV.{bucket}.>",), "records")

    async def get(self, key: str) -> Stored[M] | None:
        found = await self._stream.last(self._prefix + key) if is_key(key) else None
        if found is None:
            return None
        return Stored(self._message.FromString(found.data), found.sequence, found.time)

    async def replace(self, key: str, message: M, *, after: int) -> bool:
        """False if the key's revision is no longer `after` (0 for none)."""
        revision = await self._stream.add(
            self._prefix + checked_key(key), encode(message), after=after
        )
        if revision and after:
            self._replaced.append(after)
        # Nobody waits for a backup or an outage here: what is left goes with the next change.
        while self._replaced and not self._stream.is_held:
            old = self._replaced.pop()
            try:
                await self._stream.remove(old)
            except OUTAGE:
                self._replaced.append(old)
                break
        return revision is not None

    async def get_or_create(self, key: str, message: M) -> Stored[M]:
        """Of several concurrent callers, all get the first one's message."""
        while (found := await self.get(key)) is None:
            await self.replace(key, message, after=0)
        return found

    async def keys(self, pattern: str = ">") -> list[str]:
        """Those that match a pattern of NATS's wildcards."""
        subjects = await self._stream.subjects(self._prefix + pattern)
        return [subject.removeprefix(self._prefix) for subject in subjects]

    async def delete(self, key: str) -> None:
        """Overwrites it on disk, and leaves no trace."""
        await self._stream.erase(self._prefix + checked_key(key))


class Objects(Generic[M]):
    """Large values, each written once."""

    def __init__(self, bucket: str, stream: Stream, message: type[M]) -> None:
        self._bucket = bucket
        self._chunks = f"$O.{bucket}.C."
        self._stream = stream
        self._message = message

    @staticmethod
    def layout(bucket: str) -> Layout:
        return Layout(f"OBJ_{bucket}", (f"$O.{bucket}.C.>", f"$O.{bucket}.M.>"), "objects")

    async def has(self, name: str) -> bool:
        return is_key(name) and await self._stream.last(self._description(name)) is not None

    async def get(self, name: str) -> M | None:
        found = await self._stream.last(self._description(name)) if is_key(name) else None
        if found is None:
            return None
        info = json.loads(found.data)
        chunks = [chunk.data async for chunk in self._stream.messages(self._chunks + info["nuid"])]
        data = b"".join(chunks)
        # It is short if it was deleted as we read.
        return self._message.FromString(data) if len(data) == info["size"] else None

    async def put(self, name: str, message: M) -> None:
        data = message.SerializeToString()
        # The name in the chunks' subject lets `delete` find those of a writer that died halfway.
        nuid = f"{checked_key(name)}.{secrets.token_hex(6)}"
        starts = range(0, max(len(data), 1), _CHUNK_BYTES)
        for start in starts:
            await self._stream.add(self._chunks + nuid, data[start : start + _CHUNK_BYTES])
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode()
        info = {"name": name, "bucket": self._bucket, "nuid": nuid, "digest": f"SHA-256={digest}"}
        sizes = {"size": len(data), "chunks": len(starts)}
        await self._stream.add(self._description(name), json.dumps(info | sizes).encode())

    async def names(self, prefix: str = "") -> list[str]:
        """Those that are `prefix`, or go on from it with a dot. Half-written ones too."""
        pattern = f"{checked_key(prefix)}.>" if prefix else ">"
        subjects = await self._stream.subjects(self._chunks + pattern)
        return sorted({s.removeprefix(self._chunks).rpartition(".")[0] for s in subjects})

    async def descriptions(self) -> dict[str, Raw]:
        """Of each whole object. Their sequences and times tell when it was written."""
        found = {
            name: await self._stream.last(self._description(name)) for name in await self.names()
        }
        return {name: described for name, described in found.items() if described}

    async def delete(self, name: str) -> None:
        """Overwrites it on disk, and leaves no trace."""
        await self._stream.erase(self._description(checked_key(name)))
        await self._stream.erase(f"{self._chunks}{name}.*")

    def _description(self, name: str) -> str:
        return f"$O.{self._bucket}.M.{base64.urlsafe_b64encode(name.encode()).decode()}"
