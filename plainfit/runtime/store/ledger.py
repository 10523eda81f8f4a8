"""How far each stream has come, and which of its gaps were meant.

The server drops the damaged end of a file without a word, and what it drops looks just like what
was erased. Only a record kept in another file tells the two apart.
"""

import zlib
from collections.abc import Callable, Collection

from plainfit.runtime.store.buckets import Records
from plainfit.v1.store_pb2 import LedgerRecord, StreamMarks

KEY = "ledger"


def bits(sequences: Collection[int]) -> int:
    """A set of sequences, as a number with those bits set."""
    flags = bytearray(max(sequences, default=0) // 8 + 1)
    for sequence in sequences:
        flags[sequence // 8] |= 1 << sequence % 8
    return int.from_bytes(flags, "little")


def between(after: int, last: int) -> int:
    return (2 << last) - (2 << after) if last > after else 0


def accounted(marks: StreamMarks) -> int:
    return int.from_bytes(zlib.decompress(marks.accounted), "little") if marks.accounted else 0


def account(marks: StreamMarks, gaps: int) -> None:
    if gaps & ~(known := accounted(marks)):
        known |= gaps
        marks.accounted = zlib.compress(known.to_bytes(known.bit_length() // 8 + 1, "little"))


class Ledger:
    def __init__(self, records: Records[LedgerRecord]) -> None:
        self._records = records

    async def read(self) -> LedgerRecord:
        found = await self._records.get(KEY)
        return found.message if found else LedgerRecord()

    async def change(self, edit: Callable[[LedgerRecord], None]) -> LedgerRecord:
        """`edit` is repeated if another process changes the ledger first."""
        while True:
            found = await self._records.get(KEY)
            before, record = found.message if found else LedgerRecord(), LedgerRecord()
            record.CopyFrom(before)
            edit(record)
            if record == before:
                return record
            if await self._records.replace(KEY, record, after=found.sequence if found else 0):
                return record

    async def will_erase(self, stream: str, sequences: Collection[int]) -> None:
        gaps = bits(sequences)
        await self.change(lambda record: account(record.streams[stream], gaps))
