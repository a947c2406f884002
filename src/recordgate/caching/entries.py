"""The bytes of one entry: its binding, then its items, then a CRC-32 of all that.

An item is a byte for its kind, its length, and either key rows or a pickle.
"""

import io
import pickle
import struct
import sys
from collections.abc import Iterator
from typing import IO, Any

from isal.isal_zlib import crc32

from recordgate.report.parts import Part

_HEAD = struct.Struct("<?Q")
_CHECKSUM = struct.Struct("<I")
_CHUNK = 1 << 20
# With the Parts, these are all that a pickle may name. None of them acts outside itself.
_CLASSES = {
    "builtins": {"set", "frozenset"},
    "collections": {"Counter"},
    "recordgate.contract.model": {"Budget"},
    "recordgate.formats.compressions": {"_Group"},
    "recordgate.formats.shard": {"Probe", "FeatureLayout", "Norms"},
    "recordgate.report.parts": {"NamedCounts"},
    "recordgate.report.tally": {"Tally", "_Entry", "_Key"},
    "recordgate.report.values": {"Picture", "Preview", "Sample", "Thumbnail"},
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        found = getattr(sys.modules.get(module), name, None)
        is_part = isinstance(found, type) and issubclass(found, Part)
        if not is_part and name not in _CLASSES.get(module, ()):
            raise pickle.UnpicklingError(f"{module}.{name} has no place in a cache entry")
        return found


class Writer:
    def __init__(self, file: IO[bytes], binding: str) -> None:
        self._file, self._checksum = file, 0
        self._write(binding.encode())

    def add(self, item: object) -> None:
        data = item if isinstance(item, bytes) else pickle.dumps(item, protocol=5)
        self._write(_HEAD.pack(isinstance(item, bytes), len(data)))
        self._write(data)

    def finish(self) -> None:
        self._file.write(_CHECKSUM.pack(self._checksum))

    def _write(self, data: bytes) -> None:
        self._checksum = crc32(data, self._checksum)
        self._file.write(data)


def read(source: IO[bytes], binding: str, copy: IO[bytes]) -> Iterator[Any]:
    """The items. Before it gives any, it raises if the entry is damaged or has another binding.

    `copy` is an empty file, which holds the entry while the items are taken.
    """
    if source.read(len(binding)) != binding.encode():
        raise ValueError("the entry is of other data or settings")
    checksum, tail = crc32(binding.encode()), b""
    while chunk := source.read(_CHUNK):
        chunk = tail + chunk
        body, tail = memoryview(chunk)[: -_CHECKSUM.size], chunk[-_CHECKSUM.size :]
        checksum = crc32(body, checksum)
        copy.write(body)
    if tail != _CHECKSUM.pack(checksum):
        raise ValueError("the entry is damaged")
    items: list[Any] = []
    copy.seek(0)
    while head := copy.read(_HEAD.size):
        is_rows, size = _HEAD.unpack(head)
        if is_rows:  # They can be many, so they stay in the file until they are wanted.
            items.append(range(copy.tell(), copy.seek(size, io.SEEK_CUR)))
        else:
            items.append(_Unpickler(io.BytesIO(copy.read(size))).load())
    return (_rows(copy, item) if isinstance(item, range) else item for item in items)


def _rows(file: IO[bytes], place: range) -> bytes:
    file.seek(place.start)
    return file.read(len(place))
