"""The backup file, as backup.proto describes it."""

import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, cast

from google.protobuf import proto
from google.protobuf.message import DecodeError

from plainfit.errors import PlainfitError
from plainfit.runtime.store.connection import FORMAT_VERSION
from plainfit.v1.backup_pb2 import BackupEntry

_FILE_FORMAT = 1
# The last two come of a damaged length.
_DAMAGE = (
    EOFError,
    gzip.BadGzipFile,
    zlib.error,
    DecodeError,
    ValueError,
    OverflowError,
    MemoryError,
)


class Writer:
    def __init__(self, file: IO[bytes]) -> None:
        file.write(b"plainfit backup %d\n" % _FILE_FORMAT)
        # The largest parts, tables and checkpoints, are compressed already.
        self._zipped = gzip.GzipFile("", "wb", compresslevel=3, fileobj=file)

    def write(self, entries: Iterable[BackupEntry]) -> None:
        for entry in entries:
            proto.serialize_length_prefixed(entry, cast(io.BytesIO, self._zipped))

    def close(self) -> None:
        self._zipped.close()


def read_entries(path: Path) -> Iterator[BackupEntry]:
    """Damage may only show at the end, where gzip's checksum is."""
    with path.open("rb") as file:
        found = re.fullmatch(rb"plainfit backup (\d+)\n", file.readline(32))
        if not found:
            raise PlainfitError(f"{path} is not a backup; give a file that plainfit backup made.")
        _refuse_newer(path, int(found[1]), _FILE_FORMAT)
        zipped: Any = gzip.GzipFile(fileobj=file)
        try:
            first = proto.parse_length_prefixed(BackupEntry, zipped)
            if first is None or not first.HasField("header"):
                raise EOFError
            _refuse_newer(path, first.header.store_format, FORMAT_VERSION)
            yield first
            while (entry := proto.parse_length_prefixed(BackupEntry, zipped)) is not None:
                yield entry
        except PlainfitError:
            raise
        except _DAMAGE:
            raise PlainfitError(
                f"{path} is damaged or cut short; copy it again, or use another backup."
            ) from None


def _refuse_newer(path: Path, version: int, ours: int) -> None:
    if version > ours:
        raise PlainfitError(f"{path} was made by a newer Plainfit; upgrade Plainfit to restore it.")
